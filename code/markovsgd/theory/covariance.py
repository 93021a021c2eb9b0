"""The asymptotic covariance Σ = lim Cov(f(X_1) + … + f(X_t))/t of each kind of sampler.

Throughout, c is f less its stationary mean, one row a node, and D = diag(π). A new kind of sampler
brings its formula by registering with ``_formula``.
"""

import math
from functools import singledispatch
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..checks import Floats, node_values
from ..linalg.adjacency import row_of_entries, with_entries
from ..linalg.reduction import DENSE_STATES, flow_of
from ..samplers.base import Sampler, as_source
from ..samplers.chain import Chain
from ..samplers.independent import Independent
from ..samplers.non_backtracking import NonBacktracking
from ..samplers.self_repellent import SelfRepellent
from ..samplers.shuffles import RandomReshuffle, SingleShuffle
from ._poisson import poisson_form
from ._self_repellent import repelled
from .mixing import chain_period

_ROUNDING = 1e-14  # a variance this small beside that of one draw is a cancellation to 0


def asymptotic_covariance(sampler: Sampler, f: Any) -> Any:
    """The exact limit Σ of Cov(f(X_1) + … + f(X_t))/t. No importance weight is applied.

    For a chain, let c be f less its stationary mean, D = diag(π), and h a solution of the Poisson
    equation (I − P)h = c. Then Σ = cᵀDh + hᵀDc − cᵀDc, which is equation (8) of Hu, Doshi and Eun
    (2022). The chain may be periodic, non-reversible or nearly reducible, and it stays sparse.
    Shuffles give 0, and the self-repellent walk has a formula of its own.

    Parameters
    ----------
    f
        One value, or one row of d values, a node: an array in the order of ``sampler.labels``,
        or a mapping or pandas object keyed by label.

    Returns
    -------
    A float for f of shape (n,), and an array of shape (d, d) for f of shape (n, d).

    Examples
    --------
    >>> import markovsgd as ms
    >>> sticky = ms.Chain([[0.75, 0.25], [0.25, 0.75]])
    >>> ms.asymptotic_covariance(sticky, [1, -1])
    3.0
    >>> ms.asymptotic_covariance(ms.iid(["a", "b"]), {"b": -1, "a": 1})
    1.0
    """
    values = node_values(f, as_sampler(sampler).labels)
    sigma = long_run_covariance(sampler, values.reshape(len(values), -1))
    return float(sigma[0, 0]) if values.ndim == 1 else sigma


def as_sampler(source: Any) -> Sampler:
    if not isinstance(as_source(source), Sampler):
        raise ValueError(
            f"{source.name} is a continuous stream, and this needs a sampler on finitely many "
            "nodes. For a stream, use exact_mse, or estimate_covariance on a sample of it."
        )
    return source


def centred(values: Floats, law: Floats) -> Floats:
    # Subtracting a likely value first removes a large offset without rounding.
    shifted = values - values[law.argmax()]
    return shifted - law @ shifted


def second_moment(values: Floats, weights: Floats) -> Floats:
    return values.T @ (weights[:, None] * values)


def long_run_covariance(sampler: Sampler, values: Floats, period: int = 1) -> Floats:
    """Σ, shape (d, d), for values of shape (n, d), when one draw in every ``period`` is kept."""
    c = centred(values, sampler.stationary)
    # Powers of two scale without rounding, and keep the solvers far from overflow and underflow.
    scale = np.ldexp(1.0, np.frexp(abs(c).max(axis=0))[1])
    c /= scale
    sigma = _formula(sampler, c, period)
    vanishes = sigma.diagonal() <= _ROUNDING * (sampler.stationary @ c**2)
    sigma[vanishes], sigma[:, vanishes] = 0, 0
    with np.errstate(over="ignore"):
        sigma = sigma * scale * scale[:, None]
    if not np.isfinite(sigma).all():
        raise ValueError("The covariance is too large for floating point. Scale the values down.")
    return sigma / 2 + sigma.T / 2


@singledispatch
def _formula(sampler: Sampler, c: Floats, period: int) -> Floats:
    raise ValueError(
        f"{sampler.name} is not a finite Markov chain, so it has no exact covariance here. Write "
        "it as a Chain, or use estimate_covariance on the values along a sample of it."
    )


@_formula.register
def _independent(sampler: Independent, c: Floats, period: int) -> Floats:
    return second_moment(c, sampler.stationary)


@_formula.register
def _single_shuffle(sampler: SingleShuffle, c: Floats, period: int) -> Floats:
    _require_coprime(sampler, len(c), period)
    return np.zeros((c.shape[1], c.shape[1]))


@_formula.register
def _random_reshuffle(sampler: RandomReshuffle, c: Floats, period: int) -> Floats:
    """Each epoch keeps k or k + 1 of its n draws, a sample without replacement."""
    n = len(c)
    k, rest = divmod(n, period)
    spread = (period - rest) * k * (n - k) + rest * (k + 1) * (n - k - 1)
    return spread / (n * max(n - 1, 1)) * second_moment(c, sampler.stationary)


@_formula.register
def _chain(chain: Chain, c: Floats, period: int) -> Floats:
    law, c = chain.state_stationary, c[chain.nodes]
    sources = law[:, None] * c
    if period > 1:
        _require_coprime(chain, chain_period(chain.matrix), period)
    if period == 1:
        flow = flow_of(chain.matrix, law)
    elif len(law) <= DENSE_STATES:
        flow = flow_of(np.linalg.matrix_power(chain.matrix.toarray(), period), law)
    else:
        # A power of P would fill in. Count the skipped draws in the state; they carry no value.
        phases = sparse.eye_array(period, k=1) + sparse.eye_array(period, k=1 - period)
        flow = flow_of(sparse.kron(phases, chain.matrix), np.tile(law, period))
        sources = np.pad(sources, ((0, (period - 1) * len(law)), (0, 0)))
    form = poisson_form(flow, sources, int(law.argmax()))
    return form + form.T - second_moment(c, law)


@_formula.register
def _non_backtracking(walk: NonBacktracking, c: Floats, period: int) -> Floats:
    """Σ = bᵀL⁺b/m − Σ_i (k_i − 2) c_i c_iᵀ/(2m), with b_i = d_i c_i and k_i = max(d_i, 2).

    L is the Laplacian of the graph itself when the edge ij has resistance 1 − 1/k_i − 1/k_j.
    """
    edges = walk._adjacency
    degrees = np.diff(edges.indptr)
    if period > 1 and degrees.max() > 2:
        return _chain(walk, c, period)
    if period > 1:  # on a path or a cycle the walk is deterministic
        _require_coprime(walk, chain_period(walk.matrix), period)
    k = np.maximum(degrees, 2.0)
    tails, heads = row_of_entries(edges), edges.indices
    resistance = 1 - 1 / k[tails] - 1 / k[heads]
    shorted = with_entries(edges, 1.0 * (resistance == 0)).copy()
    shorted.eliminate_zeros()
    count, group = connected_components(shorted, directed=False)
    between = group[tails] != group[heads]
    conductance = sparse.csr_array(
        (1 / resistance[between], (group[tails[between]], group[heads[between]])), (count, count)
    )
    merge = sparse.csr_array((degrees, (group, np.arange(len(c)))), (count, len(c)))
    form = poisson_form(conductance, merge @ c, int(group[degrees.argmax()]))
    return (2 * form - second_moment(c, k - 2)) / edges.nnz


@_formula.register
def _self_repellent(walk: SelfRepellent, c: Floats, period: int) -> Floats:
    if period > 1:
        raise ValueError("The self-repellent walk's formula counts every draw; leave period at 1.")
    return repelled(walk.base, walk.repellence, c, _formula(walk.base, c, 1))


def _require_coprime(sampler: Sampler, cycle: int, period: int) -> None:
    if math.gcd(cycle, period) > 1:
        raise ValueError(
            f"{sampler.name} repeats with period {cycle}, so keeping one draw in {period} never "
            f"reaches some of its states. Choose a period with no factor in common with {cycle}."
        )
