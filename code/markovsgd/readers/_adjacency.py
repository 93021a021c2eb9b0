"""Adjacency matrices and lists, and the signs that a supposed edge list is one of them."""

import re

import networkx as nx
import numpy as np

from ..wording import counted, listed, quoted
from ._header import take_header
from ._listing import Listing
from ._numbers import is_number
from ._options import SPACES
from ._rows import Row, choose_rows, split_rows
from ._table import Table
from .text import Source


def read_matrix(source: Source) -> Listing:
    split = split_rows(source, pairs=True)
    split.unfold()

    def is_header(row: Row) -> bool:
        (corner, *across), down = row.cells, [r.cells[0] for r in split.rows if r.line > row.line]
        if len(down) == len(row.cells):
            return all(row.cells)
        return not is_number(corner) and sorted(across) == sorted(down)

    headers = take_header(source, split, known=is_header)
    choose_rows(source, split)
    n = len(split)
    if headers and split.rows and len(headers[0].cells) == n == len(split.rows[0].cells) - 1:
        headers[0].cells.insert(0, "")
    table = Table(source, split, headers)
    if (first := len(table.columns) - n) not in (0, 1):
        size = f"{counted(n, 'row')} and {counted(len(table.columns), 'column')}"
        raise source.error(f"an adjacency matrix is square, apart from labels, and this has {size}")
    down = table._cells(0) if first else table.columns
    across = table.columns[first:] if headers else down
    if len(set(down)) < n or set(down) != set(across):
        strays = listed(sorted(set(down) ^ set(across))) or "a label repeats"
        raise source.error(f"the rows and the columns must name the same nodes, once ({strays})")
    columns = {label: table._floats(i) for i, label in enumerate(across, first)}
    values = np.nan_to_num([columns[label] for label in down]).T
    listing = Listing(source, dict.fromkeys(down), directed=not np.array_equal(values, values.T))
    weighted = not np.isin(values, (0, 1)).all()
    for i, j in np.argwhere(values if listing.directed else np.triu(values)):
        listing.add(down[i], down[j], float(values[i, j]) if weighted else None)
    return listing


def read_adjacency_list(source: Source) -> Listing:
    options, graph = source.options, nx.Graph()
    separator = options.separator or ("\t" if "\t" in source.text else SPACES)
    gaps = re.compile(r"[ \t]+" if separator == SPACES else re.escape(separator))
    for line in source.lines():
        nodes = list(filter(None, map(str.strip, gaps.split(line))))
        if not line.lstrip().startswith(options.marks):
            nx.add_star(graph, nodes)
    strays = [node for node in graph if re.search(r'^[{"]|[,;:]$|^-+>$', node)]
    if options.separator is None and (strays or not graph.edges):
        odd = quoted([*strays, *graph, ""][0])
        raise source.error(f"{odd} is not a node and its neighbours between blanks. Set separator=")
    tails, heads = [a for a, _ in graph.edges], [b for _, b in graph.edges]
    return Listing(source, dict.fromkeys(graph), tails, heads)


def refuse_adjacency(table: Table) -> None:
    otherwise = "for an edge list, set format='edgelist' or name its columns with ends="
    if _is_matrix(table):
        looks = "an adjacency matrix. If it is one, set format='matrix'"
    elif _lists_neighbours(table):
        looks = "lists of neighbours. If each line starts with its own node, set format='adjlist'"
    else:
        return
    raise table._source.error(f"this looks like {looks}; {otherwise}")


def _is_matrix(table: Table) -> bool:
    """Is it a square with the same labels on two sides, or with only 0 and 1, or hollow?"""
    n, width = len(table), len(table.columns)
    if not 2 < n <= width <= n + 1:
        return False
    columns = list(map(table._cells, range(width)))
    named, down = any(table._names), set(columns[0][1 - width :])
    across = list(map("".join, table._names)) if named else [column[0] for column in columns]
    has_corner = "" in across or not is_number(across[0])
    if has_corner and len(down) == width - 1 > 2 and down <= set(across):
        return True
    cells = {cell for column in columns[-n:] for cell in column}
    hollow = {column[i] for i, column in enumerate(columns[-n:])} <= {"0", "0.0"}
    binary = not any(cell.strip("01.e+") for cell in cells)
    return all(map(is_number, cells)) and (hollow or binary)


def _lists_neighbours(table: Table) -> bool:
    """Do the columns after the second hold more nodes, each row listing the neighbours of one?"""
    if len(table.columns) < 3 or len(table) < 3 or any(table._names):
        return False
    firsts = table._cells(0)
    sized, distinct = firsts[0] == str(len(table) - 1), len(set(firsts)) == len(firsts)
    if not (sized or distinct):
        return False
    columns = map(table._cells, range(len(table.columns)))
    rows = [list(filter(None, row)) for row in zip(*columns, strict=True)]
    nodes, thirds = {node for row in rows for node in row[:2]}, table._cells(2)
    only_nodes = all(len(nodes.intersection(row[:3])) == len(row[:3]) for row in rows)
    # Whole numbers in every row may as well be weights.
    if distinct and only_nodes and set(firsts) & set(thirds) and not all(map(is_number, thirds)):
        return True
    # A list from both ends. In METIS the rows go by their number, after a line of sizes.
    by_place = {(str(i), node) for i, row in enumerate(rows[1:], 1) for node in row}
    by_first = {(row[0], node) for row in rows for node in row[1:]}
    return any(all(a != b and (b, a) in links for a, b in links) for links in (by_place, by_first))
