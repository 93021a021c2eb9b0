"""The asymptotic covariance of the self-repellent walk (Doshi, Hu and Eun, 2023).

Repellence a multiplies the variance (1 + λ)/(1 − λ) of each eigenfunction of the reversible base
chain by 1/(1 + 2a(1 + λ)). In partial fractions the product is

    [(1 + λ)/(1 − λ) + 1 − 1/(1 + 2a + 2aλ)] / (1 + 4a),

so it takes the base chain's Σ and one well-conditioned sparse solve, and no eigenvectors.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from ..checks import Floats
from ..linalg.laplacian import NotConverged
from ..samplers.self_repellent import SelfRepellent
from ._chain_mixing import symmetrised
from .base import Theory, theory_of


@theory_of.register(SelfRepellent)
class SelfRepellentTheory(Theory[SelfRepellent]):
    covers_sgd = False

    def covariance(self, c: Floats, period: int) -> Floats:
        if period > 1:
            raise ValueError(
                "The self-repellent walk's formula counts every draw; leave period at 1."
            )
        base, repellence = self.source.base, self.source.repellence
        identity = sparse.eye_array(len(c))
        system = sparse.csr_array(identity + 2 * repellence * (identity + symmetrised(base)))
        scaled = np.sqrt(base.stationary)[:, None] * c
        damped = np.empty_like(scaled)
        for column, source in enumerate(scaled.T):
            damped[:, column], failed = cg(system, source, rtol=1e-13, maxiter=100_000)
            if failed:
                raise NotConverged("the self-repellent walk")
        base_covariance = theory_of(base).covariance(c, 1)
        return (base_covariance + scaled.T @ (scaled - damped)) / (1 + 4 * repellence)
