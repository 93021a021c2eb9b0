"""What stands above a table's data: a title, the columns' names, their units."""

import re
import unicodedata
from collections.abc import Container

from ..wording import quoted
from ._numbers import is_missing, is_number, is_text
from ._rows import SPACES, Row, Rows, usual_width
from .text import Source, on_lines

LABEL_NAME = re.compile(r"(node|vertex)(id|label|name)?|id|label|name")


def plain_name(name: str) -> str:
    """A column's name without case, spacing or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def lines_after(source: Source, skip: int) -> list[str]:
    if skip < 0:
        raise source.error(f"{source.option('skip')} cannot be negative")
    lines = source.lines()
    return [""] * min(skip, len(lines)) + lines[skip:]


def report_title(source: Source, title: list[Row]) -> None:
    if title:
        lines, text = on_lines([row.line for row in title]), " ".join(title[0].cells).strip()
        source.notify(
            f"took {lines} ({quoted(text)}) for a title; {source.option('skip')} and "
            f"{source.option('header')} say otherwise"
        )


def commented_header(split: Rows, first: Row) -> list[Row]:
    """The comment just above the data, if it could name the columns as numpy.savetxt does."""
    for line, cells in split.comments:
        names = [cells[0].lstrip("#% "), *cells[1:]]
        names = names[1:] if split.separator == SPACES and not names[0] else names
        if line == first.line - 1 and len(names) == len(first.cells):
            return [Row(line, names)]
    return []


def with_row_names(source: Source, head: Row, width: int) -> Row:
    """R's write.table quotes the header, and gives the column of row names no cell in it."""
    if len(head.cells) == width - 1:
        line = source.text.split("\n", head.line)[head.line - 1]
        if line.count('"') == 2 * len(head.cells):
            return Row(head.line, ["", *head.cells])
    return head


def mostly_numbers(cells: list[str]) -> bool:
    present = [cell for cell in cells if not is_missing(cell)][:200]
    return 2 * sum(map(is_number, present)) >= len(present) > 0


def find_header(
    source: Source, split: Rows, header: bool | None, labels: Container[str] = ()
) -> tuple[list[Row], list[Row]]:
    """Divide the rows into a title, which is dropped, rows of names, and data."""
    rows, width = split.rows, usual_width(split.rows)
    if header is not None or not rows:
        return (
            ([with_row_names(source, rows[0], width)], rows[1:]) if header and rows else ([], rows)
        )
    rows = [with_row_names(source, rows[0], width), *rows[1:]]
    body = [row.cells for row in rows[len(rows) // 2 :][:200] if len(row.cells) == width]
    numeric = [i for i in range(width) if mostly_numbers([cells[i] for cells in body])]

    def is_title(row: Row) -> bool:
        lone = width > 1 and not any(row.cells[1:]) and is_text(row.cells[0])
        return lone or (len(row.cells) != width and is_text(row.cells[0]) and not has_number(row))

    def has_number(row: Row) -> bool:
        return any(is_number(row.cells[i]) for i in numeric if i < len(row.cells))

    def has_names(row: Row) -> bool:
        if len(row.cells) != width or is_title(row):
            return False
        if has_number(row):
            # Names may be numbers: a year, or pandas' 0, 1, 2 beside an unnamed index.
            first, counting = row.cells[0], row.cells[1:] == [str(i) for i in range(width - 1)]
            known = LABEL_NAME.fullmatch(plain_name(first)) is not None
            indexed = counting and (not first or (0 in numeric and is_text(first)))
            return row is rows[0] and first not in labels and (known or indexed)
        if width > 1 and set(row.cells) <= {"", "-"}:  # a row of units, with none to give
            return True
        return any(is_text(row.cells[i]) for i in numeric) or (not numeric and row is rows[0])

    start = next((i for i, row in enumerate(rows) if not is_title(row)), 0)
    # Details of an export, such as "Station;12", can look like data. An empty line ends them.
    for i in range(start + 1, min(len(rows) - 1, 30)):
        if is_number(rows[i - 1].cells[0]):
            break
        apart = rows[i].line > rows[i - 1].line + 1 or not any(rows[i - 1].cells)
        first = rows[i].cells[0]
        evident = LABEL_NAME.fullmatch(plain_name(first)) or (len(numeric) > 1 and is_text(first))
        apart |= bool(evident) and has_number(rows[i - 1])
        wordy = not re.search(r"\b\d", "".join(rows[i].cells))
        if apart and wordy and 2 * i <= len(rows) + 2 and has_names(rows[i]):
            start = i
            break
    end = start + has_names(rows[start])
    while start < end < min(len(rows) - 1, start + 4) and has_names(rows[end]):
        if any(re.search(r"(?<![\w.])\d|^[-+]?inf", rows[end].cells[i], re.I) for i in numeric):
            break
        end += 1
    if end == start > 0 and split.separator != SPACES and all(rows[start - 1].cells[:2]):
        # Names that do not match the rows in number are an error, not a title.
        start -= len(rows[start - 1].cells) > 1
    report_title(source, rows[:start])
    if end > start + 1 or (end > start and rows[start].cells[0] and has_number(rows[start])):
        source.notify(
            f"took {on_lines([row.line for row in rows[start:end]])} for the header; "
            f"{source.option('header')} settles it"
        )
    return rows[start:end] or commented_header(split, rows[start]), rows[end:]
