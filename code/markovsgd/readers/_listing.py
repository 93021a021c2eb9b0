"""What a graph file lists, before it is made simple and undirected."""

from dataclasses import dataclass, field

from ..wording import counted, quoted
from .text import Source

MAX_NESTING = 100
# Nodes that a file declares cost memory that its length does not pay for.
MAX_UNLISTED_NODES = 100_000


@dataclass
class Listing:
    edges: list[tuple[str, str]] = field(default_factory=list)
    weights: list[float | None] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    directed: bool = False

    def add(self, source: str, target: str, weight: float | None = None) -> None:
        self.edges.append((source, target))
        self.weights.append(weight)

    def relabel(self, source: Source, labels: list[str | None]) -> None:
        """Call the nodes by their labels, unless that would merge two of them."""
        names = {node: label or node for node, label in zip(self.nodes, labels, strict=True)}
        seen = set()
        for name in names.values():
            if name in seen:
                source.notify(
                    f"several nodes have the label {quoted(name)}, so all go by their ids"
                )
                return
            seen.add(name)
        self.nodes = list(names.values())
        self.edges = [(names[a], names[b]) for a, b in self.edges]

    def check_ids(self, source: Source, node_lines: list[int], edge_lines: list[int]) -> None:
        known: set[str] = set()
        for node, line in zip(self.nodes, node_lines, strict=True):
            if node in known:
                raise source.error(f"a second node has the id {quoted(node)}", line)
            known.add(node)
        for edge, line in zip(self.edges, edge_lines, strict=True):
            for end in edge:
                if end not in known:
                    raise source.error(f"the edge ends at {quoted(end)}, which is not a node", line)


def check_declared(source: Source, nodes: int, line: int) -> None:
    if nodes > MAX_UNLISTED_NODES + len(source.text) // 2:
        raise source.error(
            f"it declares {counted(nodes, 'node')}, far more than a file of this length can list "
            f"(the limit is {MAX_UNLISTED_NODES:,} more)",
            line,
        )


def is_count(word: str) -> bool:
    return word.isascii() and word.isdigit() and len(word) < 100
