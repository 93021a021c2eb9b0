"""The theory of the built-in streams: above all, the error of SGD on F = (θ − x)ᵀA(θ − x).

Along an eigenvector of A with eigenvalue a, the error follows e_t = (1 − β_t) e_{t−1} + β_t Y_t,
where β_t = 2aγ_t and Y_t is the centred mean of batch t. The autocovariance of Y is a sum of
geometric terms, and each term adds its own share to the variance. With S_t = e_1 + … + e_t, the
share obeys a linear recursion in

    (1, Cov(e_t, Y_{t+1}), Var e_t, Cov(S_t, Y_{t+1}), Cov(S_t, e_t), Var S_t).

A constant step repeats one matrix, so t updates cost O(log t) by squaring.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import hyp1f1

from ..checks import Floats
from ..compiled.jit import kernel
from ..problems.steps import PowerStep, Step, step_sizes
from ..streams.uniform_stream import VARIANCE, UniformStream
from ._recursions import Descent
from .base import Theory, theory_of

_ONE, _AHEAD, _VARIANCE, _SUM_AHEAD, _CROSS, _SUM_VARIANCE = range(6)
_STEPS_AT_ONCE = 2**16


class _Noise(NamedTuple):
    """Var Y = variance, and Cov(Y_t, Y_{t+m}) = Σ covariance (1 − loss)^(m−1) for m ≥ 1."""

    variance: float
    covariance: Floats
    loss: Floats


@theory_of.register(UniformStream)
class StreamTheory(Theory[UniformStream]):
    def phi(self, lags: np.ndarray) -> Floats:
        return self.source.mixing_coefficients(lags)

    def mse(self, descent: Descent) -> Floats:
        if descent.start is not None:
            raise ValueError("A stream's exact error needs its stationary start; leave start out.")
        problem, step, times = descent.problem, descent.step, descent.times
        averaged, batch, period = descent.settings
        curvatures, axes = np.linalg.eigh(problem.hessian(problem.minimizer))
        offsets = axes.T @ (descent.theta0 - problem.minimizer)
        noise = _batch_noise(self.source, batch, period, int(times.max(initial=1)))

        constant = isinstance(step, PowerStep) and step.alpha == 0
        moments = _constant_step if constant else _varying_step
        error = np.zeros(len(times))
        for curvature in np.unique(curvatures):
            along = offsets[curvatures == curvature]
            with np.errstate(over="ignore", invalid="ignore"):
                left, variance = moments(curvature, step, times, noise, averaged)
                error += left**2 * (along @ along) + len(along) * variance
        if not np.isfinite(error).all():
            raise ValueError(
                f"The error overflows by update {times[~np.isfinite(error)][0]:,}: SGD "
                f"diverges. Keep the step below {2 / curvatures.max():g}."
            )
        return error


def _batch_noise(stream: UniformStream, batch: int, period: int, updates: int) -> _Noise:
    """The mean of ``batch`` samples that lie ``period`` apart, over so many updates."""
    decay = stream.correlation
    weights = VARIANCE * decay.weights * np.exp(-decay.rates * (period - 1))
    weights, rates = weights[weights > 0], decay.rates[weights > 0] * period
    rates = np.maximum(rates, 1e-100)  # as good as 0, and safe to divide by
    size = float(batch)
    single, whole = -np.expm1(-rates), -np.expm1(-rates * size)
    # Σ_{k<B} (B − k) exp(−rate (k − 1)), the pairs within one batch.
    pairs = (_curved_part(rates * size) - size * _curved_part(rates)) / single**2
    variance = (VARIANCE + 2 * weights @ pairs / size) / size
    covariance = weights * (whole / single / size) ** 2
    felt = covariance * updates > 1e-18 * variance  # the other terms are lost in rounding
    # The last term carries the variance alone.
    return _Noise(variance, np.append(covariance[felt], 0.0), np.append(whole[felt], 1.0))


def _curved_part(x: Floats) -> Floats:
    """exp(−x) − 1 + x, without cancellation near 0."""
    return np.where(x < 0.5, x**2 / 2 * hyp1f1(1, 3, -np.minimum(x, 0.5)), np.expm1(-x) + x)


def _constant_step(
    curvature: float, step: Step, times: NDArray[Any], noise: _Noise, averaged: bool
) -> tuple[Floats, Floats]:
    """The fraction of the first error that is left, and the variance, at increasing times."""
    beta = curvature * step_sizes(step, [1])[0]
    g = 1 - beta
    # Each matrix is kept less the identity, since 1 − β would lose the digits of a small β.
    change = np.zeros((6, 6, len(noise.loss)))
    change[_AHEAD, _ONE] = beta * noise.covariance
    change[_AHEAD, _AHEAD] = -beta - g * noise.loss
    change[_VARIANCE, _ONE, -1] = beta**2 * noise.variance
    change[_VARIANCE, _AHEAD] = 2 * g * beta
    change[_VARIANCE, _VARIANCE] = -beta * (1 + g)
    if averaged:
        for row, source in (_SUM_AHEAD, _AHEAD), (_CROSS, _VARIANCE), (_SUM_VARIANCE, _VARIANCE):
            change[row] = change[source]
            change[row, source] += 1
        change[_SUM_AHEAD, _SUM_AHEAD] = -noise.loss
        change[_CROSS, _SUM_AHEAD], change[_CROSS, _CROSS] = beta, -beta
        change[_SUM_VARIANCE, _SUM_AHEAD], change[_SUM_VARIANCE, _CROSS] = 2 * beta, 2 * g
        variance = _last_entry(change, times) / times.astype(float) ** 2
        geometric_sum = np.array([[[-beta], [0]], [[1], [0]]])
        return g * _last_entry(geometric_sum, times) / times, variance
    variance = _last_entry(change[:3, :3].copy(), times)
    return np.exp(times * np.log1p(-beta)) if beta < 1 else g**times, variance


@kernel
def _last_entry(change: Floats, times: NDArray[np.int64]) -> Floats:
    """The bottom left entry of (I + change)^t, summed over the last axis.

    ``change[:, :, term]`` is lower triangular, and the times increase.
    """
    size, _, terms = change.shape
    powers = [change]
    while len(times) and times[-1] >> len(powers):
        powers.append(_apply(powers[-1], powers[-1], 2.0))
    state = np.zeros((size, 1, terms))
    state[0] = 1.0
    entries, now = np.empty(len(times)), 0
    for index, time in enumerate(times):
        for bit, power in enumerate(powers):
            if (time - now) >> bit & 1:
                state = _apply(power, state, 1.0)
        entries[index], now = state[-1].sum(), time
    return entries


@kernel
def _apply(change: Floats, matrix: Floats, diagonal: float) -> Floats:
    """(diagonal × I + change) @ matrix, for lower triangular factors."""
    product = diagonal * matrix
    for i in range(len(change)):
        for k in range(i + 1):
            for j in range(min(k + 1, matrix.shape[1])):
                for term in range(change.shape[2]):
                    product[i, j, term] += change[i, k, term] * matrix[k, j, term]
    return product


def _varying_step(
    curvature: float, step: Step, times: NDArray[Any], noise: _Noise, averaged: bool
) -> tuple[Floats, Floats]:
    """As ``_constant_step``, one update at a time."""
    ahead, totals = np.zeros((2, len(noise.loss))), np.array([1.0, 0, 0, 0, 0])
    found = np.zeros((2, len(times)))
    found[0] = 1.0
    last = int(times.max(initial=0))
    for done in range(0, last, _STEPS_AT_ONCE):
        updates = np.arange(done + 1, min(done + _STEPS_AT_ONCE, last) + 1)
        betas = curvature * step_sizes(step, updates)
        path = _advance(betas, noise.variance, noise.covariance, noise.loss, ahead, totals)
        inside = (times > done) & (times <= updates[-1])
        left, variance, summed, _, sum_variance = path[times[inside] - done - 1].T
        t = times[inside].astype(float)
        found[:, inside] = (summed / t, sum_variance / t**2) if averaged else (left, variance)
    return found[0], found[1]


@kernel
def _advance(
    betas: Floats, own: float, covariance: Floats, loss: Floats, ahead: Floats, totals: Floats
) -> Floats:
    """Rows of (E e_t / e_0, Var e_t, E S_t / e_0, Cov(S_t, e_t), Var S_t), carried in totals."""
    path = np.empty((len(betas), 5))
    left, variance, summed, cross, sum_variance = totals
    for t, beta in enumerate(betas):
        g = 1 - beta
        with_error = with_sum = 0.0
        for term in range(len(loss)):
            with_error += ahead[0, term]
            with_sum += ahead[1, term]
            ahead[0, term] = g * (1 - loss[term]) * ahead[0, term] + beta * covariance[term]
            ahead[1, term] = (1 - loss[term]) * ahead[1, term] + ahead[0, term]
        left *= g
        summed += left
        variance = g * g * variance + 2 * g * beta * with_error + beta * beta * own
        earlier = g * cross + beta * with_sum
        cross = earlier + variance
        sum_variance += 2 * earlier + variance
        path[t] = left, variance, summed, cross, sum_variance
    totals[:] = path[-1]
    return path
