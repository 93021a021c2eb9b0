"""Logistic regression with a ridge."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from ..checks import Floats, frozen, some
from ..compiled.jit import inlined
from ..compiled.packs import dot, padded
from .base import (
    Problem,
    data_matrix,
    is_positive_definite,
    responses,
    ridge_strength,
    row_and_ridge,
)


@inlined
def _miss(
    theta: Floats, row: Floats, ridge: Floats, weight: float, notes: Floats, width: int
) -> None:
    # The row holds y[i] X[i].
    notes[0] = -weight / (1 + math.exp(dot(row, theta, width)))
    notes[1] = weight * ridge[0]


class Logistic(Problem):
    """F(θ, i) = log(1 + exp(−y[i] X[i]ᵀθ)) + ½ ridge ‖θ‖².

    ``X`` has shape (n, d), and ``y`` holds n labels, each −1 or +1.

    Examples
    --------
    With no ridge and one constant feature, θ* is the log odds, here log 3:

    >>> import markovsgd as ms
    >>> ms.Logistic([1, 1, 1, 1], [1, 1, 1, -1], ridge=0).minimizer.round(4).tolist()
    [1.0986]
    """

    _prepare, _gradient = staticmethod(_miss), staticmethod(row_and_ridge)

    def __init__(self, X: ArrayLike, y: ArrayLike, ridge: float = 1.0):
        self.X = frozen(data_matrix(X, "X"))
        self.size, self.dimension = self.X.shape
        self.y = frozen(responses(y, len(self.X)))
        if others := np.setdiff1d(self.y, [-1, 1]).tolist():
            raise ValueError(
                f"y must hold only −1 and +1, not {some(others)}. For labels 0 and 1, pass 2y − 1."
            )
        self.ridge = ridge_strength(ridge)
        self._signed = self.y[:, None] * self.X

    def loss(self, theta: ArrayLike) -> float:
        """f(θ), the mean of F."""
        point = self._point(theta)
        return float(np.logaddexp(0, -self._signed @ point).mean() + self.ridge * point @ point / 2)

    def gradients(self, theta: ArrayLike) -> Floats:
        point = self._point(theta)
        return self.ridge * point - self._signed * expit(-self._signed @ point)[:, None]

    @cached_property
    def minimizer(self) -> Floats:
        # Newton's method. It must stop on the step, not on the gradient: on separable data the
        # gradient also vanishes, as θ runs off to infinity.
        theta = np.zeros(self.dimension)
        for _ in range(200):
            hessian = self.hessian(theta)
            if not is_positive_definite(hessian):
                break
            step = np.linalg.solve(hessian, self.gradients(theta).mean(axis=0))
            if np.abs(self.X @ step).max() < 1e-7:
                return frozen(theta - step)
            ceiling = self.loss(theta) * (1 + 1e-13)
            while self.loss(theta - step) > ceiling:
                step /= 2
            theta = theta - step
        raise ValueError(
            "The problem has no unique minimiser: the classes are separable, or the features are "
            "collinear. Use a larger ridge."
        )

    def _bends(self, theta: Floats) -> Floats:
        margins = self.X @ theta
        return expit(margins) * expit(-margins)

    def _hessians_at(self, theta: Floats) -> Floats:
        outer = np.einsum("i,ij,ik->ijk", self._bends(theta), self.X, self.X)
        return outer + self.ridge * np.eye(self.dimension)

    def _mean_hessian(self, theta: Floats, weights: Floats | None) -> Floats:
        shares = 1 / len(self.X) if weights is None else weights / weights.sum()
        fit = (self.X.T * (shares * self._bends(theta))) @ self.X
        return fit + self.ridge * np.eye(self.dimension)

    def _table(self) -> Floats:
        return padded(self._signed)

    def _shared(self) -> Floats:
        return np.array([self.ridge])
