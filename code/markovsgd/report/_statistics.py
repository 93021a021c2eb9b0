"""Two computations behind many figures: the band around a mean, and the line through it."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats, finite_array
from ..problems.steps import step_sizes

STRETCHES = 2000


def standard_error(samples: ArrayLike, axis: int = 0) -> Any:
    """The standard error s/√n of the mean of n independent samples along ``axis``.

    Examples
    --------
    >>> from markovsgd import report
    >>> float(report.standard_error([1, 3]))
    1.0
    """
    values = np.asarray(samples, dtype=float)
    if values.ndim == 0 or values.shape[axis] < 2:
        raise ValueError("a standard error needs at least two samples; make more runs")
    return values.std(axis=axis, ddof=1) / np.sqrt(values.shape[axis])


def linearised_mse(
    hessian: ArrayLike,
    noise_covariance: ArrayLike,
    step: Callable[[Any], Any],
    times: ArrayLike,
    *,
    start: ArrayLike = 0.0,
) -> Floats:
    """The mean squared error at ``times`` of SGD's linear model, for any smooth loss.

    The error's second moment C follows dC/dt = −γ_t (HC + CHᵀ) + γ_t² Σ. That describes SGD near
    its minimiser, once the steps are so small that the sampler forgets faster than SGD does.

    Parameters
    ----------
    hessian, noise_covariance : (d, d) arrays
        H and Σ, as ``predict`` gives them. H may be a preconditioner times the Hessian.
    start : (d,) array
        The error θ_0 − θ*.

    Examples
    --------
    >>> import markovsgd as ms
    >>> from markovsgd import report
    >>> report.linearised_mse(1.0, 2.0, ms.PowerStep(0.01, 0), [10_000]).round(6)
    array([0.01])
    """
    rates, basis = np.linalg.eig(np.atleast_2d(finite_array(hessian, "hessian")))
    wanted = finite_array(times, "times").astype(int)
    if rates.real.min() <= 0 or wanted.min() < 1:
        raise ValueError("the hessian's eigenvalues must be positive, and the times at least 1")
    inverse = np.linalg.inv(basis)
    noise = np.atleast_2d(finite_array(noise_covariance, "noise_covariance"))
    limit = inverse @ noise @ inverse.T / np.add.outer(rates, rates)
    error = inverse @ np.broadcast_to(start, len(rates))
    moment, lengths, found = np.outer(error, error), basis.T @ basis, {}
    # Within a stretch the step barely changes, so the equation has a closed solution.
    ends = np.union1d(wanted, np.geomspace(1, wanted.max(), STRETCHES).astype(int))
    for begin, end in pairwise([0, *ends]):
        (gamma,) = step_sizes(step, [(begin + end + 1) // 2])
        kept = np.exp(-rates * gamma * (end - begin))
        moment = gamma * limit + np.outer(kept, kept) * (moment - gamma * limit)
        found[end] = (lengths * moment).sum().real
    return np.array([found[t] for t in wanted.ravel()]).reshape(wanted.shape)
