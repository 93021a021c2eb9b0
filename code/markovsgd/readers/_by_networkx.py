"""The formats that networkx reads well: adjacency matrices and lists, GEXF and node-link JSON."""

import io
import json
import re
from collections.abc import Callable
from itertools import accumulate
from typing import Any
from unicodedata import normalize

import networkx as nx
import numpy as np
import pandas as pd

from ..wording import counted, listed, printable, quoted
from ._header import DEPTH, take_header
from ._listing import Listing
from ._nested import MAX_NESTING, TOO_DEEP, walk_xml
from ._numbers import is_number, is_text, weight_of
from ._options import SPACES
from ._rows import Row, Rows, choose_rows, split_rows
from ._table import Table
from .text import Source

_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])', re.S)


def names_both_sides(row: Row, split: Rows) -> bool:
    """Does `row` hold the labels that start the rows below it, as above an adjacency matrix?"""
    if len(split) > len(row.cells) + DEPTH:
        return False
    split.unfold()
    below = [cells for line, cells in split.rows if line > row.line]
    if not 1 < len(below) <= len(row.cells) <= len(below) + 1:
        return False
    corner, names = row.cells[: -len(below)], row.cells[-len(below) :]
    wide = all(len(cells) == len(below) + 1 for cells in below)
    return wide and not any(map(is_number, corner)) and set(names) == {c[0] for c in below}


def read_matrix(source: Source) -> Listing:
    split = split_rows(source, pairs=True)
    split.unfold()

    def is_header(row: Row) -> bool:
        count = sum(line > row.line for line, _ in split.rows)
        return (count == len(row.cells) and all(row.cells)) or names_both_sides(row, split)

    headers = take_header(source, split, known=is_header)
    choose_rows(source, split)
    n = len(split)
    if headers and split.rows and len(headers[0].cells) == n == len(split.rows[0].cells) - 1:
        headers[0].cells.insert(0, "")
    table = Table(source, split, headers)
    if (labelled := len(table.columns) - n) not in (0, 1):
        size = f"{counted(n, 'row')} and {counted(len(table.columns), 'column')}"
        raise source.error(f"an adjacency matrix is square, apart from labels, and this has {size}")
    worded = [i for i, cells in enumerate(table._sample) if all(map(is_text, cells))]
    key = [*worded, 0][:labelled]
    body = [i for i in range(n + labelled) if i not in key]
    down = table._cells(key[0]) if key else table.columns
    spelling = {normalize("NFC", label): label for label in down}
    across = [table.columns[i] for i in body] if headers else down
    across = [spelling.get(normalize("NFC", label), label) for label in across]
    if len(spelling) < n or set(down) != set(across):
        strays = listed(sorted(set(down) ^ set(across))) or "a label repeats"
        raise source.error(f"the rows and the columns must name the same nodes, once ({strays})")
    values = np.nan_to_num([table._floats(i) for i in body]).T
    frame = pd.DataFrame(values, down, across)[down]
    symmetric = np.array_equal(frame, frame.T)
    graph = nx.from_pandas_adjacency(frame, nx.Graph if symmetric else nx.DiGraph)
    return _listing(source, graph, weighted=not np.isin(values, (0, 1)).all())


def read_adjacency_list(source: Source) -> Listing:
    separator, marks = source.options.separator, source.options.marks
    lines = [line for line in map(str.strip, source.lines()) if line and not line.startswith(marks)]
    separator = separator or ("\t" if "\t" in source.text else SPACES)
    gaps = re.compile(r"[ \t]+" if separator == SPACES else re.escape(separator))
    rows = ["\n".join(filter(None, map(str.strip, gaps.split(line)))) for line in lines]
    # Zero bytes have been refused, so nothing is taken for a comment.
    graph = nx.parse_adjlist(filter(None, rows), comments="\0", delimiter="\n")
    strays = [node for node in graph if re.search(r'^[{"]|[,;:]$|^-+>$', node)]
    if source.options.separator is None and (strays or not graph.number_of_edges()):
        raise source.error(
            f"each line must hold a node and its neighbours, between blanks, and "
            f"{quoted((strays or lines or [''])[0])} is no such thing. Set "
            f"{source.option('separator')}, or save the graph as an edge list"
        )
    return _listing(source, graph)


def read_gexf(source: Source) -> Listing:
    ids: list[str] = []

    def start(path: list[str], attributes: dict[str, str], line: int) -> None:
        if path[-2:] == ["nodes", "node"]:
            ids.append(attributes["id"])

    document = walk_xml(source, "gexf", start)
    # Nodes and edges are the same in every version, and an older networkx knows only some.
    document = re.sub(rb'xmlns=["\']http://(www\.)?gexf.net/[^"\']*.', b"", document, count=1)
    document = document.replace(b"<gexf", b'<gexf xmlns="http://www.gexf.net/1.2draft" ', 1)
    graph = _call(source, "GEXF", lambda: nx.read_gexf(io.BytesIO(document)))
    return _listing(source, graph, declared=ids, label="label")


def read_node_link(source: Source) -> Listing:
    steps = (bool(m[1]) - bool(m[2]) for m in _JSON_TOKEN.finditer(source.text))
    if any(depth > MAX_NESTING for depth in accumulate(steps)):
        raise source.error(TOO_DEEP)
    if "\\u0000" in source.text:
        raise source.error("a zero byte: the file is damaged")
    data = _call(source, "JSON", lambda: json.loads(source.text))
    key = "links" if isinstance(data, dict) and "links" in data else "edges"
    graph = _call(source, "node-link JSON", lambda: nx.node_link_graph(data, edges=key))
    # Nodes without an id are numbered from 0, as D3 does it, and go by their names.
    numbered = not any("id" in node for node in data["nodes"])
    ids = (node.get("id", i) for i, node in enumerate(data["nodes"]))
    declared = [str(tuple(node) if isinstance(node, list) else node) for node in ids]
    return _listing(source, graph, declared=declared, label="name" if numbered else None)


def _call(source: Source, kind: str, read: Callable[[], Any]) -> Any:
    try:
        return read()
    except (nx.NetworkXError, LookupError, TypeError, ValueError, AttributeError, SyntaxError) as e:
        cause = f"it lacks {e}" if isinstance(e, KeyError) else str(e)
        raise source.error(
            f"this is not {kind}, or is damaged ({printable(cause)[:200]})"
        ) from None


def _listing(
    source: Source,
    graph: nx.Graph,
    *,
    weighted: bool = True,
    declared: list[str] | None = None,
    label: str | None = None,
) -> Listing:
    nodes = list(map(str, graph)) if declared is None else declared
    listing = Listing(source, nodes, directed=graph.is_directed())
    for tail, head, weight in graph.edges(data="weight"):
        listing.add(str(tail), str(head), weight_of(str(weight)) if weighted else None)
    listing.check_ids([0] * len(nodes), [0] * len(listing.tails))
    if label:
        listing.labels = {str(n): str(name) for n, name in graph.nodes(data=label) if name}
    return listing
