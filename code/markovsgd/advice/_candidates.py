"""The samplers that `rank` and `compare` try on a graph, with what each needs and costs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..checks import Floats
from ..design.fastest_mixing import fastest_mixing
from ..design.modified_metropolis import modified_metropolis
from ..design.most_efficient import most_efficient
from ..samplers.base import Sampler
from ..samplers.independent import iid
from ..samplers.lifts import delayed_acceptance, neal_lift
from ..samplers.metropolis import metropolis
from ..samplers.non_backtracking import non_backtracking
from ..samplers.self_repellent import self_repellent
from ..samplers.simple_walk import simple_walk

LOCAL = "neighbours"
_MOST_TURNS = 500_000


class Size(NamedTuple):
    nodes: int
    edges: int
    turns: int  # Σ d_i², the transitions of a chain that remembers its last node
    dimension: int


def size_of(links: sparse.csr_array, values: Floats) -> Size:
    degrees = np.diff(links.indptr).astype(np.int64)
    return Size(len(values), links.nnz // 2, int(degrees @ degrees), values.shape[1])


class Candidate(NamedTuple):
    prose: str
    needs: str
    build: Callable[[Any, Floats], Sampler]
    affordable: Callable[[Size], bool] = lambda size: True


# Among equals the earlier one, which is simpler to run, comes first.
CANDIDATES = {
    "simple_walk": Candidate("the simple walk", LOCAL, lambda g, _: simple_walk(g)),
    "non_backtracking": Candidate(
        "the non-backtracking walk", LOCAL, lambda g, _: non_backtracking(g)
    ),
    "metropolis": Candidate("the Metropolis walk", LOCAL, lambda g, _: metropolis(g)),
    "delayed_acceptance": Candidate(
        "the Metropolis walk with delayed acceptance",
        LOCAL,
        lambda g, _: delayed_acceptance(g),
        lambda size: size.turns * size.dimension <= _MOST_TURNS,
    ),
    "neal_lift": Candidate(
        "Neal's lift of the Metropolis walk",
        LOCAL,
        lambda g, _: neal_lift(metropolis(g)),
        lambda size: size.turns * size.dimension <= _MOST_TURNS,
    ),
    # Not advised: its limit is for sample means, not for SGD, and needs many visits to each node.
    "self_repellent": Candidate(
        "the self-repellent walk",
        "a count of visits at every node",
        lambda g, _: self_repellent(simple_walk(g)),
    ),
    "iid": Candidate("independent sampling", "a list of all nodes", lambda _, v: iid(len(v))),
    "modified_metropolis": Candidate(
        "the modified Metropolis walk",
        "the whole graph",
        lambda g, _: modified_metropolis(g),
        lambda size: size.edges <= 500_000,
    ),
    "fastest_mixing": Candidate(
        "the fastest-mixing chain",
        "the whole graph",
        lambda g, _: fastest_mixing(g),
        lambda size: size.nodes <= 400 and size.edges <= 2000,
    ),
    "most_efficient": Candidate(
        "the most efficient chain",
        "the whole graph and every value",
        most_efficient,
        lambda size: size.edges * size.dimension <= 5000,
    ),
}
