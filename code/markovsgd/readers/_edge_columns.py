"""Which two columns of an edge list hold the ends, and whether it is an edge list at all."""

import re
from collections.abc import Sequence
from itertools import product

from ..wording import listed
from ._header import plain_name
from ._numbers import is_count, is_number, is_text
from ._table import Table

WEIGHT = re.compile(r"(edge)?weights?|gewicht")
PLAIN_PAIRS = [("source", "target"), ("from", "to")]
_PAIRS = [
    *PLAIN_PAIRS,
    *product(["src"], ["dst", "dest", "tgt", "trg"]),
    *product(["source", "origin"], ["destination", "dest"]),
    *product(["sender"], ["receiver", "recipient"]),
    *[("start", "end"), ("tail", "head"), ("ego", "alter"), ("quelle", "ziel"), ("von", "nach")],
    *(
        (name + left, name + right)
        for name in ("node", "nodeid", "vertex", "id", "name", "user", "actor", "protein", "gene")
        for left, right in ("12", "ab")
    ),
]
_SUFFIXES = ["", "id", "nid", "node", "nodeid", "vertex", "name", "nodename", "label"]
_ENDS = [(left + suffix, right + suffix) for left, right in _PAIRS for suffix in _SUFFIXES]
_NOT_AN_END = re.compile(r"(edge)?(weights?|id|index|key|type|label)|time(stamp)?|date|unnamed0")


def known_ends(names: list[str]) -> tuple[int, int] | None:
    place = {plain_name(name): i for i, name in reversed(list(enumerate(names)))}
    for left, right in _ENDS:
        # Further along a row, "start" and "end" are times.
        if left in place and right in place and (left != "start" or place[left] < 2):
            return place[left], place[right]
    return None


def end_columns(table: Table, ends: Sequence[str | int] | None) -> tuple[int, int]:
    source = table._source
    if ends is not None:
        found = [] if isinstance(ends, str) else [table._find(end) for end in ends]
        if len(found) != 2 or found[0] == found[1]:
            raise source.error("ends= takes two different columns")
        return found[0], found[1]
    if known := known_ends(table.columns):
        return known
    named, others = any(table._names), table._called(_NOT_AN_END)
    usable = [i for i, names in enumerate(table._names) if i not in others and (names or not named)]
    if len(table.columns) == 2 and not table._called(WEIGHT):
        usable = [0, 1]
    if len(usable) < 2:
        problem = f"an edge needs two ends, and the columns are {listed(table.columns)}"
        raise source.error(f"{problem}. Set separator= or ends=", table.lines[0])
    if len(usable) > 2:
        first, *rest = (table._cells(i) for i in usable[:3])
        a, b, c = map(set, [first, *rest])
        # A row number or a weight in front shares no labels with the column after it.
        if a.isdisjoint(b) and b & c and not all(map(is_number, b)):
            del usable[0]
        elif a.isdisjoint(b) and b & c and len(a) == len(first) and all(map(is_count, a)):
            raise source.error("the first column may number the rows. Set ends=")
        elif b <= {"-", "--", "->", "<->"} or (
            a.isdisjoint(b) and a & c and all(map(is_text, b | c))
        ):
            del usable[1]  # the middle of "a -> b" or "a binds b" is no node
        elif not named and _leads_the_ends(first, b, c):
            source.notify("if column 1 is a row number or a time, set ends= to the next two")
    return usable[0], usable[1]


def _leads_the_ends(first: list[str], b: set[str], c: set[str]) -> bool:
    """Do the second and third columns share their labels, after a row number or a time?"""
    shared = len(b & c)
    if shared < 2 or 3 * shared < len(b) + len(c) - shared:
        return False
    numbered = any(first == [str(i + start) for i in range(len(first))] for start in (0, 1))
    return numbered or 4 * len(b.intersection(first)) < shared
