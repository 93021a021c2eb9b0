"""The exact mean squared error of SGD on a quadratic, at any finite time."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats, vector, whole_number
from ..problems.base import Problem, check_pair
from ..problems.quadratic import AffineProblem, StreamQuadratic
from ..problems.steps import Step, step_sizes
from ..samplers.base import Sampler, Stream
from ..samplers.chain import Chain
from ..samplers.independent import Independent
from ..samplers.shuffles import RandomReshuffle, Shuffle, SingleShuffle
from ._arguments import whole_numbers
from ._moments import (
    Block,
    Recursion,
    Settings,
    on_chain,
    on_independent,
    reshuffling_states,
    states_of,
)
from ._shuffle_error import on_orders, on_shared_curvature
from ._stream_error import stream_mse

_MOST_OPERATIONS = 2e11  # a few minutes
_MOST_FLOATS = 2e8
_MOST_RESHUFFLED = 12
_OPERATIONS_AT_ONCE, _UPDATES_AT_ONCE = 2e8, 2**16  # between chances to stop on Ctrl-C


def exact_mse(
    problem: Problem,
    sampler: Sampler | Stream,
    step: Step,
    times: ArrayLike,
    *,
    averaged: bool = False,
    weighted: bool = True,
    theta0: ArrayLike | None = None,
    start: Any = None,
    batch: int = 1,
    period: int = 1,
) -> Any:
    """E‖θ_t − θ*‖² after t updates of plain SGD on a quadratic problem, with no sampling error.

    This is what ``simulate(...).mse`` estimates, and the options mean the same. θ* is always
    ``problem.minimizer``. With e = θ − θ*, the moments E[e_t; X_t = j] and E[e_t e_tᵀ; X_t = j]
    follow a linear recursion, so the cost grows with the last time and the size of the chain. A
    request that would take more than a few minutes is refused. Shuffles of more than a handful of
    data need one curvature for all, or a fixed order.

    Parameters
    ----------
    times
        Numbers of updates, at least 1, in any order.
    averaged
        Give the error of the mean of θ_1 … θ_t.

    Returns
    -------
    A float for one time, and otherwise an array of the shape of ``times``.

    Examples
    --------
    With the step 1/t the iterate is the running mean of b, whose variance is 1/t here:

    >>> import markovsgd as ms
    >>> problem = ms.Quadratic(1.0, [-1, 1])
    >>> ms.exact_mse(problem, ms.iid(2), ms.PowerStep(1, 1), [1, 10, 100]).round(12).tolist()
    [1.0, 0.1, 0.01]
    """
    check_pair(problem, sampler)
    if not isinstance(problem, AffineProblem):
        raise ValueError(
            f"Only a quadratic problem has an exact error at finite times, and "
            f"{type(problem).__name__} is not one. Use predict for the limit, or simulate."
        )
    wanted = whole_numbers(times, "times", least=1)
    batch, period = whole_number(batch, "batch"), whole_number(period, "period")
    first = vector(0.0 if theta0 is None else theta0, problem.dimension, "theta0")
    step_sizes(step, [1])
    if isinstance(sampler, Stream):
        if start is not None:
            raise ValueError("A stream's exact error needs its stationary start; leave start out.")
        error = stream_mse(
            cast(StreamQuadratic, problem),
            sampler,
            step,
            wanted,
            averaged=averaged,
            theta0=first,
            batch=batch,
            period=period,
        )
    else:
        blocks = _blocks(problem, sampler._weights(weighted), first)
        recursions = _recursions(sampler, blocks, start, Settings(bool(averaged), batch, period))
        distinct, positions = np.unique(wanted, return_inverse=True)
        error = _total(recursions, step, distinct)[positions].reshape(wanted.shape)
        if averaged:
            error = error / wanted.astype(float) ** 2
    return error if wanted.ndim else float(error)


def shared_curvature(problem: AffineProblem, weights: Floats) -> bool:
    """Whether the weighted curvature is the same at every node."""
    curvatures = problem._curvatures()
    scaled = weights if curvatures.ndim == 2 else weights[:, None, None] * curvatures
    return bool(np.ptp(scaled, axis=0).max() <= 1e-12 * abs(scaled).max())


def _blocks(problem: AffineProblem, weights: Floats, first: Floats) -> list[Block]:
    """Under one curvature the eigendirections are separate scalar problems, and far cheaper."""
    optimum, curvatures = problem.minimizer, problem._curvatures()
    gradients, offset = problem.gradients(optimum), first - optimum
    weights = weights[:, None, None]
    if curvatures.ndim == 3 and not shared_curvature(problem, np.ones(len(weights))):
        return [Block(weights * np.dstack([gradients, curvatures]), offset)]
    values, axes = np.linalg.eigh(problem.hessian(optimum))
    return [
        Block(weights * np.stack([g, np.full_like(g, value)], axis=1)[:, None], np.array([along]))
        for g, value, along in zip((gradients @ axes).T, values, offset @ axes, strict=True)
    ]


def _recursions(
    sampler: Sampler, blocks: list[Block], start: Any, settings: Settings
) -> list[Recursion]:
    if isinstance(sampler, Independent):
        sampler._start_law(start)
        return [on_independent(block, settings) for block in blocks]
    if isinstance(sampler, Chain):
        states = states_of(sampler, start)
        return [on_chain(states, block, settings) for block in blocks]
    if not isinstance(sampler, Shuffle):
        raise ValueError(
            f"{sampler.name} is not a finite Markov chain, so its error has no exact recursion. "
            "Use simulate."
        )
    sampler._refuse_start(start)
    if isinstance(sampler, SingleShuffle) and sampler._order is not None:
        return [on_orders(sampler._order, block, settings) for block in blocks]
    reshuffled = isinstance(sampler, RandomReshuffle)
    n, k, _ = blocks[0].terms.shape
    if k == 1 and np.ptp(blocks[0].terms[:, 0, 1]) == 0:
        return [on_shared_curvature(block, settings, reshuffled=reshuffled) for block in blocks]
    if n > (most := _MOST_RESHUFFLED if reshuffled else 9):
        raise ValueError(
            f"The curvature differs between the data, so the exact error of {sampler.name} must "
            f"list their orders, which is too costly beyond {most} data; here there are {n:,}. "
            "Use simulate, or single_shuffle with a fixed order=."
        )
    if reshuffled:
        return [on_chain(reshuffling_states(n), blocks[0], settings)]
    return [on_orders(None, blocks[0], settings)]


def _total(recursions: list[Recursion], step: Step, times: np.ndarray) -> Floats:
    """The sum of the recursions' results at increasing times."""
    last = int(times.max(initial=0))
    each = sum(recursion.operations for recursion in recursions)
    if recursions[0].floats > _MOST_FLOATS:
        raise ValueError(
            f"The exact error would need about {recursions[0].floats * 8e-9:.1f} GB, which is too "
            "costly. Use predict for the limit, or simulate."
        )
    if each * last > _MOST_OPERATIONS:
        raise ValueError(
            f"The exact error up to t = {last:,} is too costly ({each * last:.0e} operations). "
            f"Stop by t = {int(_MOST_OPERATIONS / each):,}, use predict for the limit, or simulate."
        )
    total = np.zeros(len(times))
    for recursion in recursions:
        advance = recursion.begin()
        stride = int(np.clip(_OPERATIONS_AT_ONCE / recursion.operations, 1, _UPDATES_AT_ONCE))
        for done in range(0, last, stride):
            updates = np.arange(done + 1, min(done + stride, last) + 1)
            inside = slice(*np.searchsorted(times, [done, updates[-1]], side="right"))
            wanted = np.zeros(len(updates), bool)
            wanted[times[inside] - done - 1] = True
            found = advance(step_sizes(step, updates), wanted, done)
            if not np.isfinite(found).all():
                raise ValueError(
                    f"The error overflows by update {updates[~np.isfinite(found)][0]:,}: SGD "
                    "diverges. Use a smaller step, or tame the first ones with PowerStep's offset=."
                )
            total[inside] += found[wanted]
    return np.maximum(total, 0)
