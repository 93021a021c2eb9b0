"""What a graph file lists, and the simple undirected graph that is made of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from unicodedata import normalize

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..wording import counted, listed, quoted
from .text import Source


@dataclass
class Listing:
    source: Source
    nodes: list[str] = field(default_factory=list)
    tails: list[str] = field(default_factory=list)
    heads: list[str] = field(default_factory=list)
    weights: list[float | None] = field(default_factory=list)
    directed: bool = False
    # The label of each node that has one besides its id.
    labels: dict[str, str | None] = field(default_factory=dict)

    def add(self, tail: str, head: str, weight: float | None = None) -> None:
        self.tails.append(tail)
        self.heads.append(head)
        self.weights.append(weight)

    def check_ids(self, node_lines: list[int], edge_lines: list[int]) -> None:
        known: set[str] = set()
        for node, line in zip(self.nodes, node_lines, strict=True):
            if node in known:
                raise self.source.error(f"a second node has the id {quoted(node)}", line)
            known.add(node)
        for *ends, line in zip(self.tails, self.heads, edge_lines, strict=True):
            if strays := [end for end in ends if end not in known]:
                problem = f"the edge ends at {quoted(strays[0])}, which is not a node"
                raise self.source.error(problem, line)

    def simple_graph(self) -> nx.Graph:
        if not (self.nodes or self.tails):
            raise self.source.error("the file has no nodes")
        count = len(self.nodes)
        mentions = np.empty(count + 2 * len(self.tails), dtype=object)
        mentions[:count], mentions[count::2] = self.nodes, self.tails
        mentions[count + 1 :: 2] = self.heads
        places, found = pd.factorize(mentions)
        if self.nodes:
            names = self._names()
        else:
            names, merged = _merge_spellings(self.source, found.tolist())
            places = merged[places]
        a, b = places[count::2], places[count + 1 :: 2]
        pairs = np.minimum(a, b) * len(names) + np.maximum(a, b)
        _, firsts, pair = np.unique(pairs, return_index=True, return_inverse=True)
        kept = np.sort(firsts[a[firsts] != b[firsts]])
        weighted = self.weights.count(None) < len(self.weights)
        weights = np.array(self.weights, dtype=object)[kept] if weighted else [None] * len(kept)
        graph = _assemble(names, np.column_stack([a, b])[kept], weights)

        notify = self.source.notify
        loops, reverses = int((a == b).sum()), int((a != a[firsts[pair]]).sum())
        if reverses:
            notify(f"merged {counted(reverses, 'edge')} listed in both directions")
        elif self.directed:
            notify("the edges are directed, and their directions were dropped")
        if repeats := len(a) - len(kept) - loops - reverses:
            notify(f"merged {counted(repeats, 'repeated edge')}")
        if loops:
            notify(f"dropped {counted(loops, 'loop')}")
        if weighted:
            first = "; a merged edge keeps its first" * bool(repeats or reverses)
            notify(f'the weights are unused, unless a walk is given weight="weight"{first}')
        return graph

    def _names(self) -> list[str]:
        """The nodes' labels, unless that would merge two of them."""
        names = [self.labels.get(node) or node for node in self.nodes]
        if self.labels and (shared := [name for name, n in Counter(names).items() if n > 1]):
            label = quoted(shared[0])
            self.source.notify(f"several nodes have the label {label}, so all go by their ids")
            return self.nodes
        return names


def _merge_spellings(source: Source, labels: list[str]) -> tuple[list[str], NDArray[np.int64]]:
    """Merge the two ways in which Unicode stores an accent: the nodes, and each label's place.

    Other look-alikes are only reported.
    """
    places, _ = pd.factorize(np.array([normalize("NFC", label) for label in labels], dtype=object))
    firsts = np.unique(places, return_index=True)[1]
    names = [labels[i] for i in firsts.tolist()]
    if len(names) < len(labels):
        merged = listed(labels[i] for i in np.delete(np.arange(len(labels)), firsts))
        source.notify(f"merged the two ways in which Unicode stores the accents of {merged}")
    looks: dict[str, str] = {}
    for name in names:
        look = normalize("NFKC", name).casefold().strip().removesuffix(".0").rstrip(".")
        if (other := looks.setdefault(look, name)) != name:
            source.notify(f"{quoted(other)} and {quoted(name)} look alike, but are two nodes")
            break
    return names, places


def _assemble(
    names: list[str], edges: NDArray[np.int64], weights: Iterable[float | None]
) -> nx.Graph:
    """What add_edges_from would build. Going node by node stays in the cache, and is faster."""
    graph = nx.empty_graph(names)
    attributes = np.fromiter(
        ({} if w is None else {"weight": w} for w in weights), object, len(edges)
    )
    order = np.argsort(edges.ravel(), kind="stable")
    others = np.array(names, dtype=object)[edges[:, ::-1].ravel()[order]]
    links = zip(others, attributes[order // 2], strict=True)
    degrees = np.bincount(edges.ravel(), minlength=len(names)).tolist()
    for (_, neighbours), degree in zip(graph.adjacency(), degrees, strict=True):
        neighbours.update(islice(links, degree))
    return graph
