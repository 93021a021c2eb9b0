"""Any graph file, recognised by its content, as a simple undirected graph."""

import re
from collections.abc import Sequence

import networkx as nx

from ..wording import counted
from ._edge_lists import read_edge_list
from ._listing import Listing
from ._nested import read_gml, read_graphml
from ._numbered import read_matrix_market, read_pajek
from .text import FilePath, Source

_COMMENTS = r"(?:\s*+[#%][^\n]*+)*+\s*+"
_GML_PREAMBLE = (
    r'(?:(?:creator|version|comment|author|name|label)\s++(?:"[^"]*+"|\S++)' + _COMMENTS + ")*+"
)
_FORMATS = [
    (r"\s*+%+\s*matrixmarket\b", read_matrix_market),
    (_COMMENTS + r"\*(network\b|vertices\s+\d)", read_pajek),
    (_COMMENTS + _GML_PREAMBLE + r"graph\s*+\[(\s|\]|node\b|$)", read_gml),
    (
        r"\s*+<(\?xml\s|!doctype\s|!--.*?-->\s*+<|(\w+:)?graphml\b|gexf\s|html(\s+\w+=|>\s*<head))",
        read_graphml,
    ),
]
_UNSUPPORTED = {
    "JSON": r'\s*+(\[\s*+)?(\{\s*+"[^"\n]*+"\s*+:|\[\s*+["\d][^\]\n]*+\]\s*+,\s*+\[)',
    "Graphviz's DOT": r'\s*+(strict\s+)?(di)?graph\s+(\w+\s*|"[^"]*"\s*)?\{\s',
    "UCINET's DL": r"\s*+dl\s+n\s*=",
    "an adjacency list from networkx": r"#[^\n]*+\n# GMT \w{3} \w{3} +\d+ \d\d:",
    "GDF": r"\s*+nodedef>",
    "DIMACS": r"(c\b[^\n]*+\n++)*+p\s+(edge|col|sp)\s+\d+\s+\d",
    "a Git LFS pointer, not the file itself": r"version https://git-lfs",
}


def read_graph(
    path: FilePath,
    *,
    ends: Sequence[str | int] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    comments: str | None = None,
    encoding: str | None = None,
    member: str | None = None,
) -> nx.Graph:
    """Read an edge list, CSV, Matrix Market, GML, GraphML or Pajek file, plain or packed.

    The format is recognised by the content. Directions and repeated edges are merged and loops
    are dropped, each with a `Notice`. A damaged file raises ValueError with its line.

    Parameters
    ----------
    ends
        The two columns of an edge list that hold the edges, by name or by number from 1.
        The other options are those of `read_table`, and are inferred unless given.

    Returns
    -------
    networkx.Graph
        Simple and undirected, with all its components. Every label is text, as typed, and the
        nodes are in the file's order. Weights are kept in the edge attribute "weight", which a
        sampler uses only when given ``weight="weight"``.

    Examples
    --------
    >>> import markovsgd as ms
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "links.csv")
    ...     _ = path.write_text("From;To\\n007;St. Gallen\\nSt. Gallen;NA\\n")
    ...     list(ms.read_graph(path))
    ['007', 'St. Gallen', 'NA']
    """
    source = Source(path, encoding, member)
    # Whoever names the layout has a table, whatever its first label resembles.
    if separator is None and ends is None:
        for pattern, reader in _FORMATS:
            if re.match(pattern, source.text, re.I | re.S):
                return _simple_graph(source, reader(source))
        for name, pattern in _UNSUPPORTED.items():
            if re.match(pattern, source.text, re.I):
                raise source.error(
                    f"this looks like {name}. Save the graph as an edge list, Matrix Market, GML, "
                    f"GraphML or Pajek; if it is an edge list, set {source.option('separator')}"
                )
    listing = read_edge_list(
        source,
        ends=ends,
        separator=separator,
        decimal=decimal,
        header=header,
        skip=skip,
        comments=comments,
    )
    return _simple_graph(source, listing)


def _simple_graph(source: Source, listing: Listing) -> nx.Graph:
    if not (listing.edges or listing.nodes):
        raise source.error("the file has no nodes")
    kept: dict[tuple[str, str], float | None] = {}
    loops = repeats = reverses = 0
    for (a, b), weight in zip(listing.edges, listing.weights, strict=True):
        if a == b:
            loops += 1
        elif (a, b) in kept:
            repeats += 1
        elif (b, a) in kept:
            reverses += 1
        else:
            kept[a, b] = weight
    graph = nx.Graph()
    graph.add_nodes_from(
        listing.nodes or dict.fromkeys(end for edge in listing.edges for end in edge)
    )
    graph.add_edges_from((a, b, {} if w is None else {"weight": w}) for (a, b), w in kept.items())
    if reverses:
        source.notify(f"merged {counted(reverses, 'edge')} listed in both directions")
    elif listing.directed:
        source.notify("the edges are directed, and their directions were dropped")
    if repeats:
        source.notify(f"merged {counted(repeats, 'repeated edge')}")
    if loops:
        source.notify(f"dropped {counted(loops, 'loop')}")
    if any(weight is not None for weight in listing.weights):
        first = "; a merged edge keeps its first" * bool(repeats or reverses)
        source.notify(f'the weights are unused, unless a walk is given weight="weight"{first}')
    return graph
