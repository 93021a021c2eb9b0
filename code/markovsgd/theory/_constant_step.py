"""The stationary covariance of SGD with a constant step and one curvature for all nodes.

Along eigendirection a, e_t = ρ_a e_{t−1} − γ Y_t, where Y_t is the mean gradient of batch t. With
K(k) = Cov(Y_t, Y_{t+k}),

    Cov(e_a, e_b) = γ² [K_ab(0) + Σ_{k≥1} (ρ_a^k K_ab(k) + ρ_b^k K_ba(k))] / (1 − ρ_a ρ_b),

and on a chain each series is one linear solve.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, gmres

from ..checks import Floats
from ..linalg.laplacian import NotConverged
from ..samplers.chain import Chain


def with_later_draws(chain: Chain, c: Floats, rho: Floats, batch: int, period: int) -> Floats:
    """The terms in brackets that pair a draw with a later one. c has one row a state."""
    forward, backward = chain.matrix.T.tocsr(), chain.matrix

    def moved(matrix: Floats, x: Floats, draws: int) -> Floats:
        for _ in range(draws * period):
            x = matrix @ x
        return x

    # `handed` is a batch's mean, as a signed law at the next batch's first draw; `expected` is a
    # batch's mean given its first draw.
    law, value = chain.state_stationary[:, None] * c, c
    handed, expected, pairs = np.zeros_like(c), np.zeros_like(c), np.zeros((len(rho), len(rho)))
    for lag in range(1, batch + 1):
        expected += value / batch
        law, value = moved(forward, law, 1), moved(backward, value, 1)
        handed += law / batch
        pairs += (batch - lag) / batch**2 * law.T @ c
    for a, kept in enumerate(rho):
        resolvent = LinearOperator(
            forward.shape, lambda x, kept=kept: x - kept * moved(forward, x, batch), dtype=float
        )
        series, failed = gmres(resolvent, handed[:, a], rtol=1e-11, restart=200, maxiter=150)
        if failed:
            raise NotConverged("the covariance under a constant step")
        pairs[a] += kept * series @ expected
    return pairs
