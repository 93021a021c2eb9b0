"""Matrix Market and Pajek: files that declare n nodes and number them from 1.

SciPy allocates whatever size is declared and reads 0,5 as 0; networkx misreads Pajek's lists.
"""

import re

from ..wording import counted, quoted
from ._listing import Listing
from ._numbers import is_count, weight_of
from ._separator import words
from .text import Source

# Nodes that a file declares cost memory that its length does not pay for.
MAX_UNLISTED_NODES = 100_000

_PAJEK_WORD = re.compile(r'"((?:\\"(?=[^"]*+")|[^"])*+)"|(\S+)')


def read_matrix_market(source: Source) -> Listing:
    lines = source.lines()
    banner = next(line for line in lines if line.strip()).lower().split()
    rows = ((n, words(s)) for n, s in enumerate(lines, 1) if s.lstrip()[:1] not in ("", "%"))
    line, size = next(rows, (len(lines), []))
    dense = "array" in banner
    if len(size) != (2 if dense else 3) or not all(map(is_count, size)):
        raise source.error("expected the numbers of rows, columns and entries", line)
    n, columns = int(size[0]), int(size[1])
    if n != columns:
        raise source.error(f"an adjacency matrix is square, and this is {n:,} by {columns:,}", line)
    general = not {"symmetric", "skew-symmetric", "hermitian"} & set(banner)
    gap = int("skew-symmetric" in banner)
    declared = int(size[2]) if not dense else n * n if general else (n - gap) * (n - gap + 1) // 2
    listing = Listing(source, _numbered_nodes(source, n, line), directed=general)
    places = ((i, j) for j in range(n) for i in range(0 if general else j + gap, n))
    count = zeros = width = 0
    for count, (line, cells) in enumerate(rows, 1):
        if count > declared:
            raise source.error(f"more follows the {declared:,} entries that are declared", line)
        # Public files say "pattern" and give weights, and the reverse: the first entry decides.
        width = width or min(max(len(cells), 1 if dense else 2), 4 if "complex" in banner else 3)
        if len(cells) != width:
            raise source.error(f"{counted(len(cells), 'field')} where {width} are expected", line)
        if dense:
            a, b = (listing.nodes[i] for i in next(places))
        else:
            a, b = (_node(listing, cell, line) for cell in cells[:2])
        parts = [_number(source, cell, line) for cell in cells[0 if dense else 2 :]]
        if parts and not any(parts):
            zeros += not dense
        else:
            listing.add(a, b, parts[0] if len(parts) == 1 else None)
    if count < declared:
        problem = (
            f"the file is cut off, with fewer entries ({count:,}) than declared ({declared:,})"
        )
        raise source.error(f"{problem}. Fetch it again", line)
    if zeros:
        source.notify(f"dropped {counted(zeros, 'stored zero')}, since a zero is no edge")
    if "complex" in banner:
        source.notify("the complex weights are unused")
    return listing


def read_pajek(source: Source) -> Listing:
    listing = Listing(source)
    section, matrix_row, first_mode, n = "", 0, 0, 0
    lines = source.lines()
    for line, text in enumerate(lines, 1):
        cells = [bare or inner.replace('\\"', '"') for inner, bare in _PAJEK_WORD.findall(text)]
        if not cells or text.lstrip().startswith(("%", "#")):
            continue
        if text.lstrip().startswith("*"):
            _check_matrix(source, section, matrix_row, first_mode or n, line)
            section, matrix_row = cells[0].lower(), 0
            if section in ("*partition", "*vector", "*cluster") or (n and section == "*network"):
                source.notify(f"read the first network, and nothing from line {line} on")
                break
            if section == "*vertices" and not n:
                if not (cells[1:] and all(map(is_count, cells[1:3]))):
                    raise source.error("expected the number of vertices", line)
                n, first_mode = int(cells[1]), int(cells[2]) if cells[2:] else 0
                listing.nodes = _numbered_nodes(source, n, line)
            elif not re.fullmatch(r"\*(network|matrix|(edges|arcs)(list)?)", section):
                raise source.error(f"did not expect the section {quoted(cells[0])}", line)
        elif section == "*vertices":
            node, label = _node(listing, cells[0], line), "".join(cells[1:2])
            if node in listing.labels or (label[:1] == '"' and text.count('"') == 1):
                raise source.error("the vertex is listed twice, or its label is cut off", line)
            listing.labels[node] = label
        elif section == "*matrix":
            if len(cells) != n - first_mode or matrix_row >= (first_mode or n):
                raise source.error("the row does not fit the matrix", line)
            for target, cell in zip(listing.nodes[first_mode:], cells, strict=True):
                if weight := _number(source, cell, line):
                    listing.add(listing.nodes[matrix_row], target, weight)
            matrix_row += 1
        elif section.endswith("list"):
            start, *targets = (_node(listing, cell, line) for cell in cells)
            for target in targets:
                listing.add(start, target)
            listing.directed |= section == "*arcslist"
        elif section in ("*edges", "*arcs") and len(cells) > 1:
            a, b = (_node(listing, cell, line) for cell in cells[:2])
            listing.add(a, b, weight_of("".join(cells[2:3])))
            listing.directed |= section == "*arcs"
        elif not n:
            advice = f"If it is a title, pass it with {source.option('skip')}"
            raise source.error(f"there is text before *Vertices. {advice}", line)
        else:
            raise source.error("expected an edge with two ends", line)
    _check_matrix(source, section, matrix_row, first_mode or n, len(lines))
    if not listing.tails:
        raise source.error("the file ends before any edge", len(lines))
    return listing


def _numbered_nodes(source: Source, count: int, line: int) -> list[str]:
    if count > MAX_UNLISTED_NODES + len(source.text) // 2:
        raise source.error(
            f"it declares {counted(count, 'node')}, far more than a file of this length can list "
            f"(the limit is {MAX_UNLISTED_NODES:,} more)",
            line,
        )
    return [str(i + 1) for i in range(count)]


def _check_matrix(source: Source, section: str, rows: int, expected: int, line: int) -> None:
    if section == "*matrix" and rows < expected:
        raise source.error(f"the matrix is cut off after {rows:,} of {expected:,} rows", line)


def _node(listing: Listing, cell: str, line: int) -> str:
    if not (is_count(cell) and 1 <= int(cell) <= len(listing.nodes)):
        problem = f"{quoted(cell)} is not a node from 1 to {len(listing.nodes):,}"
        raise listing.source.error(problem, line)
    return listing.nodes[int(cell) - 1]


def _number(source: Source, cell: str, line: int) -> float:
    try:
        return float(cell.replace(",", ".").replace("D", "e"))
    except ValueError:
        raise source.error(f"{quoted(cell)} is not a number", line) from None
