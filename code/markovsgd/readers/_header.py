"""The header rule: a row names the columns if its names are known, or are text above numbers.

Rows above it are a title. In an edge list any text may be a node, so there the numbers must be
unmixed, and a row with a label that occurs again is data.
"""

import re
import unicodedata
from collections.abc import Callable, Container

from ..wording import quoted
from ._numbers import is_count, is_number, is_text, mostly_numbers
from ._options import SPACES
from ._rows import TOP, Row, Rows, usual_width
from .text import Source, on_lines

DEPTH = 30  # how far down a header may stand
LABEL_NAME = re.compile(r"(node|vertex)(id|label|name)?|id|label|name")
# A digit that belongs to a value, as in "12 kg", and not to a unit, as in "W/m^2" or "1/s".
_VALUE = re.compile(r"(?<![\w.^])(?<![\w^][-(])\d(?!/[^\W\d])|^[-+]?inf", re.I)


def plain_name(name: str) -> str:
    """A column's name without case, spacing or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def take_header(
    source: Source,
    split: Rows,
    labels: Container[str] = (),
    known: Callable[[Row], bool] | None = None,
) -> list[Row]:
    """Remove the title and the rows of names from `split`, and return the latter.

    `labels` are cells that are data. Giving `known`, the test of names, makes it an edge list.
    """
    rows, options, header = split.rows, source.options, source.options.header
    if header is False or not rows:
        return []
    seen = [Row(line, options.uncoded(cells)) for line, cells in rows[: min(options.trusted, TOP)]]
    width = usual_width(seen)
    place = 0 if header else next((i for i, r in enumerate(seen[:DEPTH]) if known and known(r)), -1)
    if place < 0:
        seen[0] = _with_row_names(source, seen[0], width)
        start, end = _text_above_numbers(source, seen, split.separator, labels, known is not None)
    else:
        start, end = place, place + 1
    if start:
        lines, text = on_lines([row.line for row in rows[:start]]), " ".join(rows[0].cells).strip()
        source.notify(
            f"took {lines} ({quoted(text)}) for a title; {source.option('skip')} and "
            f"{source.option('header')} say otherwise"
        )
    split.rows = rows[end:]
    if end > start:
        return [_with_row_names(source, row, width) for row in rows[start:end]]
    return [row for row in _commented_header(split) if known is None or known(row)]


def doubt_header(source: Source, rows: list[Row]) -> None:
    lines = on_lines([row.line for row in rows])
    source.notify(f"took {lines} for the header; {source.option('header')} settles it")


def _text_above_numbers(
    source: Source, rows: list[Row], separator: str, labels: Container[str], edges: bool
) -> tuple[int, int]:
    """Where the rows of names start and end. If there are none, both are the first of the data."""
    width = usual_width(rows)

    def has_number(row: Row) -> bool:
        return any(is_number(row.cells[i]) for i in numeric if i < len(row.cells))

    def is_title(row: Row) -> bool:
        filled = [cell for cell in row.cells if cell] or [""]
        lone = width > 1 and len(filled) == 1 and (edges or row.cells[0] != "")
        misfit = len(row.cells) != width and (separator == SPACES if edges else not has_number(row))
        nodes = edges * sum(cell in labels for cell in filled)
        return (lone or misfit) and is_text(filled[0]) and 3 * nodes < len(filled)

    def is_words(row: Row) -> bool:
        return all(is_text(cell) and cell not in labels for cell in row.cells if cell)

    def has_names(row: Row) -> bool:
        first, *rest = row.cells
        top = row is rows[top_row] and first not in labels
        counting = rest == [str(i) for i in range(width - 1)]
        if is_title(row) or (len(row.cells) != width and not edges):
            return False
        # pandas and R leave the cell above their index empty, and pandas numbers unnamed columns.
        if top and not first and all(rest) and len(rest) > edges:
            indexed = 0 in numeric and all(map(is_count, filter(None, columns[0])))
            if counting or (indexed and (edges or not has_number(row))):
                return True
        if edges:
            return is_words(row) and any(row.cells[i] for i in numeric if i < len(row.cells))
        if has_number(row):
            indexed = counting and 0 in numeric and is_text(first)
            return top and (indexed or LABEL_NAME.fullmatch(plain_name(first)) is not None)
        if width > 1 and set(row.cells) <= {"", "-"}:  # a row of units, with none to give
            return True
        return any(is_text(row.cells[i]) for i in numeric) or (not numeric and row is rows[0])

    if edges:
        data = next((i for i, row in enumerate(rows) if not (is_title(row) or is_words(row))), 0)
    body = [
        row.cells for row in rows[data if edges else len(rows) // 2 :] if len(row.cells) == width
    ]
    columns = [[cells[i] for cells in body[:200]] for i in range(width)]
    numeric = [
        i
        for i, c in enumerate(columns)
        if mostly_numbers(c) and not (edges and any(map(is_text, c)))
    ]
    start = top_row = next((i for i, row in enumerate(rows) if not is_title(row)), 0)
    # Details of an export, such as "Station;12", can look like data. An empty line ends them.
    for i in range(start + 1, min(len(rows) - 1, DEPTH)):
        above, first = rows[i - 1], rows[i].cells[0]
        if is_number(above.cells[0]):
            break
        evident = LABEL_NAME.fullmatch(plain_name(first)) or (len(numeric) > 1 and is_text(first))
        apart = rows[i].line > above.line + 1 or not any(above.cells)
        apart |= edges or (bool(evident) and has_number(above))
        wordy = edges or (2 * i <= len(rows) + 2 and not re.search(r"\b\d", "".join(rows[i].cells)))
        if apart and wordy and has_names(rows[i]):
            start = i
            if not edges:
                break
    end = start + has_names(rows[start])
    while start < end < min(len(rows) - 1, start + 4) and not edges and has_names(rows[end]):
        if any(_VALUE.search(rows[end].cells[i]) for i in numeric):
            break
        end += 1
    if end == start > 0 and separator != SPACES and all(rows[start - 1].cells[:2]):
        # Names that do not match the rows in number are an error, not a title.
        start -= len(rows[start - 1].cells) > 1
    unusual = numeric[:2] != [0, 1] if edges else has_number(rows[start])
    if end > start + 1 or (end > start and rows[start].cells[0] and unusual):
        doubt_header(source, rows[start:end])
    return start, end


def _commented_header(split: Rows) -> list[Row]:
    """The comment just above the data, if it could name the columns as numpy.savetxt does."""
    first = split.rows[0]
    for line, cells in split.comments:
        names = [cells[0].lstrip("#% "), *cells[1:]]
        names = names[1:] if split.separator == SPACES and not names[0] else names
        if line == first.line - 1 and len(names) == len(first.cells):
            return [Row(line, names)]
    return []


def _with_row_names(source: Source, head: Row, width: int) -> Row:
    """R's write.table quotes the header, and gives the column of row names no cell in it."""
    if len(head.cells) == width - 1:
        line = source.text.split("\n", head.line)[head.line - 1]
        if line.count('"') == 2 * len(head.cells):
            return Row(head.line, ["", *head.cells])
    return head
