"""Edge lists: SNAP, KONECT, Network Repository, networkx, pandas, Gephi and spreadsheets."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain

from ..wording import listed, quoted
from ._edge_header import counts_rows, find_edge_header, known_ends
from ._header import lines_after, plain_name
from ._listing import Listing, is_count
from ._numbers import fits, is_number, is_text
from ._rows import SPACES, Row, split_rows
from .tables import Table
from .text import Source

_WEIGHT = re.compile(r"(edge)?weights?|gewicht")
_NOT_AN_END = re.compile(r"(edge)?(weights?|id|index|key|type|label)|time(stamp)?|date|unnamed0")
_ATTRIBUTES = re.compile(r"""[ \t,;]"?(\{(?:\}"?\s*$|'[^']*+': ))""")
_ATTRIBUTE_WEIGHT = re.compile(r"[{ ]'weight': (?:np\.\w+\()?([-+\d.e]+)\)?[,}]")


def read_edge_list(
    source: Source,
    *,
    ends: Sequence[str | int] | None,
    separator: str | None,
    decimal: str | None,
    header: bool | None,
    skip: int,
    comments: str | None,
) -> Listing:
    lines = lines_after(source, skip)
    weights = _strip_attributes(source, lines) if "{" in source.text else {}
    split = split_rows(source, lines, separator, comments, pairs=True)
    headers, rows = find_edge_header(source, split, header, ends)
    remarks = [
        lines[row.line - 1] for row in split.comments[:100] if rows and row.line < rows[0].line
    ]
    if header is None and not headers and _is_size_line(rows):
        source.notify(f"took line {rows.pop(0).line} for the size of the graph, not for an edge")
    if split.separator == SPACES:
        _fill_absent_weights(source, rows)
    table = Table(source, split, headers, rows, decimal)
    _check_declared_edges(source, remarks, rows)
    first, second = _end_columns(table, ends)
    sources, targets = table._cells[first], table._cells[second]
    for line, a, b in zip(table.lines, sources, targets, strict=True):
        if not (a and b):
            raise source.error("an edge needs two ends, and this row lacks one", line)
    if header is None and not headers:
        _doubt_first_row(source, table.lines[0], sources, targets)
    if any(re.match(r"%\s*bip\b", remark) for remark in remarks):
        source.notify(
            "a bipartite graph numbers each side from 1, so labels start 'left' or 'right'"
        )
        sources, targets = [f"left {a}" for a in sources], [f"right {b}" for b in targets]
    values = _weights(table, {first, second}) or [weights.get(line) for line in table.lines]
    directed = any(re.match(r"(#\s*directed|%\s*asym)\b", line, re.I) for line in remarks)
    kinds = [i for i, name in enumerate(table.columns) if plain_name(name) == "type"]
    directed |= any("Directed" in table._cells[i] for i in kinds)
    return Listing(_one_spelling(source, sources, targets), values, directed=directed)


def _strip_attributes(source: Source, lines: list[str]) -> dict[int, float]:
    """Remove the dictionaries that networkx writes after each edge, and keep their weights."""
    found = {n: _ATTRIBUTES.search(line) for n, line in enumerate(lines) if line.strip()}
    found = {n: match for n, match in found.items() if match or lines[n][0] not in "#%"}
    if 2 * sum(match is not None for match in found.values()) <= len(found):
        return {}
    # "a {}" is an edge to a node with an odd name.
    if any(m and not re.search(r"[ \t,;]", lines[n][: m.start()]) for n, m in found.items()):
        return {}
    weights, others = {}, False
    for number, match in found.items():
        if match is None:
            continue
        line = lines[number]
        if not line.rstrip('" \t').endswith("}"):
            raise source.error("the edge's attributes are cut off", number + 1)
        weight = _ATTRIBUTE_WEIGHT.search(line, match.start())
        if weight and fits(weight[1], "."):
            weights[number + 1] = float(weight[1])
        others |= line.count("': ") > (number + 1 in weights)
        lines[number] = line[: match.start()]
    if others:
        source.notify("edge attributes other than the weight are not read")
    return weights


def _is_size_line(rows: list[Row]) -> bool:
    """Matrix Market without its banner starts "nodes nodes entries"."""
    size = rows[0].cells if rows else []
    if len(size) != 3 or size[1:] != [size[0], str(len(rows) - 1)] or len(rows) < 2:
        return False
    ids = [cell for row in rows for cell in row.cells[:2]]
    return all(map(is_count, ids)) and max(map(int, ids)) == int(size[0])


def _fill_absent_weights(source: Source, rows: list[Row]) -> None:
    """networkx writes a third field only for the edges that have a weight."""
    if source.text.endswith("\n") and {len(row.cells) for row in rows} == {2, 3}:
        thirds = [row.cells[2] for row in rows if len(row.cells) == 3]
        if all(map(is_number, thirds)) and (len(thirds) > 1 or "." in thirds[0]):
            for row in rows:
                row.cells.extend([""] * (3 - len(row.cells)))


def _check_declared_edges(source: Source, remarks: list[str], rows: list[Row]) -> None:
    konect = bool(remarks) and re.match(r"%\s*(a?sym|bip)\b", remarks[0])
    pattern = r"%\s*(\d{1,18}) \d+ \d+\s*$" if konect else r"#\s*Nodes: \d+,?\s+Edges: (\d{1,18})"
    for remark in remarks:
        if (match := re.match(pattern, remark)) and len(rows) < int(match[1]):
            raise source.error(
                f"the file ends after {len(rows):,} of the {int(match[1]):,} edges that it "
                "declares. Fetch it again; if it is short on purpose, pass the comments with "
                f"{source.option('skip')}",
                rows[-1].line,
            )


def _end_columns(table: Table, ends: Sequence[str | int] | None) -> tuple[int, int]:
    source, cells = table._source, table._cells
    if ends is not None:
        found = [] if isinstance(ends, str) else [table._find(end) for end in ends]
        if len(found) != 2 or found[0] == found[1]:
            raise source.error(f"{source.option('ends')} takes two different columns")
        return found[0], found[1]
    if known := known_ends(table.columns):
        return known
    body = cells[len(cells) - len(table) :] if len(cells) - len(table) in (0, 1) else []
    if len(body) > 2 and all(is_number(cell) for column in body for cell in column):
        diagonal = {column[i] for i, column in enumerate(body)}
        if diagonal <= {"0", "0.0"} or all(not c.strip("01.e+") for column in body for c in column):
            raise source.error(
                "this looks like an adjacency matrix. Save it as an edge list or as Matrix Market; "
                f"if it is an edge list, name its columns with {source.option('ends')}"
            )
    usable = [
        i
        for i, name in enumerate(table.columns)
        if not _NOT_AN_END.fullmatch(plain_name(name))
        and (table._names[i] or not any(table._names))
    ]
    if len(cells) == 2 and not any(_WEIGHT.fullmatch(plain_name(name)) for name in table.columns):
        usable = [0, 1]
    if len(usable) < 2:
        raise source.error(
            f"an edge needs two ends, and the columns are {listed(table.columns)}. "
            f"Set {source.option('separator')} or {source.option('ends')}",
            table.lines[0],
        )
    if len(usable) > 2:
        # A row number or a weight in front shares no labels with the column after it.
        a, b, c = (set(cells[i]) for i in usable[:3])
        if not a & b and b & c and (not all(map(is_number, b)) or counts_rows(cells[usable[0]])):
            if all(map(is_number, b)):
                raise source.error(
                    f"the first column may number the rows. Set {source.option('ends')}"
                )
            usable.pop(0)
        elif b <= {"-", "--", "->", "<->"} or (a & c and not a & b and all(map(is_text, b | c))):
            usable.pop(1)  # the middle of "a -> b" or "a binds b" is no node
        elif not any(table._names) and _leads_the_ends(*(cells[i] for i in usable[:3])):
            source.notify(
                "took the edges from the first two columns; if the first is a row number or a "
                f"time, name the next two with {source.option('ends')}"
            )
    return usable[0], usable[1]


def _leads_the_ends(first: list[str], second: list[str], third: list[str]) -> bool:
    """Do the second and third columns share their labels, after a row number or a time?"""
    a, b, c = set(first), set(second), set(third)
    numbered = any(first == [str(i + start) for i in range(len(first))] for start in (0, 1))
    alike = len(b & c) > 1 and 3 * len(b & c) >= len(b | c)
    return alike and (numbered or 4 * len(a & b) < len(b & c))


def _weights(table: Table, ends: set[int]) -> list[float | None]:
    source, rest = table._source, [i for i in range(len(table.columns)) if i not in ends]
    found = [i for i in rest if _WEIGHT.fullmatch(plain_name(table.columns[i]))]
    if not any(table._names) and ends == {0, 1}:
        found = rest[:1]
    weights: list[float | None] = []
    if found:
        try:
            weights = [None if w != w else w for w in table._floats(found[0]).tolist()]
            rest.remove(found[0])
        except ValueError as error:
            if any(table._names) or any(map(is_number, table._cells[found[0]])):
                source.notify(f"the weights are unused and unread ({str(error).removesuffix('.')})")
                rest.remove(found[0])
    if rest:
        used, unused = (listed(table.columns[i] for i in part) for part in (sorted(ends), rest))
        source.notify(
            f"took the edges from columns {used} and left {unused} unused; "
            f"{source.option('ends')} chooses others"
        )
    return weights


def _doubt_first_row(source: Source, line: int, sources: list[str], targets: list[str]) -> None:
    first = [sources[0], targets[0]]
    apart = len(sources) > 2 and set(first).isdisjoint(sources[1:] + targets[1:])
    if first[1] == str(len(sources) - 1) and first[0] == str(len({*sources[1:], *targets[1:]})):
        source.notify(
            f"read line {line} as an edge; if it counts the nodes and edges, pass it with "
            f"{source.option('skip')}"
        )
    elif apart and (
        first == ["0", "1"]  # how pandas names two columns
        or not all(map(is_number, [*first, sources[1], targets[1]]))
    ):
        source.notify(
            f"read line {line} ({listed(first)}) as an edge, though neither end appears again; "
            f"if it is a header or title, set {source.option('header')}"
        )


def _one_spelling(source: Source, sources: list[str], targets: list[str]) -> list[tuple[str, str]]:
    """Merge the two ways in which Unicode stores an accent. Other look-alikes are only reported."""
    spelling: dict[str, str] = {}
    names = {
        label: spelling.setdefault(unicodedata.normalize("NFC", label), label)
        for label in dict.fromkeys(chain.from_iterable(zip(sources, targets, strict=True)))
    }
    if merged := [label for label, name in names.items() if label != name]:
        source.notify(
            f"merged the two ways in which Unicode stores the accents of {listed(merged)}"
        )
    looks: dict[str, str] = {}
    for label in spelling.values():
        look = (
            unicodedata.normalize("NFKC", label).casefold().strip().removesuffix(".0").rstrip(".")
        )
        if looks.setdefault(look, label) != label:
            source.notify(
                f"{quoted(looks[look])} and {quoted(label)} look alike, but are two nodes"
            )
            break
    return [(names[a], names[b]) for a, b in zip(sources, targets, strict=True)]
