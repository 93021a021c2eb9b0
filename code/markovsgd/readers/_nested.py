"""GML and GraphML, read in one pass so that nesting is bounded and an error has its line.

networkx refuses GML with repeated edges, accents or no labels, and turns the label 007 into 7.
"""

import html
import re
from xml.parsers import expat

from ..wording import quoted
from ._listing import MAX_NESTING, Listing
from ._numbers import fits, to_float
from .text import Source

_GML_TOKEN = re.compile(r'#[^\n]*+|"[^"]*+"?|[\[\]]|[^\[\]\s"]++')
_GML_KEY = re.compile(r"[^\W\d][\w.-]*+")
_ENTITY = re.compile(r"&#?\w{1,32};")
_TOO_DEEP = f"the file is nested deeper than the limit of {MAX_NESTING}"


def read_gml(source: Source) -> Listing:
    listing = Listing()
    labels: list[str | None] = []
    node_lines: list[int] = []
    edge_lines: list[int] = []
    path: list[str] = []
    record: dict[str, str] = {}
    key, graphs, line, seen, opened = "", 0, 1, 0, 1
    for match in _GML_TOKEN.finditer(source.text):
        token = match[0]
        line, seen = line + source.text.count("\n", seen, match.start()), match.start()
        if token[0] == "#" and not (key and re.fullmatch(r"#[0-9a-fA-F]{6}\s*", token)):
            continue
        if token[0] == '"' and (len(token) == 1 or token[-1] != '"'):
            raise source.error("a quotation mark opens here and is not closed", line)
        if token == "]" and path and not key:
            if path in (["graph", "node"], ["graph", "edge"]):
                needed = ["id"] if path[1] == "node" else ["source", "target"]
                if not all(name in record for name in needed):
                    raise source.error(f"the {path[1]} needs its {' and '.join(needed)}", opened)
                if path[1] == "node":
                    listing.nodes.append(record["id"])
                    labels.append(record.get("label", record.get("name")))
                    node_lines.append(opened)
                else:
                    weight = _weight(record.get("weight", record.get("value", "")))
                    listing.add(record["source"], record["target"], weight)
                    edge_lines.append(opened)
            path.pop()
        elif token == "]" or not (key or _GML_KEY.fullmatch(token)):
            raise source.error(f"did not expect {quoted(token)}", line)
        elif not key:
            key = token.lower()
        elif token == "[":
            path.append(key)
            key, graphs = "", graphs + (path == ["graph"])
            if len(path) > MAX_NESTING or graphs > 1:
                raise source.error(_TOO_DEEP if graphs < 2 else "a second graph starts here", line)
            if len(path) == 2:
                record, opened = {}, line
            elif path[-1] in ("node", "edge") and len(path) > 2:
                raise source.error(f"a bracket is out of place before this {path[-1]}", line)
        else:
            if len(path) == 2:
                if key in record and key in ("id", "source", "target"):
                    raise source.error(f"a second {key} in one {path[1]}", line)
                record[key] = _ENTITY.sub(lambda entity: html.unescape(entity[0]), token.strip('"'))
            listing.directed |= path == ["graph"] and key == "directed" and token == "1"
            key = ""
    if path or key:
        raise source.error("the file is cut off: a bracket is still open. Fetch it again", line)
    listing.check_ids(source, node_lines, edge_lines)
    listing.relabel(source, labels)
    return listing


def read_graphml(source: Source) -> Listing:
    listing = Listing()
    node_lines: list[int] = []
    edge_lines: list[int] = []
    path: list[str] = []
    keys: dict[str, str] = {}
    names: dict[str, str] = {}
    text: list[str] = []
    key, graphs = "", 0
    parser = expat.ParserCreate("utf-8")

    def fail(problem: str) -> ValueError:
        return source.error(problem, parser.CurrentLineNumber)

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal key, graphs
        tag, parent = tag.rpartition(":")[2], path[-1] if path else ""
        path.append(tag)
        graphs += path == ["graphml", "graph"]
        if path[0] != "graphml":
            raise fail(f"this is XML or a web page ({quoted(tag)}), not GraphML")
        if len(path) > MAX_NESTING or graphs > 1:
            raise fail(_TOO_DEEP if graphs < 2 else "a second graph starts here")
        try:
            if tag == "key":
                keys[attributes["id"]] = attributes.get("attr.name", attributes["id"]).lower()
            elif tag == "data":
                key = keys.get(attributes.get("key", ""), attributes.get("key", ""))
                text.clear()
            elif tag == "graph":
                listing.directed |= attributes.get("edgedefault") == "directed"
            elif parent == "graph" and tag == "node":
                listing.nodes.append(attributes["id"])
                node_lines.append(parser.CurrentLineNumber)
            elif parent == "graph" and tag == "edge":
                listing.add(attributes["source"], attributes["target"])
                listing.directed |= attributes.get("directed") == "true"
                edge_lines.append(parser.CurrentLineNumber)
            elif tag == "hyperedge":
                raise fail("a hyperedge has no place in a simple graph")
        except KeyError as absent:
            raise fail(f"the {tag} lacks its {absent}") from None

    def end(_: str) -> None:
        if path[-3:] == ["graph", "edge", "data"] and key == "weight":
            listing.weights[-1] = _weight("".join(text))
        elif path[-3:] == ["graph", "node", "data"] and key == "name":
            names[listing.nodes[-1]] = "".join(text)
        path.pop()

    def refuse_entity(*_: object) -> None:
        raise fail("the file declares XML entities, which can expand without limit")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = text.append, refuse_entity
    # Empty lines may not precede the declaration, whose encoding has been dealt with.
    document = re.sub(r"\A\s*+<\?xml\s[^>]*+>", lambda m: "\n" * m[0].count("\n"), source.text)
    try:
        parser.Parse(document.encode("utf-8", "replace"), True)
    except expat.ExpatError as error:
        problem = f"the file is cut off or damaged ({expat.ErrorString(error.code)})"
        raise source.error(problem, error.lineno) from None
    listing.check_ids(source, node_lines, edge_lines)
    if len(names) == len(listing.nodes) > 0 and all(n == f"n{i}" for i, n in enumerate(names)):
        source.notify("the ids n0, n1, ... only count the nodes, so the labels are their names")
        listing.relabel(source, list(names.values()))
    return listing


def _weight(text: str) -> float | None:
    return to_float(text, ".") if fits(text, ".") else None
