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
    source, option = table._source, table._source.option("ends")
    if ends is not None:
        found = [] if isinstance(ends, str) else [table._find(end) for end in ends]
        if len(found) != 2 or found[0] == found[1]:
            raise source.error(f"{option} takes two different columns")
        return found[0], found[1]
    if known := known_ends(table.columns):
        return known
    named, others = any(table._names), table._called(_NOT_AN_END)
    usable = [i for i, names in enumerate(table._names) if i not in others and (names or not named)]
    if len(table.columns) == 2 and not table._called(WEIGHT):
        usable = [0, 1]
    if len(usable) < 2:
        raise source.error(
            f"an edge needs two ends, and the columns are {listed(table.columns)}. "
            f"Set {source.option('separator')} or {option}",
            table.lines[0],
        )
    if len(usable) > 2:
        first, *rest = (table._cells(i) for i in usable[:3])
        a, b, c = map(set, [first, *rest])
        # A row number or a weight in front shares no labels with the column after it.
        if a.isdisjoint(b) and b & c and not all(map(is_number, b)):
            del usable[0]
        elif a.isdisjoint(b) and b & c and len(a) == len(first) and all(map(is_count, a)):
            raise source.error(f"the first column may number the rows. Set {option}")
        elif b <= {"-", "--", "->", "<->"} or (
            a.isdisjoint(b) and a & c and all(map(is_text, b | c))
        ):
            del usable[1]  # the middle of "a -> b" or "a binds b" is no node
        elif not named and _leads_the_ends(first, b, c):
            source.notify(
                "took the edges from the first two columns; if the first is a row number or a "
                f"time, name the next two with {option}"
            )
    return usable[0], usable[1]


def _leads_the_ends(first: list[str], b: set[str], c: set[str]) -> bool:
    """Do the second and third columns share their labels, after a row number or a time?"""
    shared = len(b & c)
    if shared < 2 or 3 * shared < len(b) + len(c) - shared:
        return False
    numbered = any(first == [str(i + start) for i in range(len(first))] for start in (0, 1))
    return numbered or 4 * len(b.intersection(first)) < shared


def is_matrix(table: Table) -> bool:
    """Is it a square of numbers, with only 0 and 1 or with zeros on its diagonal?"""
    n, width = len(table), len(table.columns)
    body = [table._cells(i) for i in range(width - n, width)] if 2 < n <= width <= n + 1 else []
    cells = {cell for column in body for cell in column}
    hollow = {column[i] for i, column in enumerate(body)} <= {"0", "0.0"}
    binary = not any(cell.strip("01.e+") for cell in cells)
    return bool(body) and all(map(is_number, cells)) and (hollow or binary)


def lists_neighbours(table: Table) -> bool:
    """Do the columns after the second hold more nodes, each row listing the neighbours of one?"""
    if len(table.columns) < 3 or len(table) < 3 or any(table._names):
        return False
    firsts, thirds = table._cells(0), table._cells(2)
    if len(set(firsts)) == len(firsts) and not set(firsts).isdisjoint(thirds):
        rows = [list(filter(None, row)) for row in zip(*map(table._cells, range(3)), strict=True)]
        nodes = {node for row in rows for node in row[:2]}
        more = all(len(set(row)) == len(row) and nodes.issuperset(row) for row in rows)
        # Whole numbers in every row may as well be weights.
        if more and not all(map(is_number, thirds)):
            return True
    # Where the rows go by their number, after a line of sizes, each link is listed from both ends.
    if table._sample[0][0] != str(len(table) - 1) and len(set(firsts)) < len(firsts):
        return False
    lists = list(zip(*map(table._cells, range(len(table.columns))), strict=True))
    by_place = {(str(i), node) for i, row in enumerate(lists[1:], 1) for node in row if node}
    by_first = {(row[0], node) for row in lists for node in row[1:] if node}
    return any(all(a != b and (b, a) in links for a, b in links) for links in (by_place, by_first))
