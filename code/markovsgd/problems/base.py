"""What every problem offers. It is f(θ) = (1/n) Σ_i F(θ, i), or the mean of F over a stream.

For the engine a problem is a table with one row a datum, an array shared by all the rows, and two
compiled functions, which see vectors padded with zeros to ``width`` (see ``_packs``):

- ``prepare(theta, row, shared, weight, notes, width)`` does whatever needs the whole of θ, and
  leaves its results in ``notes``, a vector of that width.
- ``gradient(theta, row, shared, notes, k, width)`` takes the pack of θ at coordinate k, and returns
  that pack of weight × ∇F(θ, row). By default it reads the pack from ``notes``.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats, finite_array, vector
from ..compiled.jit import inlined
from ..compiled.packs import Pack, load
from ..samplers.base import Sampler, Stream, as_source


@inlined
def _noted(theta: Pack, row: Floats, shared: Floats, notes: Floats, k: int, width: int) -> Pack:
    return load(notes, k)


@inlined
def row_and_ridge(
    theta: Pack, row: Floats, shared: Floats, notes: Floats, k: int, width: int
) -> Pack:
    """The gradient of a linear model: multiples of the row and of θ."""
    return notes[0] * load(row, k) + notes[1] * theta


class Problem:
    size: int | None
    """The number n of data; None if the data come from a stream."""
    dimension: int
    _prepare: Callable[..., None]
    _gradient = staticmethod(_noted)

    def __repr__(self) -> str:
        data = "a stream" if self.size is None else f"{self.size:,} data"
        return f"<{type(self).__name__} in dimension {self.dimension} on {data}>"

    @property
    def minimizer(self) -> Floats:
        """θ*, which minimises the plain mean of F. Where there is none, ValueError says why."""
        raise NotImplementedError

    def gradients(self, theta: ArrayLike) -> Floats:
        """∇F(θ, i) for every datum, shape (n, d)."""
        raise NotImplementedError

    def hessian(self, theta: ArrayLike) -> Floats:
        """∇²f(θ), shape (d, d)."""
        return self._mean_hessian(self._point(theta), None)

    def _mean_hessian(self, theta: Floats, weights: Floats | None) -> Floats:
        """The Hessian of the mean of F, with the data weighted by ``weights`` if given."""
        hessians = self._hessians_at(theta)
        return hessians if hessians.ndim == 2 else np.average(hessians, axis=0, weights=weights)

    def _hessians_at(self, theta: Floats) -> Floats:
        """∇²F(θ, i), shape (n, d, d), or (d, d) if it is the same for all."""
        raise NotImplementedError

    def _table(self) -> Floats:
        raise NotImplementedError

    def _shared(self) -> Floats:
        return np.zeros(1)

    def _point(self, theta: ArrayLike) -> Floats:
        return vector(theta, self.dimension, "theta")

    def _check_source(self, source: Sampler | Stream) -> None:
        if isinstance(source, Stream) != (self.size is None):
            raise ValueError(
                f"{self!r} cannot read {source!r}. A stream feeds StreamQuadratic, or a "
                "CustomProblem without rows; every other problem needs a sampler of its data."
            )
        if isinstance(source, Sampler) and len(source.labels) != self.size:
            raise ValueError(
                f"The problem has {self.size:,} data but the sampler has "
                f"{len(source.labels):,} nodes; it needs one datum a node."
            )


def check_pair(problem: Any, source: Any) -> None:
    """Refuse unless ``source`` can feed ``problem``."""
    if not isinstance(problem, Problem):
        raise ValueError(
            f"Expected a problem such as Quadratic(A, b), not {type(problem).__name__}. "
            "For your own gradient, use CustomProblem."
        )
    problem._check_source(as_source(source))


def data_matrix(value: ArrayLike, name: str) -> Floats:
    """One row a datum, shape (n, d). A flat array is n data in one dimension."""
    array = finite_array(value, name)
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"{name} must have one row a datum, shape (n, d), not {array.shape}.")
    return array.reshape(len(array), -1)


def responses(value: ArrayLike, n: int) -> Floats:
    y = finite_array(value, "y")
    if y.shape != (n,):
        raise ValueError(f"y must have one entry for each row of X, shape ({n},), not {y.shape}.")
    return y


def ridge_strength(value: Any) -> float:
    ridge = finite_array(value, "ridge")
    if ridge.ndim or ridge < 0:
        raise ValueError(f"ridge must be one number of at least 0, not {value!r}.")
    return float(ridge)


def is_positive_definite(matrix: Floats) -> bool:
    """Whether it is so beyond rounding, whatever the units of the coordinates."""
    diagonal = np.diag(matrix)
    if (diagonal <= 0).any():
        return False
    scale = np.sqrt(diagonal)
    return bool(np.linalg.eigvalsh(matrix / np.outer(scale, scale))[0] > 1e-14 * len(matrix))
