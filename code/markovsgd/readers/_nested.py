"""GML and GraphML, read in one pass so that nesting is bounded and an error has its line.

networkx refuses GML with repeated edges, accents or no labels, and turns the label 007 into 7.
"""

import html
import re
from collections.abc import Callable
from xml.parsers import expat

from ..wording import quoted
from ._listing import Listing
from ._numbers import weight_of
from .text import Source

MAX_NESTING = 100
TOO_DEEP = f"the file is nested deeper than the limit of {MAX_NESTING}"

_GML_TOKEN = re.compile(r'#[^\n]*+|"[^"]*+"?|[\[\]]|[^\[\]\s"]++')
_GML_KEY = re.compile(r"[^\W\d][\w.-]*+")
_ENTITY = re.compile(r"&#?\w{1,32};")


def read_gml(source: Source) -> Listing:
    listing = Listing(source)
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
                    listing.labels[record["id"]] = record.get("label", record.get("name"))
                    node_lines.append(opened)
                else:
                    weight = weight_of(record.get("weight", record.get("value", "")))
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
                raise source.error(TOO_DEEP if graphs < 2 else "a second graph starts here", line)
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
    listing.check_ids(node_lines, edge_lines)
    return listing


def read_graphml(source: Source) -> Listing:
    listing = Listing(source)
    node_lines: list[int] = []
    edge_lines: list[int] = []
    keys: dict[str, str] = {}
    names: dict[str, str | None] = {}
    key, default = "", None

    def start(path: list[str], attributes: dict[str, str], line: int) -> None:
        nonlocal key
        if path[-1] == "key":
            key = keys[attributes["id"]] = attributes.get("attr.name", attributes["id"]).lower()
            key *= attributes.get("for", "all") in ("edge", "all")
        elif path[-1] == "data":
            key = keys.get(attributes.get("key", ""), attributes.get("key", ""))
        elif path[-1] == "graph":
            listing.directed |= attributes.get("edgedefault") == "directed"
        elif path[-2:] == ["graph", "node"]:
            listing.nodes.append(attributes["id"])
            node_lines.append(line)
        elif path[-2:] == ["graph", "edge"]:
            listing.add(attributes["source"], attributes["target"], default)
            listing.directed |= attributes.get("directed") == "true"
            edge_lines.append(line)
        elif path[-1] == "hyperedge":
            raise source.error("a hyperedge has no place in a simple graph", line)

    def end(path: list[str], text: str) -> None:
        nonlocal default
        if path[-2:] == ["key", "default"] and key == "weight":
            default = weight_of(text)
        elif path[-3:] == ["graph", "edge", "data"] and key == "weight":
            listing.weights[-1] = weight_of(text)
        elif path[-3:] == ["graph", "node", "data"] and key == "name":
            names[listing.nodes[-1]] = text

    walk_xml(source, "graphml", start, end)
    listing.check_ids(node_lines, edge_lines)
    if len(names) == len(listing.nodes) > 0 and all(n == f"n{i}" for i, n in enumerate(names)):
        source.notify("the ids n0, n1, ... only count the nodes, so the labels are their names")
        listing.labels = names
    return listing


def walk_xml(
    source: Source,
    root: str,
    start: Callable[[list[str], dict[str, str], int], None],
    end: Callable[[list[str], str], None] = lambda path, text: None,
) -> bytes:
    """Visit the elements of a file of one graph, within the limits. Return it as UTF-8."""
    parser = expat.ParserCreate("utf-8")
    path: list[str] = []
    text: list[str] = []
    graphs = 0

    def fail(problem: str) -> ValueError:
        return source.error(problem, parser.CurrentLineNumber)

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal graphs
        path.append(tag.rpartition(":")[2])
        text.clear()
        graphs += path == [root, "graph"]
        if path[0] != root:
            raise fail(f"this is XML or a web page ({quoted(tag)}), and not {quoted(root)}")
        if len(path) > MAX_NESTING or graphs > 1:
            raise fail(TOO_DEEP if graphs < 2 else "a second graph starts here")
        try:
            start(path, attributes, parser.CurrentLineNumber)
        except KeyError as absent:
            raise fail(f"the {path[-1]} lacks its {absent}") from None

    def leave(_: str) -> None:
        end(path, "".join(text))
        path.pop()

    def refuse_entity(*_: object) -> None:
        raise fail("the file declares XML entities, which can expand without limit")

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.CharacterDataHandler, parser.EntityDeclHandler = text.append, refuse_entity
    # Empty lines may not precede the declaration, whose encoding has been dealt with.
    plain = re.sub(r"\A\s*+<\?xml\s[^>]*+>", lambda m: "\n" * m[0].count("\n"), source.text)
    document = plain.encode("utf-8", "replace")
    try:
        parser.Parse(document, True)
    except expat.ExpatError as error:
        problem = f"the file is cut off or damaged ({expat.ErrorString(error.code)})"
        raise source.error(problem, error.lineno) from None
    return document
