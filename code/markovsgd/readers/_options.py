"""What the caller says about a file. Whatever is None is inferred."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

Missing = float | str | Iterable[float | str] | None

SPACES = " "
ONE_COLUMN = "\n"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": SPACES, "none": ONE_COLUMN}


@dataclass
class Options:
    separator: str | None
    decimal: str | None
    header: bool | None
    skip: int
    comments: str | None
    encoding: str | None
    member: str | None
    missing: Missing
    rows: str | None
    flags: str = "--"

    def __post_init__(self) -> None:
        if self.separator is not None:
            self.separator = _SEPARATORS.get(self.separator, self.separator)

    def spelt(self, name: str) -> str:
        """An option as Python and the command line spell it."""
        return f"{name}= ({self.flags}{name})"

    def offer(self, name: str, value: str) -> str:
        """The same, with a value."""
        return f"{name}='{value}' ({self.flags}{name} '{value}')"

    def fault(self) -> str | None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator == '"'):
            return f"{self.spelt('separator')} takes one character, 'tab', 'space' or 'none'"
        if self.decimal not in (None, ".", ","):
            return f"{self.spelt('decimal')} takes '.' or ','"
        if self.skip < 0:
            return f"{self.spelt('skip')} cannot be negative"
        if not 1 <= self.span[0] <= self.span[1]:
            forms = "such as '401:', ':60' or '11:20', counted from 1 with both ends included"
            return f"{self.spelt('rows')} takes a range {forms}"
        return None

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first and the last row of data that are wanted."""
        text = ":" if self.rows is None else str(self.rows).replace(" ", "")
        match = re.fullmatch(r"(\d{0,18}):(\d{0,18})", text)
        return (int(match[1] or 1), int(match[2] or sys.maxsize)) if match else (0, 0)

    @property
    def trusted(self) -> int:
        """How many rows are evidence of the layout, which a trailer is not."""
        return max(self.span[1] + 1, 10)

    @cached_property
    def marks(self) -> tuple[str, ...]:
        """The characters that start a comment."""
        return tuple({None: "#%", "none": ""}.get(self.comments, self.comments or ""))

    @cached_property
    def codes(self) -> set[str]:
        """The caller's codes for a missing value."""
        given = self.missing
        codes = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        return {str(code).strip() for code in codes if code is not None}

    def uncoded(self, cells: list[str]) -> list[str]:
        return ["NA" if cell in self.codes else cell for cell in cells] if self.codes else cells
