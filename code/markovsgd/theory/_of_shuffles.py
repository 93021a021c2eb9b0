"""The theory of shuffles: whole epochs leave no variance, and the error has exact recursions.

When all nodes share one curvature, each eigendirection has e_t = E e_t + Σ_p w_p c(node at place p
of an epoch), with weights w that do not depend on the order. Under a uniform permutation such a
sum has variance Σ_p (w_p − w̄)² Σ_i c_i²/(n − 1). A single shuffle adds each epoch's weights to the
same n places. Reshuffling makes the epochs independent, so their variances add instead.
"""

import math
from collections.abc import Callable
from itertools import combinations, permutations

import numpy as np
from scipy import sparse

from ..checks import Floats
from ..compiled.jit import inlined, kernel
from ..linalg.centring import second_moment
from ..samplers.shuffles import Shuffle
from ._moments import States, on_chain
from ._recursions import Block, Descent, Recursion, Settings
from .base import Theory, require_coprime, theory_of

_MOST_RESHUFFLED, _MOST_SHUFFLED_ONCE = 12, 9


@theory_of.register(Shuffle)
class ShuffleTheory(Theory[Shuffle]):
    def covariance(self, c: Floats, period: int) -> Floats:
        n, d = c.shape
        if not self.source.reshuffled:
            require_coprime(self.source, n, period)
            return np.zeros((d, d))
        # Each epoch keeps k or k + 1 of its n draws, a sample without replacement.
        k, rest = divmod(n, period)
        spread = (period - rest) * k * (n - k) + rest * (k + 1) * (n - k - 1)
        return spread / (n * max(n - 1, 1)) * second_moment(c, self.source.stationary)

    def mse(self, descent: Descent) -> Floats:
        self.source.refuse_start(descent.start)
        settings = descent.settings
        return descent.total([self._recursion(block, settings) for block in descent.blocks()])

    def _recursion(self, block: Block, settings: Settings) -> Recursion:
        shuffle, (n, k, _) = self.source, block.terms.shape
        if shuffle.order is not None:
            return _on_orders(shuffle.order, block, settings)
        if k == 1 and np.ptp(block.terms[:, 0, 1]) == 0:
            return _on_shared_curvature(block, settings, reshuffled=shuffle.reshuffled)
        if n > (most := _MOST_RESHUFFLED if shuffle.reshuffled else _MOST_SHUFFLED_ONCE):
            raise ValueError(
                f"The curvature differs between the data, so the exact error of {shuffle.name} "
                f"must list their orders, which is too costly beyond {most} data; here there are "
                f"{n:,}. Use simulate, or single_shuffle with a fixed order=."
            )
        if shuffle.reshuffled:
            return on_chain(_reshuffling_states(n), block, settings)
        return _on_orders(None, block, settings)


def _reshuffling_states(n: int) -> States:
    """Random reshuffling as a chain on (the nodes drawn in this epoch, the latest of them)."""
    subsets = [frozenset(drawn) for k in range(n) for drawn in combinations(range(n), k + 1)]
    index = {state: k for k, state in enumerate((s, node) for s in subsets for node in s)}
    moves = []
    for (drawn, _), source in index.items():
        kept = drawn if len(drawn) < n else frozenset()
        for node in set(range(n)) - kept:
            moves.append((1 / (n - len(kept)), index[kept | {node}, node], source))
    chances, targets, sources = zip(*moves, strict=True)
    return States(
        sparse.csr_array((chances, (targets, sources))),
        np.array([node for _, node in index]),
        np.array([(len(drawn) == 1) / n for drawn, _ in index]),
    )


def _on_shared_curvature(block: Block, settings: Settings, *, reshuffled: bool) -> Recursion:
    """``block`` is one eigendirection, with the same curvature at every node."""
    noise, curvature = block.terms[:, 0, 0], block.terms[0, 0, 1]
    n = len(noise)
    problem = (curvature, noise.mean(), noise.var() * n / max(n - 1, 1), reshuffled)

    def begin() -> Callable:
        state = (np.zeros((3, n)), np.zeros((2, n)), np.array([block.start[0], 0, 0, 0, 0]))
        return lambda *updates: _weigh(*state, *problem, *updates, *settings)

    return Recursion(15.0 * settings.batch * settings.period, 5 * n, begin)


def _on_orders(order: np.ndarray | None, block: Block, settings: Settings) -> Recursion:
    """Follow one fixed order, or every permutation when ``order`` is None."""
    n, k, _ = block.terms.shape
    count = 1 if order is not None else math.factorial(min(n, 20))

    def begin() -> Callable:
        orders = np.array(list(permutations(range(n))) if order is None else [order], np.intp)
        errors, sums = np.tile(block.start, (count, 1)), np.zeros((count, k))
        terms = np.ascontiguousarray(block.terms)
        return lambda steps, _, done: _follow(orders, terms, errors, sums, steps, done, *settings)

    return Recursion(count * settings.batch * (k + 3.0) ** 2, count * (3.0 * n + 2 * k), begin)


@kernel
def _follow(
    orders: np.ndarray,
    terms: Floats,
    errors: Floats,
    sums: Floats,
    steps: Floats,
    done: int,
    averaged: bool,
    batch: int,
    period: int,
) -> Floats:
    n, k = orders.shape[1], errors.shape[1]
    found, gradient = np.zeros(len(steps)), np.zeros(k)
    for run in range(len(orders)):
        place = done * batch % n * (period % n) % n
        for t in range(len(steps)):
            for _ in range(batch):
                node, place = orders[run, place], (place + period) % n
                for a in range(k):
                    gradient[a] += terms[node, a, 0]
                    for b in range(k):
                        gradient[a] += terms[node, a, 1 + b] * errors[run, b]
            for a in range(k):
                errors[run, a] -= steps[t] / batch * gradient[a]
                sums[run, a] += errors[run, a]
                gradient[a] = 0
                found[t] += (sums[run, a] if averaged else errors[run, a]) ** 2
    return found / len(orders)


@kernel
def _weigh(
    moves: Floats,
    weights: Floats,
    totals: Floats,
    curvature: float,
    drift: float,
    variance: float,
    reshuffled: bool,
    steps: Floats,
    wanted: np.ndarray,
    done: int,
    averaged: bool,
    batch: int,
    period: int,
) -> Floats:
    """Note what each draw does, and settle the notes at an epoch's end or a wanted update.

    The draw at place p does e ← moves[0, p] e + moves[1, p] c, then sum += moves[2, p] e.
    ``weights`` holds those of e and of its running sum. ``totals`` holds their two means, then the
    (e, e), (e, sum) and (sum, sum) scatter of the weights of finished epochs.
    """
    n, found = moves.shape[1], np.zeros(len(steps))
    draws = batch * period
    first = place = done * draws % n
    for t in range(len(steps)):
        shrink = 1 - steps[t] * curvature
        totals[0] = shrink * totals[0] - steps[t] * drift
        totals[1] += totals[0]
        for draw in range(draws):
            moves[0, place] = shrink if draw == 0 else 1.0
            moves[1, place] = -steps[t] / batch if period == 1 or draw % period == 0 else 0.0
            moves[2, place] = draw == draws - 1
            place += 1
            if place == n:
                _settle(moves, first, place, weights, totals)
                first = place = 0
                if reshuffled:
                    totals[2] += _scatter(weights, 0, 0)
                    totals[3] += _scatter(weights, 0, 1)
                    totals[4] += _scatter(weights, 1, 1)
                    weights[:] = 0
        if wanted[t] or t == len(steps) - 1:
            _settle(moves, first, place, weights, totals)
            first, row = place, int(averaged)
            scatter = totals[2 + 2 * row] + _scatter(weights, row, row)
            found[t] = totals[row] ** 2 + variance * scatter
    return found


@inlined
def _settle(moves: Floats, first: int, last: int, weights: Floats, totals: Floats) -> None:
    # Going backwards, a unit of e leaves `kept` in e and adds `summed` to the sum.
    kept, summed = 1.0, 0.0
    for place in range(last - 1, first - 1, -1):
        summed += moves[2, place]
        shrink, weight = moves[0, place], moves[1, place]
        moves[0, place], moves[1, place] = weight * kept, weight * summed
        kept, summed = kept * shrink, summed * shrink
    for place in range(weights.shape[1]):
        weights[1, place] += summed * weights[0, place]
        weights[0, place] *= kept
    for place in range(first, last):
        weights[0, place] += moves[0, place]
        weights[1, place] += moves[1, place]
    totals[4] += summed * (2 * totals[3] + summed * totals[2])
    totals[3] = kept * (totals[3] + summed * totals[2])
    totals[2] *= kept * kept


@inlined
def _scatter(weights: Floats, a: int, b: int) -> float:
    n = weights.shape[1]
    mean_a = mean_b = total = 0.0
    for place in range(n):
        mean_a += weights[a, place]
        mean_b += weights[b, place]
    for place in range(n):
        total += (weights[a, place] - mean_a / n) * (weights[b, place] - mean_b / n)
    return total
