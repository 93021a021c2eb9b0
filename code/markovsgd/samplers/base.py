"""What every source of data offers, and ``sample``, which reads one.

A source produces X_1, X_2, … for many runs at once. Its ``_begin(keys, start)`` sets up one run a
key, at X_0 = ``start`` or in the stationary law, and returns a function ``fill(out, drawn)``.
That writes the next ``len(out)`` draws of every run into the C-contiguous ``out[t, run]``, given
that ``drawn`` came before. The draws must not depend on how they are cut into blocks.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..checks import Floats, frozen, some, whole_number
from ..compiled.random import Keys, run_keys

Positions = NDArray[np.uint32]
Fill = Callable[[NDArray[Any], int], None]

_BLOCK_DRAWS = 2**18  # between chances to stop on Ctrl-C


class Sampler:
    """An order in which to visit n labelled nodes. A draw is a position in ``labels``."""

    def __init__(self, name: str, labels: list[Hashable], stationary: Floats | None = None):
        self.name = name
        self.labels = labels
        n = len(labels)
        self.stationary: Floats = frozen(np.full(n, 1 / n) if stationary is None else stationary)

    def __repr__(self) -> str:
        return f"<{self.name} on {len(self.labels):,} nodes>"

    def _begin(self, keys: Keys, start: Any) -> Fill:
        raise NotImplementedError

    def _block(self, count: int, runs: int) -> NDArray[Any]:
        return np.empty((count, runs), np.uint32)

    def _position(self, label: Hashable) -> int:
        try:
            return self.labels.index(label)
        except ValueError:
            raise ValueError(
                f"start must be the label of a node ({some(self.labels)}), not {label!r}."
            ) from None

    def _refuse_start(self, start: Any) -> None:
        if start is not None:
            raise ValueError(f"{self.name} has no current node to start from; leave start out.")

    def _weights(self, weighted: bool = True) -> Floats:
        """The importance weights 1/(n π_i), which are exactly 1 under a uniform law."""
        if not weighted or np.ptp(self.stationary) == 0:
            return np.ones(len(self.labels))
        return 1 / (len(self.labels) * self.stationary)


class Stream:
    """A dependent stream of points in ``dimension`` coordinates, each with the given ``mean``."""

    def __init__(self, name: str, dimension: int, mean: float = 0.5):
        self.name = name
        self.dimension = whole_number(dimension, "dimension")
        self.mean = mean

    def __repr__(self) -> str:
        return f"<{self.name} of dimension {self.dimension}>"

    def _begin(self, keys: Keys, start: Any) -> Fill:
        raise NotImplementedError

    def _block(self, count: int, runs: int) -> NDArray[Any]:
        return np.empty((count, runs, self.dimension))


def as_source(source: Any) -> Sampler | Stream:
    if not isinstance(source, Sampler | Stream):
        raise ValueError(
            f"Expected a sampler or a stream, not {type(source).__name__}. Make one with "
            "simple_walk(graph), Chain(matrix) or iid(n), for example."
        )
    return source


def as_labels(items: int | Iterable[Hashable]) -> list[Hashable]:
    """The labels 0 … n−1 for a count; otherwise the items, which must differ."""
    if not isinstance(items, Iterable):
        return list(range(whole_number(items, "n")))
    labels = list(items.tolist() if isinstance(items, np.ndarray) else items)
    if not labels:
        raise ValueError("There are no labels: a sampler needs at least one node.")
    try:
        counts = Counter(labels)
    except TypeError as error:
        raise ValueError(f"Labels must be hashable, such as numbers or text: {error}") from None
    if repeated := [label for label, count in counts.items() if count > 1]:
        raise ValueError(f"Labels must differ, but these are repeated: {some(repeated)}.")
    return labels


def sample(
    sampler: Sampler | Stream,
    steps: int,
    seed: int = 0,
    *,
    runs: int | None = None,
    start: Any = None,
) -> NDArray[Any]:
    """Draw X_1 … X_steps: the very draws that ``simulate`` uses under the same seed.

    Parameters
    ----------
    runs
        If given, that many independent sequences, stacked along a first axis.
    start
        X_0, a node's label or a stream's value. By default it follows the stationary law.

    Returns
    -------
    32-bit positions into ``sampler.labels``, shape (steps,); for a stream its points, shape
    (steps, dimension).

    Examples
    --------
    >>> import markovsgd as ms
    >>> rotation = ms.Chain([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
    >>> ms.sample(rotation, steps=5, start=0).tolist()
    [1, 2, 0, 1, 2]
    """
    keys = run_keys(seed, 1 if runs is None else whole_number(runs, "runs"))
    draws = as_source(sampler)._block(whole_number(steps, "steps", least=0), len(keys))
    fill, length = sampler._begin(keys, start), max(1, _BLOCK_DRAWS // len(keys))
    for drawn in range(0, len(draws), length):
        fill(draws[drawn : drawn + length], drawn)
    if isinstance(sampler, Sampler):
        draws = draws.view(np.int32)  # signed, so that differences do not wrap around
    return draws[:, 0] if runs is None else draws.swapaxes(0, 1)
