"""An edge list's first row is a header only if it has known names, or is text above numbers."""

from collections import Counter
from collections.abc import Sequence

from ._header import commented_header, plain_name, report_title, with_row_names
from ._listing import is_count
from ._numbers import is_number, is_text
from ._rows import SPACES, Row, Rows, usual_width
from .text import Source, on_lines

_PLAIN_PAIRS = [("source", "target"), ("from", "to")]
_PAIRS = [
    *_PLAIN_PAIRS,
    *(("src", name) for name in ("dst", "dest", "tgt", "trg")),
    *((name, "destination") for name in ("source", "origin")),
    *((name, "dest") for name in ("source", "origin")),
    *(("sender", name) for name in ("receiver", "recipient")),
    *zip(
        ["start", "tail", "ego", "quelle", "von"],
        ["end", "head", "alter", "ziel", "nach"],
        strict=True,
    ),
    *(
        (name + left, name + right)
        for name in ("node", "nodeid", "vertex", "id", "name", "user", "actor", "protein", "gene")
        for left, right in ("12", "ab")
    ),
]
_SUFFIXES = ["", "id", "nid", "node", "nodeid", "vertex", "name", "nodename", "label"]


def known_ends(names: list[str]) -> tuple[int, int] | None:
    place = {plain_name(name): i for i, name in reversed(list(enumerate(names)))}
    for left, right in _PAIRS:
        for suffix in _SUFFIXES:
            a, b = place.get(left + suffix), place.get(right + suffix)
            # Further along a row, "start" and "end" are times.
            if a is not None and b is not None and (left + suffix != "start" or a < 2):
                return a, b
    return None


def find_edge_header(
    source: Source, split: Rows, header: bool | None, ends: Sequence[str | int] | None
) -> tuple[list[Row], list[Row]]:
    """Divide the rows into a title, which is dropped, the header and the edges."""
    rows, width = split.rows, usual_width(split.rows)
    if header is False or not rows:
        return [], rows
    if header:
        return [with_row_names(source, rows[0], width)], rows[1:]
    named = {plain_name(end) for end in ends or () if isinstance(end, str) and not is_count(end)}
    top = rows[:30]
    counts = Counter(cell for row in rows for cell in row.cells)

    def doubt(row: Row) -> None:
        source.notify(f"took line {row.line} for a header; {source.option('header')} settles it")

    def is_title(row: Row) -> bool:
        cells = [cell for cell in row.cells if cell]
        lone = len(cells) == 1 or (split.separator == SPACES and len(cells) != width)
        nodes = sum(counts[cell] > cells.count(cell) for cell in cells[:50])
        return width > 1 and lone and is_text(cells[0]) and 3 * nodes < len(cells)

    start = next((i for i, row in enumerate(top) if not is_title(row)), 0)
    for i, row in enumerate(top):
        known = known_ends(row.cells)
        if known and max(counts[row.cells[k]] for k in known) > sum(
            r.cells == row.cells for r in rows
        ):
            # The names are also labels, as in a graph of words or of "Node 1" and "Node 2".
            if i > start or tuple(plain_name(row.cells[k]) for k in known) not in _PLAIN_PAIRS:
                continue
            doubt(row)
        if known or (named and named <= set(map(plain_name, row.cells))):
            report_title(source, rows[:i])
            head = with_row_names(source, row, width)
            return [head], _only_edges(source, head, rows[i + 1 :])

    for i, row in enumerate(top[start:], start):
        below = rows[i + 1 : i + 1000]
        columns = [[r.cells[k] for r in below if k < len(r.cells)] for k in range(min(width, 50))]
        numeric = [k for k, column in enumerate(columns[: len(row.cells)]) if _all_numbers(column)]
        # pandas leaves the cell above its index empty.
        indexed = len(row.cells) > 2 and not row.cells[0] and all(row.cells[1:])
        indexed &= counts_rows(columns[0]) or len(below) == width - 1 == len(numeric)
        words = all(is_text(cell) and counts[cell] == 1 for cell in row.cells if cell)
        if indexed or (words and any(row.cells[k] for k in numeric)):
            report_title(source, rows[:i])
            if not indexed and numeric[:2] != [0, 1]:
                doubt(row)
            return [row], rows[i + 1 :]
        if any(map(is_number, row.cells)) or any(counts[c] > 1 for c in row.cells[:2] if c):
            break
    report_title(source, rows[:start])
    remark = commented_header(split, rows[start])
    return remark if remark and known_ends(remark[0].cells) else [], rows[start:]


def counts_rows(cells: list[str]) -> bool:
    return bool(cells) and all(map(is_count, cells)) and len(set(cells)) == len(cells)


def _all_numbers(cells: list[str]) -> bool:
    return not any(map(is_text, cells)) and any(map(is_number, cells))


def _only_edges(source: Source, head: Row, rows: list[Row]) -> list[Row]:
    """Joined files repeat their header, and a row of units or remarks has neither end."""
    ends = known_ends(head.cells) or (0, 1)

    def is_edge(cells: list[str]) -> bool:
        endless = not any(cell for i in ends for cell in cells[i : i + 1])
        return cells != head.cells and (not endless or any(map(is_number, cells)))

    if others := [row.line for row in rows if not is_edge(row.cells)]:
        source.notify(f"left out {on_lines(others)}: the header again, or a row with neither end")
        return [row for row in rows if is_edge(row.cells)]
    return rows
