"""The one reader of tables, and values by label on top of it."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..wording import counted, html_table, listed, printable, quoted
from ._header import LABEL_NAME, find_header, lines_after, mostly_numbers, plain_name
from ._numbers import evident_decimal, fits, is_missing, is_number, to_float
from ._rows import ONE_COLUMN, SPACES, Row, Rows, split_rows, usual_width
from .text import FilePath, Source, on_lines

_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt|mean|average", re.I)


class Table:
    """Rows of text cells in file order, as `read_table` returns them.

    Attributes
    ----------
    columns : list of str
        The names in the header; "1", "2", ... where there is none.
    lines : list of int
        The line of the file on which each row starts.
    """

    def __init__(
        self, source: Source, split: Rows, headers: list[Row], rows: list[Row], decimal: str | None
    ) -> None:
        if decimal not in (None, ".", ","):
            raise source.error(f"{source.option('decimal')} takes '.' or ','")
        if not any(any(row.cells) for row in rows):
            raise source.error("there are no rows of data")
        width = len(headers[-1].cells) if headers else usual_width(rows)
        for row in rows:
            short = len(row.cells) < width
            unended = row is rows[-1] and not source.text.endswith("\n")
            # Spaces leave no trace of an empty cell, so the others would shift.
            if any(row.cells[width:]) or (short and (unended or split.separator == SPACES)):
                raise source.error(
                    f"{counted(len(row.cells), 'field')} where {width} are expected. Mend the "
                    f"line, quote text that holds the separator, or set "
                    f"{source.option('separator')} or {source.option('skip')}",
                    row.line,
                )
        if sum(len(row.cells) for row in rows) * 20 < width * len(rows):
            raise source.error("most rows are far shorter than the header", rows[0].line)
        columns = [
            [row.cells[i] if i < len(row.cells) else "" for row in rows] for i in range(width)
        ]
        names = [
            [row.cells[i].strip() for row in headers if i < len(row.cells)] for i in range(width)
        ]
        used = [i for i in range(width) if any(names[i]) or any(columns[i])]
        self._source, self._separator, self._decimal = source, split.separator, decimal
        self._cells = [columns[i] for i in used]
        self._names = [[name for name in names[i] if name] for i in used]
        self.columns = [(n or [str(i)])[-1] for i, n in enumerate(self._names, 1)]
        self.lines = [row.line for row in rows]

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<Table of {counted(len(self), 'row')}: {listed(self.columns, 20)}>"

    def _repr_html_(self) -> str:
        rows = [self.columns, *zip(*(cells[:5] for cells in self._cells), strict=True)]
        return html_table(counted(len(self), "row"), [list(map(printable, row)) for row in rows])

    def text(self, column: str | int) -> list[str]:
        """The cells of a column, given by its name or by its number from 1."""
        return list(self._cells[self._find(column)])

    def numbers(self, column: str | int | None = None) -> NDArray[np.float64]:
        """A column as floats, one a row. A missing value is NaN, and is reported with its line.

        `column` is a name, whose case and padding do not matter, or a number from 1.
        It may be left out if only one column holds numbers.
        """
        found = self._numeric() if column is None else [self._find(column)]
        if len(found) == 2 and not self._names[0] and self._names[found[1]] and found[0] == 0:
            del found[0]  # pandas and R leave their index unnamed
        if len(found) != 1 and len(self.columns) > 1:
            raise self._source.error(f"choose among {listed(self.columns, 20)} with --column")
        index = found[0] if found else 0
        values = self._floats(index)
        if gaps := [self.lines[row] for row in np.flatnonzero(np.isnan(values))]:
            self._source.notify(
                f"column {quoted(self.columns[index])} has "
                f"{counted(len(gaps), 'missing value')}, on {on_lines(gaps)}"
            )
        return values

    def _find(self, column: str | int) -> int:
        wanted = str(column).strip()
        for key in (str, str.casefold, plain_name) if isinstance(column, str) else ():
            found = [i for i, names in enumerate(self._names) if key(wanted) in map(key, names)]
            if len(found) == 1 and key(wanted):
                return found[0]
            if found and key(wanted):
                numbers = listed(i + 1 for i in found)
                raise self._source.error(
                    f"columns {numbers} are all {quoted(wanted)}. Give a number"
                )
        if wanted in map(str, range(1, len(self.columns) + 1)):
            return int(wanted) - 1
        raise self._source.error(
            f"there is no column {quoted(wanted)} among {listed(self.columns, 20)}. If those are "
            f"wrong, set {self._source.option('skip')}, {self._source.option('header')} or "
            f"{self._source.option('separator')}"
        )

    def _numeric(self) -> list[int]:
        return [i for i, cells in enumerate(self._cells) if mostly_numbers(cells)]

    def _floats(self, index: int) -> NDArray[np.float64]:
        cells, source = self._cells[index], self._source
        decimal = self._decimal or evident_decimal(cells) or self._likely_decimal(index)
        if decimal == "." and re.fullmatch(r"[-+.0-9eE]*", "".join(cells)):
            with suppress(ValueError):  # a clean column is converted in one go
                if np.isfinite(clean := np.array(cells, dtype=float)).all():
                    return clean
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            if fits(cell, decimal) and math.isfinite(value := to_float(cell, decimal)):
                values[row] = value
            elif not is_missing(cell):
                problem = f"{quoted(cell)} in column {quoted(self.columns[index])} is not a "
                if is_number(cell) and not fits(cell, decimal):
                    problem += f"number with the decimal mark '{decimal}'. Use one mark, and name "
                    raise source.error(
                        f"{problem}it with {source.option('decimal')}", self.lines[row]
                    )
                problem += f"finite number. Mend it, or pass a title with {source.option('skip')}"
                raise source.error(problem, self.lines[row])
        return values

    def _likely_decimal(self, index: int) -> str:
        """Settle a column in which every mark, as in 1,234, could also stand between thousands."""
        cells, source = self._cells[index], self._source
        row = next((i for i, c in enumerate(cells) if re.search("[.,]", c) and is_number(c)), None)
        if row is None:
            return "."
        if elsewhere := evident_decimal(
            [c for i in self._numeric() for c in self._cells[i][:1000]]
        ):
            return elsewhere
        if "." in cells[row] and self._separator != ";":
            return "."
        doubt = f"{quoted(cells[row])} could hold a decimal mark or a mark between thousands"
        if "." in cells[row] or self._separator not in ",;":
            raise source.error(f"{doubt}. Set {source.option('decimal')}", self.lines[row])
        decimal = "," if self._separator == ";" else "."
        source.notify(
            f"{doubt}, and was read as {to_float(cells[row], decimal):g}; "
            f"{source.option('decimal')} settles it"
        )
        return decimal


def read_table(
    path: FilePath,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    comments: str | None = None,
    encoding: str | None = None,
    member: str | None = None,
) -> Table:
    """Read a table as people save it, plain or packed, with its rows in file order.

    Every option is inferred unless it is given, and every repair is reported as a `Notice`.
    An empty line inside a table of one column is a missing value.

    Parameters
    ----------
    separator
        One character, "tab", "space" (any run of blanks) or "none" (one column).
    decimal
        "." or ",".
    header
        Whether the first row, after `skip` lines and any comments, names the columns.
    skip
        How many lines to pass over at the top.
    comments
        The characters that start a comment line, or "none".
    encoding
        Such as "cp1251".
    member
        The file to read from an archive.

    Returns
    -------
    Table
        With ``columns``, ``lines``, ``numbers(column)`` and ``text(column)``.

    Examples
    --------
    >>> import markovsgd as ms
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "hall.csv")
    ...     _ = path.write_text("Step; Temperature\\n0;20,5\\n1;21\\n")
    ...     ms.read_table(path).numbers("temperature")
    array([20.5, 21. ])
    """
    source = Source(path, encoding, member)
    split = split_rows(source, lines_after(source, skip), separator, comments, pairs=False)
    headers, rows = find_header(source, split, header)
    if header is None and not headers and _starts_with_column_numbers(rows):
        source.notify(
            f"read line {rows[0].line} as data; if it numbers the columns, as pandas does, "
            f"set {source.option('header')}"
        )
    if len(rows) > 2 and _is_total(rows[-1], rows[:-1]):
        source.notify(f"left out line {rows.pop().line}, a summary of the rows above")
    if split.separator == ONE_COLUMN and rows:
        present, remarks = {row.line: row for row in rows}, {row.line for row in split.comments}
        span = range(headers[-1].line + 1 if headers else rows[0].line, rows[-1].line + 1)
        rows = [present.get(line) or Row(line, [""]) for line in span if line not in remarks]
    elif rows:
        lines = source.lines()
        span = range(rows[0].line, rows[-1].line)
        if empty := [line for line in span if not lines[line - 1].strip(f' \t"{split.separator}')]:
            source.notify(
                f"passed over {counted(len(empty), 'empty row')}, on {on_lines(empty)}; "
                "to keep a gap in a series, write NA in its row"
            )
    return Table(source, split, headers, rows, decimal)


def read_values(
    path: FilePath,
    graph: Iterable[Any] | None = None,
    *,
    column: str | int | Sequence[str | int] | None = None,
    label: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    comments: str | None = None,
    encoding: str | None = None,
    member: str | None = None,
) -> dict[str, Any]:
    """Read a value, or a vector such as a gradient, for each label in a table.

    Parameters
    ----------
    graph
        The graph, or its labels, which help to tell which column holds them.
    column
        The column of values, or several for a vector. By default the only column of
        numbers, the one called "value", or a numbered family such as g1, g2, g3.
    label
        The column of labels. The other options are those of `read_table`.

    Returns
    -------
    dict
        From each label, as text, to a float or to an array of shape (d,).
        A row that lacks its value is reported and left out.

    Examples
    --------
    >>> import markovsgd as ms
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "load.csv")
    ...     _ = path.write_text("node,load\\n007,1.5\\nNA,2\\n")
    ...     ms.read_values(path)
    {'007': 1.5, 'NA': 2.0}
    """
    source = Source(path, encoding, member, flags="--values-")
    split = split_rows(source, lines_after(source, skip), separator, comments, pairs=True)
    labels = set() if graph is None else {str(node) for node in graph}
    table = Table(source, split, *find_header(source, split, header, labels), decimal)
    if len(table.columns) < 2:
        raise source.error("values join by label, so the table needs a column of each")
    names = [column] if isinstance(column, str | int) else list(column or [])
    chosen = [table._find(name) for name in names]
    key = _label_column(table, labels, chosen) if label is None else table._find(label)
    chosen = chosen or _value_columns(table, key)
    numbers = np.column_stack([table._floats(index) for index in chosen])
    values: dict[str, Any] = {}
    lacking = []
    for line, name, row in zip(table.lines, table._cells[key], numbers, strict=True):
        if any(map(math.isnan, row)):
            lacking.append(line)
        elif not name:
            raise source.error("the row has a value and no label", line)
        elif name in values and np.any(values[name] != row):
            problem = f"{quoted(name)} has a second, different value"
            raise source.error(
                f"{problem}. Remove one, or name the labels with label= (--label)", line
            )
        else:
            values[name] = row if len(chosen) > 1 else float(row[0])
    if lacking:
        source.notify(f"no value on {on_lines(lacking)}")
    if repeats := len(table) - len(lacking) - len(values):
        source.notify(f"merged {counted(repeats, 'repeated row')}")
    return values


def _starts_with_column_numbers(rows: list[Row]) -> bool:
    """Is the first row 0, 1, 2, ... where the next one holds fractions?"""
    return (
        len(rows) > 1
        and rows[0].cells == [str(i) for i in range(len(rows[1].cells))]
        and any("." in cell for cell in rows[1].cells)
    )


def _is_total(last: Row, rows: list[Row]) -> bool:
    """Does the last row say "Total" where the others have a number, a date or nothing?"""
    return len(last.cells) > 1 and any(
        _TOTAL.fullmatch(cell.rstrip(":"))
        and not any(row.cells[i : i + 1] == [cell] for row in rows)
        for i, cell in enumerate(last.cells[:3])
    )


def _label_column(table: Table, labels: set[str], taken: list[int]) -> int:
    numeric = table._numeric()

    def merit(i: int) -> tuple[bool, int, bool, bool, bool]:
        cells = set(table._cells[i])
        shared = len(labels & cells)
        known = LABEL_NAME.fullmatch(plain_name(table.columns[i])) is not None
        named, distinct = bool(table._names[i]), len(cells) == len(table)
        return known and (shared > 0 or not labels), shared, distinct, i not in numeric, named

    return max((i for i in range(len(table.columns)) if i not in taken), key=merit, default=0)


def _value_columns(table: Table, key: int) -> list[int]:
    others = [i for i in range(len(table.columns)) if i != key]
    found = [i for i in table._numeric() if i != key] or others
    names = {i: plain_name(table.columns[i]) for i in found}
    if any(table._names):
        found = [
            i for i in found if table._names[i] and not LABEL_NAME.fullmatch(names[i])
        ] or found
    found = [i for i in found if names[i] in ("value", "values")] or found
    family = {re.sub(r"\d{1,3}$", "#", names[i]) for i in found}
    if len(found) > 1 and (len(family) > 1 or not all(table._names[i] for i in found)):
        raise table._source.error(
            f"any of {listed((table.columns[i] for i in found), 10)} could hold the values. "
            "Choose one, or several for a vector, with column= (--column)"
        )
    if len(others) > 1:
        table._source.notify(
            f"took the labels from {quoted(table.columns[key])} and the values from "
            f"{listed(table.columns[i] for i in found)}; label= (--label) and column= (--column) "
            "choose others"
        )
    return found
