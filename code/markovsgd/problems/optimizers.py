"""Rules that turn a gradient into the next iterate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..checks import Floats, real_number
from ..compiled.jit import inlined
from ..compiled.packs import Pack, load, sqrt, store
from ..internal import internal

Numbers = tuple[float, float, float, float]
Rule = tuple[Callable[..., None], Callable[..., Pack]]


@inlined
def _stay(theta: Floats, memory: Floats, numbers: Numbers, width: int) -> None:
    pass


@inlined
def _descend(theta: Pack, g: Pack, memory: Floats, numbers: Numbers, k: int, width: int) -> Pack:
    return theta - numbers[0] * g


class Optimizer:
    """Plain SGD, θ_t = θ_{t−1} − γ_t g_t: the default, and the base of ``Nesterov`` and ``Adam``.

    Examples
    --------
    >>> import markovsgd as ms
    >>> isinstance(ms.Adam(), ms.Optimizer)
    True
    """

    @internal
    def kernels(self) -> Rule:
        """Two compiled functions for the descent loop.

        The first may move θ before the gradient is taken there. The second takes the packs of θ
        and of the gradient at coordinate k, and returns that of the new θ.
        """
        return _stay, _descend

    @internal
    def memory(self, theta0: Floats) -> list[Floats]:
        """The first values of the vectors that the rule keeps for each run."""
        return []

    @internal
    def numbers(self, t: Floats, steps: Floats) -> list[Floats | float]:
        """Up to four numbers for each update t, which are computed once for all runs."""
        return [steps]


def _require_fraction(value: float, name: str) -> None:
    if not 0 <= real_number(value, name) < 1:
        raise ValueError(f"{name} must be at least 0 and less than 1, not {value}.")


@inlined
def _coast(theta: Floats, previous: Floats, numbers: Numbers, width: int) -> None:
    momentum = numbers[1]
    for k in range(0, width, 4):
        current = load(theta, k)
        store(theta, k, current + momentum * (current - load(previous, k)))
        store(previous, k, current)


@dataclass(frozen=True)
class Nesterov(Optimizer):
    """Nesterov's momentum: θ_{t+1} = u_t − γ_{t+1} g(u_t), with u_t = θ_t + β (θ_t − θ_{t−1}).

    Here u_0 = θ_0. This is (63) of Hu, Doshi and Eun (2022).

    Attributes
    ----------
    momentum
        β, at least 0 and below 1.

    Examples
    --------
    >>> import markovsgd as ms
    >>> problem, step = ms.Quadratic(1.0, [8.0]), ms.PowerStep(0.5, 0)
    >>> ms.simulate(problem, ms.iid(1), step, 2, runs=1, optimizer=ms.Nesterov(0.5)).final.tolist()
    [[7.0]]
    """

    momentum: float = 0.5

    def __post_init__(self) -> None:
        _require_fraction(self.momentum, "momentum")

    def kernels(self) -> Rule:
        return _coast, _descend

    def memory(self, theta0: Floats) -> list[Floats]:
        return [theta0]

    def numbers(self, t: Floats, steps: Floats) -> list[Floats | float]:
        return [steps, self.momentum]


@inlined
def _adapt(theta: Pack, g: Pack, moments: Floats, numbers: Numbers, k: int, width: int) -> Pack:
    step, epsilon, beta1, beta2 = numbers
    mean = beta1 * load(moments, k) + (1 - beta1) * g
    square = beta2 * load(moments, width + k) + (1 - beta2) * (g * g)
    store(moments, k, mean)
    store(moments, width + k, square)
    return theta - step * mean / (sqrt(square) + epsilon)


@dataclass(frozen=True)
class Adam(Optimizer):
    """Adam (Kingma and Ba, 2015): θ_t = θ_{t−1} − γ_t m̂_t / (√v̂_t + ε), by coordinate.

    From zero, m_t = β₁ m_{t−1} + (1 − β₁) g_t and v_t = β₂ v_{t−1} + (1 − β₂) g_t²; then
    m̂_t = m_t / (1 − β₁^t) and v̂_t = v_t / (1 − β₂^t).

    Attributes
    ----------
    beta1, beta2, epsilon
        β₁ and β₂, at least 0 and below 1; and ε > 0.

    Examples
    --------
    The first step has length γ_1, whatever the gradient's size:

    >>> import markovsgd as ms
    >>> problem, step = ms.Quadratic(1.0, [8.0]), ms.PowerStep(0.5, 0)
    >>> run = ms.simulate(problem, ms.iid(1), step, 1, runs=1, optimizer=ms.Adam())
    >>> run.final.round(6).tolist()
    [[0.5]]
    """

    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8

    def __post_init__(self) -> None:
        _require_fraction(self.beta1, "beta1")
        _require_fraction(self.beta2, "beta2")
        if real_number(self.epsilon, "epsilon") <= 0:
            raise ValueError(f"epsilon must be positive, not {self.epsilon}.")

    def kernels(self) -> Rule:
        return _stay, _adapt

    def memory(self, theta0: Floats) -> list[Floats]:
        return [np.zeros_like(theta0)] * 2

    def numbers(self, t: Floats, steps: Floats) -> list[Floats | float]:
        # Both corrections for the zero start are folded into the step and ε.
        root = np.sqrt(1 - self.beta2**t)
        return [steps * root / (1 - self.beta1**t), self.epsilon * root, self.beta1, self.beta2]
