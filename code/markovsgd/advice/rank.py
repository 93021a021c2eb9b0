"""Which walk on a graph estimates the mean of its values best?

A walk with stationary law π estimates the plain mean v̄ by weighting each visit with 1/(n π_i).
After t steps its error has variance σ²/t, where σ² is the asymptotic variance of
(v_i − v̄)/(n π_i). Every σ² here is exact.
"""

import html
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from ..checks import Floats, node_values
from ..linalg.adjacency import adjacency
from ..notices import notify
from ..samplers.base import Sampler
from ..theory.covariance import asymptotic_covariance
from ..wording import counted, html_table, listed, text_table
from ._candidates import CANDIDATES, LOCAL, size_of


@dataclass(frozen=True)
class Entry:
    """One sampler's line in a `Ranking`."""

    name: str
    variance: float
    relative_steps: float | None
    local: bool
    needs: str


class Ranking:
    """The samplers on one graph, best first, as `rank` returns them."""

    def __init__(self, whole: nx.Graph, graph: nx.Graph, values: Floats, samplers: list[Entry]):
        self.nodes, self.edges = len(whole), whole.number_of_edges()
        self.graph, self.values, self.samplers = graph, values, samplers
        self._best = next(entry for entry in samplers if entry.local)

    @cached_property
    def recommended(self) -> Sampler:
        return CANDIDATES[self._best.name].build(self.graph, self.values)

    @property
    def advice(self) -> str:
        best = self._best
        use = f"Use {CANDIDATES[best.name].prose}"
        if best.relative_steps is None:
            return (
                f"{use} or any other: the value is the same at every node, so one visit is exact."
            )
        if not best.variance:
            gain = "its error falls faster than that of independent sampling"
        else:
            gain = f"it takes {best.relative_steps:.3g} times the steps of independent sampling"
        uneven = len({degree for _, degree in self.graph.degree}) > 1
        if uneven and best.name in ("simple_walk", "non_backtracking"):
            use += ", weighting each visit by 1/degree"
        return f"{use}: it is the best that needs only local knowledge, and {gain}."

    def _table(self) -> tuple[str, list[list[str]]]:
        size = (
            f"{counted(len(self.graph), 'node')}, {counted(self.graph.number_of_edges(), 'edge')}"
        )
        if len(self.graph) < self.nodes:
            size += f" (the largest component, of {self.nodes:,} nodes)"
        variance = "variance" if self.values.ndim == 1 else "total variance"
        rows = [["sampler", variance, "relative steps", "local knowledge only"]]
        for entry in self.samplers:
            role = {"iid": " (yardstick)", "most_efficient": " (bound)"}.get(entry.name, "")
            steps = "-" if entry.relative_steps is None else _figures(entry.relative_steps, 3)
            local = "yes" if entry.local else f"no: {entry.needs}"
            rows.append([entry.name + role, _figures(entry.variance, 4), steps, local])
        return size, rows

    def __repr__(self) -> str:
        size, rows = self._table()
        return f"{size}\n\n{text_table(rows, (1, 2))}\n\n{self.advice}"

    def _repr_html_(self) -> str:
        advice = f'<p style="margin-top: 1em">{html.escape(self.advice)}</p>'
        return html_table(*self._table(), (1, 2)) + advice


def rank(graph: nx.Graph, values: Any = None, *, exhaustive: bool = False) -> Ranking:
    """Rank the samplers on a graph by the variance of their estimate of the mean of `values`.

    The variance is the asymptotic one of (v_i − v̄)/(n π_i), or its trace for vectors. Edge weights
    are ignored. A graph in several pieces is ranked on the largest, with a `Notice`.

    Parameters
    ----------
    graph : networkx.Graph
        Undirected, as `read_graph` returns it.
    values
        A number or a vector for each node: a mapping or pandas object, joined by label, or an
        array of shape (n,) or (n, d) in the order of ``list(graph)``. By default, the degree.
    exhaustive
        Include the samplers that are otherwise left out, with a notice, as too costly.

    Returns
    -------
    Ranking
        ``samplers`` lists, best first, entries with a ``name``, a ``variance``, ``relative_steps``
        (the variance over that of independent sampling; None if that is 0), ``local`` and
        ``needs``. ``recommended`` is the best sampler that needs only local knowledge, and
        ``advice`` says so in a sentence. ``graph`` and ``values`` are those that were used, in
        matching order; ``nodes`` and ``edges`` count the whole graph.

    Examples
    --------
    >>> import markovsgd as ms, networkx as nx
    >>> ranking = ms.rank(nx.Graph(["ab", "bc", "ca", "cd"]))
    >>> ranking.recommended
    <non_backtracking on 4 nodes>
    >>> [round(entry.variance, 4) for entry in ranking.samplers if entry.name == "simple_walk"]
    [0.3333]
    """
    used = _largest_component(graph)
    links, labels = adjacency(used)
    degrees = np.diff(links.indptr).astype(float)
    chosen = degrees if values is None else _join(values, graph, labels)
    with np.errstate(over="ignore", invalid="ignore"):
        centred = chosen - chosen[0]  # exact under a large offset, and 0 for constant values
        centred = (centred - centred.mean(axis=0)).reshape(len(labels), -1)
    if centred.any() and not 1e-140 < (spread := np.abs(centred).max()) < 1e140:
        size = "small" if spread < 1 else "large"
        raise ValueError(f"The values are too {size} to square in floating point. Rescale them.")
    if not centred.any():
        what = "degree" if values is None else "value"
        notify(f"Every node has the same {what}, so every variance is 0. Give values that differ.")
    variances = _variances(links, centred, exhaustive)
    yardstick = variances["iid"]
    entries = [
        Entry(name, variance, variance / yardstick if yardstick else None, needs == LOCAL, needs)
        for name, variance in variances.items()
        for needs in [CANDIDATES[name].needs]
    ]
    entries.sort(key=lambda entry: entry.variance)
    return Ranking(graph, used, chosen, entries)


def _variances(links: sparse.csr_array, centred: Floats, exhaustive: bool) -> dict[str, float]:
    n, size = len(centred), size_of(links, centred)
    costly = [name for name, c in CANDIDATES.items() if not (exhaustive or c.affordable(size))]
    if not centred.any():
        return dict.fromkeys(CANDIDATES, 0.0)
    if costly:
        notify(
            f"Left out {', '.join(costly)}: too costly for {n:,} nodes and {size.edges:,} edges. "
            "exhaustive=True (--exhaustive) tries anyway."
        )
    variances: dict[str, float] = {}
    for name, candidate in CANDIDATES.items():
        if name in costly:
            continue
        try:
            sampler = candidate.build(links, centred)
            weighted = centred / (n * sampler.stationary[:, None])
            variance = float(np.trace(asymptotic_covariance(sampler, weighted)))
        except ValueError as error:
            if name in ("simple_walk", "iid"):
                raise
            notify(f"Left out {name}: {error}")
            continue
        # Rounding must not decide between two samplers that are one and the same.
        equal = (known for known in variances.values() if abs(known - variance) <= 1e-11 * known)
        variances[name] = next(equal, variance)
    return variances


def _largest_component(graph: Any) -> nx.Graph:
    if not isinstance(graph, nx.Graph):
        raise ValueError(
            f"Expected a networkx graph, not {type(graph).__name__}. For a file, use read_graph; "
            "for an adjacency matrix, networkx.from_scipy_sparse_array."
        )
    if graph.is_directed():
        raise ValueError("The graph is directed. Pass graph.to_undirected().")
    components = list(nx.connected_components(graph))
    largest = max(components, key=len, default=())
    if len(largest) < 2:
        raise ValueError("The graph has no edges, so there is nothing to walk on.")
    if len(components) == 1:
        return graph
    # A networkx subgraph need not keep the order of the nodes.
    used = type(graph)()
    used.add_nodes_from(item for item in graph.nodes(data=True) if item[0] in largest)
    used.add_edges_from(graph.edges(used, data=True))
    notify(
        f"The graph has {len(components):,} components. Used the largest, with {len(used):,} of "
        f"the {len(graph):,} nodes, and left out {listed(v for v in graph if v not in largest)}."
    )
    return used


def _join(values: Any, graph: nx.Graph, labels: list[Hashable]) -> Floats:
    """One row for each label. A file's labels are text, so "7" also finds the node 7."""
    if hasattr(values, "iloc"):
        values = dict(zip(values.index, node_values(values, values.index, "values"), strict=True))
    if not hasattr(values, "keys"):
        values = dict(zip(graph, node_values(values, list(graph), "values"), strict=True))

    def text(label: Hashable) -> str:
        return unicodedata.normalize("NFC", str(label))

    spare = {text(key): key for key in values if key not in graph}
    keys = {node: node if node in values else spare.pop(text(node), node) for node in graph}
    if missing := [node for node in labels if keys[node] not in values]:
        hint = f" Values are given for {listed(spare, 3)}, not in the graph." if spare else ""
        raise ValueError(
            f"There is no value for {counted(len(missing), 'node')}: {listed(missing)}. Values "
            f"join by label, exactly as typed, and every node needs one.{hint}"
        )
    if spare:
        notify(f"Ignored the values of {listed(spare)}, not in the graph.")
    return node_values({node: values[keys[node]] for node in labels}, labels, "values")


def _figures(value: float, digits: int) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= value < 1e9 else f"{value:.{digits}g}"
