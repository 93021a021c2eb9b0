"""The line of copies behind a sample of the copy stream.

With probability p a sample copies the one D steps earlier, where P(D ≥ l) = l^−ν. Let u_k be the
probability that the line of copies from time t passes through t − k, so that u_0 = 1. Then

    P(the line reaches back at least k steps) = (1 − p) Σ_{j ≥ k} u_j,
    P(the lines from t and t + k meet)        = Σ_j u_j u_{j+k} / Σ_j u_j².

The second holds because two independent lines cross Σ_j u_j u_{j+k} times on average, and
Σ_j u_j² times from their first meeting on.

These sums converge too slowly to be cut off. But l^−ν = ∫ exp(−lx) x^(ν−1) dx / Γ(ν), and the
trapezoidal rule in log x, which is accurate to rounding here, makes D a mixture of geometric
lags. The generating function of u is then rational, and its poles sum every series.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from ._decay import Decay

_SLOWEST = 1e-32  # far below one over the longest lag that a run can reach
_NEGLIGIBLE = 2.0**-53  # the least number that the generator draws


def reach_and_meeting(nu: float, p: float) -> tuple[Decay, Decay]:
    """The two probabilities above, as functions of k ≥ 1."""
    if p < _NEGLIGIBLE:
        never = Decay(np.zeros(1), np.ones(1))
        return never, never
    u = _renewal_sequence(nu, p)
    ratios, losses = np.exp(-u.rates), -np.expm1(-u.rates)
    reach = (1 - p) * u.weights / losses
    overlap = (1 / -np.expm1(-np.add.outer(u.rates, u.rates))) @ u.weights
    meeting = u.weights * (1 + ratios * overlap) / (1 + u.weights @ overlap)
    return Decay(reach, u.rates), Decay(meeting, u.rates)


def _power_law(nu: float) -> Decay:
    """l^−ν, with the rates in increasing order."""
    spacing = 0.2 / np.sqrt(max(1.0, nu / 4))
    slowest = max(_SLOWEST, 1e-200 ** (1 / nu))  # keeps x^ν from underflowing
    rates = np.exp(np.arange(np.log(slowest), np.log(45 + 3 * nu), spacing))
    weights = spacing * np.exp(nu * np.log(rates) - rates - gammaln(nu))
    weights[0] /= -np.expm1(-nu * spacing)  # the slowest term stands for all slower ones
    return Decay(weights, rates)


def _renewal_sequence(nu: float, p: float) -> Decay:
    """u_k, whose ratios λ solve Σ_j mass_j / (λ − q_j) = 1 for the ratios q_j of the power law."""
    tail = _power_law(nu)
    x = tail.rates
    ratios, losses = np.exp(-x), -np.expm1(-x)
    mass = p * tail.weights * losses
    # q_i − q_j, free of cancellation at both ends of the range.
    apart = np.subtract.outer(x, x)
    gaps = np.sign(apart) * np.maximum.outer(ratios, ratios) * np.expm1(-np.abs(apart))

    def excess(distances: NDArray[np.float64]) -> NDArray[np.float64]:
        return (1 / distances) @ mass - 1

    # One root lies between each q_i and the next larger, or 1. It can hug either end to within
    # 1e-200, so bisect the logarithm of its distance from the nearer one.
    index = np.arange(x.size)
    width = np.append(losses[0], np.diag(gaps, 1))
    upper = (excess(gaps + width[:, None] / 2) > 0) & (index > 0)
    nearest, side = index - upper, np.where(upper, -1.0, 1.0)
    low, high = np.full(x.size, 1e-300), width
    for _ in range(64):
        offset = np.sqrt(low) * np.sqrt(high)
        further = side * excess(gaps[nearest] + (side * offset)[:, None]) > 0
        low, high = np.where(further, offset, low), np.where(further, high, offset)

    distances = gaps[nearest] + (side * offset)[:, None]
    residues = 1 / (mass / distances / distances).sum(axis=1)
    return Decay(residues, x[nearest] - np.log1p(side * offset / ratios[nearest]))
