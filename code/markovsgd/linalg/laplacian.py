"""Linear systems in a large symmetric Laplacian, in nearly linear time on any graph.

Eliminating a node joins all its neighbours. Keeping a random tree in place of that clique, with the
same expected weights, gives a sparse approximate Cholesky factor (Kyng and Sachdeva, 2016; Gao,
Kyng and Spielman, 2023). It is exact on rings, and as a preconditioner it brings conjugate
gradients home in a few dozen iterations on expanders, grids and their mixtures alike. Weights are
only added, multiplied and divided, so weak couplings survive.
"""

import numpy as np
from numba import uint64
from numpy.typing import NDArray
from scipy import sparse

from ..checks import Floats
from ..compiled.jit import inlined, kernel
from ..compiled.packs import load, prefetch, store

Indices = NDArray[np.integer]

_TOLERANCE = 1e-13  # on the squared error in the energy norm, relative to the energy
_MOST_ITERATIONS = 500
_AHEAD = 16  # entries; on a large graph the waits for memory cost more than the arithmetic


class NotConverged(ValueError):
    """An iterative solve stopped short, so there is no result."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"the iterative solver for {what} did not converge, so there is no result. The chain "
            "is too large for a dense solve and too close to reducible or periodic for a sparse "
            "one: use a smaller chain, or treat its weakly joined parts one by one"
        )


class Laplacian:
    """diag(row sums) − weights, with the solution held at 0 on the node ``ground``.

    Vectors are the columns of (n, d) arrays.
    """

    def __init__(self, weights: sparse.csr_array, ground: int) -> None:
        self._weights = weights
        # Few neighbours first. Ties fall into random classes that keep the graph's own locality.
        shuffled = np.random.default_rng(0).integers(16, size=weights.shape[0])
        key = np.minimum(np.diff(weights.indptr), 4000) * 16 + shuffled
        key[ground] = 65535
        order = np.argsort(key.astype(np.uint16), kind="stable").astype(np.uint32)
        *factor, pivots = _factorise(*_arrays(weights), order)
        pivots[-1] = np.inf
        self._factor = (order, *factor, 1 / np.sqrt(pivots))

    def whiten(self, vectors: Floats) -> Floats:
        """Apply W, where WᵀW is close to the inverse."""
        result = np.array(vectors, order="C")
        _forward(*self._factor, result)
        return result

    def unwhiten(self, vectors: Floats) -> Floats:
        """Apply Wᵀ."""
        result = np.array(vectors, order="C")
        _backward(*self._factor, result)
        return result

    def solve(self, sources: Floats) -> tuple[Floats, Floats]:
        """The solution and its residual, by preconditioned conjugate gradients."""
        solution, direction, work = (np.zeros(sources.shape) for _ in range(3))
        residual = np.array(sources, order="C")
        energy, previous = np.zeros((2, sources.shape[1]))
        weights = _arrays(self._weights)

        def squared_error() -> Floats:
            work[:] = residual
            _forward(*self._factor, work)
            return _dots(work, work)

        for _ in range(_MOST_ITERATIONS):
            error = squared_error()
            if np.all(error <= _TOLERANCE * energy):
                # The updated residual can drift from the true one, which alone decides.
                _differences(*weights, solution, work)
                np.subtract(sources, work, out=residual)
                error, previous = squared_error(), np.zeros_like(error)
                if np.all(error <= 10 * _TOLERANCE * energy):
                    return solution, residual
            _backward(*self._factor, work)
            _scale_and_add(direction, _ratio(error, previous), work)
            _differences(*weights, direction, work)
            length = _ratio(error, _dots(direction, work))
            _add_scaled(solution, length, direction)
            _add_scaled(residual, -length, work)
            energy, previous = energy + length * error, error
        raise NotConverged("the Poisson equation")


def laplacian_times(rates: sparse.csr_array, vectors: Floats) -> Floats:
    """Σ_j rates[i, j] (x_i − x_j): taking differences first protects the small rates."""
    result = np.empty(vectors.shape)
    _differences(*_arrays(rates), np.ascontiguousarray(vectors), result)
    return result


def _arrays(matrix: sparse.csr_array) -> tuple[Indices, Indices, Floats]:
    # One signature for the kernels; unsigned indices spare them the test for negative ones.
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.int64, copy=False), indices, matrix.data


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)


@kernel
def _dots(x: Floats, y: Floats) -> Floats:
    totals = np.zeros(x.shape[1])
    for i in range(x.shape[0]):
        for c in range(x.shape[1]):
            totals[c] += x[i, c] * y[i, c]
    return totals


@kernel
def _add_scaled(x: Floats, factors: Floats, y: Floats) -> None:
    for i in range(x.shape[0]):
        for c in range(x.shape[1]):
            x[i, c] += factors[c] * y[i, c]


@kernel
def _scale_and_add(x: Floats, factors: Floats, y: Floats) -> None:
    for i in range(x.shape[0]):
        for c in range(x.shape[1]):
            x[i, c] = factors[c] * x[i, c] + y[i, c]


@inlined
def _fetch_row(x: Floats, heads: Indices, entry: int) -> None:
    if 0 <= entry < len(heads):
        prefetch(x, heads[entry] * x.shape[1])
        prefetch(x, (heads[entry] + 1) * x.shape[1] - 1)


@kernel
def _differences(starts: Indices, heads: Indices, rates: Floats, x: Floats, result: Floats) -> None:
    width = x.shape[1]
    for i in range(x.shape[0]):
        for c in range(width):
            result[i, c] = 0
        for entry in range(starts[i], starts[i + 1]):
            _fetch_row(x, heads, entry + _AHEAD)
            j, rate = heads[entry], rates[entry]
            for c in range(0, width - 3, 4):
                difference = load(x, i * width + c) - load(x, j * width + c)
                store(result, i * width + c, load(result, i * width + c) + rate * difference)
            for c in range(uint64(width & ~3), uint64(width)):
                result[i, c] += rate * (x[i, c] - x[j, c])


@inlined
def _add_row(x: Floats, to: int, share: float, source: int) -> None:
    width = x.shape[1]
    for c in range(0, width - 3, 4):
        store(x, to * width + c, load(x, to * width + c) + share * load(x, source * width + c))
    for c in range(uint64(width & ~3), uint64(width)):
        x[to, c] += share * x[source, c]


@kernel
def _forward(
    order: Indices, starts: Indices, heads: Indices, shares: Floats, scale: Floats, x: Floats
) -> None:
    for k in range(len(order)):
        _fetch_row(x, order, k + _AHEAD // 2)
        i, factor = order[k], scale[k]
        for entry in range(starts[k], starts[k + 1]):
            _fetch_row(x, heads, entry + _AHEAD)
            _add_row(x, heads[entry], shares[entry], i)
        for c in range(x.shape[1]):
            x[i, c] *= factor


@kernel
def _backward(
    order: Indices, starts: Indices, heads: Indices, shares: Floats, scale: Floats, x: Floats
) -> None:
    for k in range(len(order) - 1, -1, -1):
        _fetch_row(x, order, k - _AHEAD // 2)
        i, factor = order[k], scale[k]
        for c in range(x.shape[1]):
            x[i, c] *= factor
        for entry in range(starts[k + 1] - 1, starts[k] - 1, -1):
            _fetch_row(x, heads, entry - _AHEAD)
            _add_row(x, i, shares[entry], heads[entry])


@kernel
def _factorise(
    indptr: Indices, indices: Indices, data: Floats, order: Indices
) -> tuple[Indices, Indices, Floats, Floats]:
    """For each node in order, its later neighbours and their shares of its weight; the pivots."""
    n = len(order)
    rank = np.empty(n, np.int32)
    for k in range(n):
        rank[order[k]] = k
    # An edge waits in a linked list at its earlier end. A tree reuses the slots of its star.
    first = np.full(n, -1, np.int32)
    links = np.empty((len(data), 2), np.int32)
    weight = np.empty(len(data))
    edges = 0
    for i in range(n):
        for entry in range(indptr[i], indptr[i + 1]):
            if rank[i] < rank[indices[entry]]:
                links[edges, 0], links[edges, 1] = rank[indices[entry]], first[rank[i]]
                weight[edges], first[rank[i]] = data[entry], edges
                edges += 1

    starts, pivots = np.zeros(n + 1, np.int64), np.zeros(n)
    heads, shares = np.empty(4 * edges + n, np.uint32), np.empty(4 * edges + n)
    star, slots = np.empty(n, np.int32), np.empty(n, np.int32)
    merged, heavier = np.zeros(n), np.zeros(n + 1)
    scouts, turn = np.full(_AHEAD, -1, np.int32), 0
    random = 1
    for k in range(n):
        degree, edge = 0, first[k]
        scouts[k % _AHEAD] = first[min(k + _AHEAD, n - 1)]
        while edge >= 0:
            # Scouts walk the lists of the next nodes, only to bring them into the cache.
            turn = (turn + 1) % _AHEAD
            ahead = scouts[turn]
            if ahead >= 0:
                scouts[turn] = links[ahead, 1]
                prefetch(links, 2 * scouts[turn])
                prefetch(weight, scouts[turn])
                prefetch(merged, links[ahead, 0])
            j = links[edge, 0]
            if merged[j] == 0:
                star[degree], slots[degree] = j, edge
                degree += 1
            merged[j] += weight[edge]
            edge = links[edge, 1]
        _sort_by(star, degree, merged)
        heavier[degree] = 0
        for a in range(degree - 1, -1, -1):
            heavier[a] = heavier[a + 1] + merged[star[a]]
        pivots[k], starts[k + 1] = heavier[0], starts[k] + degree
        if starts[k + 1] > len(heads):
            heads, shares = np.concatenate((heads, heads)), np.concatenate((shares, shares))
        for a in range(degree):
            share = merged[star[a]] / heavier[0]
            heads[starts[k] + a], shares[starts[k] + a], merged[star[a]] = order[star[a]], share, 0
            if a == degree - 1:
                break
            # Join this neighbour to one heavier neighbour, drawn in proportion to its weight.
            random = random * 48271 % 2147483647
            target, low, high = heavier[a + 1] * (random / 2147483647), a + 1, degree
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if heavier[middle] >= target else (low, middle)
            early, edge = min(star[a], star[low]), slots[a]
            links[edge, 0], links[edge, 1] = max(star[a], star[low]), first[early]
            weight[edge], first[early] = share * heavier[a + 1], edge
    return starts, heads, shares, pivots


@kernel
def _sort_by(items: Indices, count: int, keys: Floats) -> None:
    """Shell sort, which allocates nothing: most stars have a handful of nodes."""
    gap = count
    while gap > 1:
        gap = gap // 3 + 1 if gap > 8 else 1
        for a in range(gap, count):
            item, b = items[a], a
            while b >= gap and keys[items[b - gap]] > keys[item]:
                items[b] = items[b - gap]
                b -= gap
            items[b] = item
