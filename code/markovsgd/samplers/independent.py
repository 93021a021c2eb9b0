"""Independent uniform sampling, the yardstick for every other order."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ..compiled.jit import kernel
from ..compiled.random import Keys, below, bits
from ..nodes import as_labels
from .base import Fill, Positions
from .chain import Chain, Deferred


class Independent(Chain):
    def __init__(self, labels: list[Hashable]):
        super().__init__(Deferred(labels, None, partial(_matrix, len(labels))), name="iid")

    def begin(self, keys: Keys, start: Any) -> Fill:
        if start is not None:
            self._position(start)
        return partial(_draw, len(self.labels), keys)


def _matrix(n: int) -> sparse.csr_array:
    return sparse.csr_array(np.full((n, n), 1 / n))


@kernel
def _draw(n: int, keys: Keys, out: Positions, drawn: int) -> None:
    for t in range(len(out)):
        for run in range(len(keys)):
            out[t, run] = below(bits(keys[run], drawn + t + 1), n)


def iid(n: int | Iterable[Hashable]) -> Chain:
    """Independent sampling: P[i, j] = 1/n. ``n`` is a count, or the labels (a graph will do).

    Examples
    --------
    >>> import markovsgd as ms
    >>> ms.iid(["a", "b"]).stationary.tolist()
    [0.5, 0.5]
    """
    return Independent(as_labels(n))
