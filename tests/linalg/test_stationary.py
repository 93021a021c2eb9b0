import numpy as np
import pytest
from scipy import sparse

import markovsgd as ms


def chain_with_law(flow, law):
    """A chain whose stationary law is ``law``, from a flow with equal row and column sums."""
    rates = sparse.diags_array(1 / law) @ flow
    rates /= 2 * rates.sum(axis=1).max()
    return ms.Chain(rates + sparse.diags_array(1 - rates.sum(axis=1)))


def circulation(n, cycles):
    rng, flow = np.random.default_rng(n), sparse.csr_array((n, n))
    for order in (rng.permutation(n) for _ in range(cycles)):
        flow += sparse.csr_array((np.full(n, rng.random() + 0.1), (order, np.roll(order, 1))))
    return flow


def test_a_small_chain():
    chain = ms.Chain([[0, 1, 0], [0, 0.5, 0.5], [0.75, 0, 0.25]])
    assert chain.stationary == pytest.approx(np.array([3, 6, 4]) / 13, rel=1e-15)


@pytest.mark.parametrize("reversible", [True, False])
@pytest.mark.parametrize(("n", "cycles"), [(7, 3), (20_000, 1), (900, 3), (6000, 8)])
def test_every_entry_keeps_its_relative_accuracy(n, cycles, reversible):
    law, flow = 10 ** np.random.default_rng(0).uniform(-13, 0, n), circulation(n, cycles)
    chain = chain_with_law(flow + flow.T if reversible else flow, law)
    assert chain.stationary == pytest.approx(law / law.sum(), rel=1e-10, abs=0)


@pytest.mark.parametrize("n", [4, 650])
def test_weakly_joined_parts_get_their_true_shares(n):
    law = np.repeat([1.0, 3.0], n)
    flow = sparse.block_diag([circulation(n, 8)] * 2) + 1e-13 * circulation(2 * n, 1)
    assert chain_with_law(flow, law).stationary == pytest.approx(law / law.sum(), rel=1e-12)


def test_a_law_beyond_floating_point_is_refused():
    P = np.diag(np.full(399, 0.01), 1) + np.diag(np.full(399, 0.9), -1)
    with pytest.raises(ValueError, match="rarer"):
        ms.Chain(P + np.diag(1 - P.sum(axis=1)))
