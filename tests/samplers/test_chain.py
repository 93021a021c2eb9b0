import numpy as np
import pytest
from scipy import sparse

import markovsgd as ms

P = np.array([[0, 1, 0], [0, 0.5, 0.5], [0.75, 0, 0.25]])


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, sparse.csr_array, sparse.coo_matrix])
def test_stationary_law(form):
    assert ms.Chain(form(P)).stationary == pytest.approx(np.array([3, 6, 4]) / 13, rel=1e-14)


def test_rounded_rows_are_renormalised_with_a_notice():
    with pytest.warns(ms.Notice, match="renormalised"):
        chain = ms.Chain(np.full((3, 3), 0.333333))
    assert chain.matrix.sum(axis=1) == pytest.approx(1, abs=1e-15)
    assert set(ms.sample(chain, 1_000_000)) == {0, 1, 2}


def test_tiny_probabilities_keep_their_relative_accuracy():
    e = 1e-13
    chain = ms.Chain([[1 - e, e, 0], [0.5, 0.5 - e, e], [0, 0.25, 0.75]])
    law = np.array([1, 2 * e, 8 * e * e])
    assert chain.stationary == pytest.approx(law / law.sum(), rel=1e-12, abs=0)


def test_the_chain_keeps_its_own_copy():
    mine = sparse.csr_array(P)
    chain = ms.Chain(mine)
    mine.data[:] = 0
    assert np.array_equal(chain.matrix.toarray(), P)


def test_states_map_to_labelled_nodes():
    chain = ms.Chain(P, labels="xy", nodes=[1, 0, 1])
    assert chain.stationary == pytest.approx([6 / 13, 7 / 13])
    after_y = ms.sample(chain, 1, runs=10_000, start="y")
    assert abs((after_y == 0).mean() - 3 / 7) < 4.5 * 0.005


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (P.T, {}, "columns sum to 1"),
        (2 * P, {}, "Row 0 of P sums to 2"),
        ([[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]], {}, "reducible"),
        ([[1.5, -0.5], [0.5, 0.5]], {}, r"P\[0, 1\] = -0.5 is negative"),
        ([[np.nan, 1], [1, 0]], {}, "missing or infinite"),
        ([[0.5, 0.5]], {}, "square"),
        ([[1], [0.5, 0.5]], {}, "regular shape"),
        (P, {"labels": "ab"}, "2 labels for 3 states"),
        (P, {"labels": "aab"}, "repeated: 'a'"),
        (P, {"labels": "abc", "nodes": [0, 0, 2]}, "No state is at the node.*'b'"),
        (P, {"labels": "ab", "nodes": [0, 1, 2]}, "from 0 to 1"),
        (P, {"stationary": [1, 1, 1]}, "does not satisfy"),
    ],
)
def test_bad_chains_are_refused(matrix, options, message):
    with pytest.raises(ValueError, match=message):
        ms.Chain(matrix, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"steps": -1}, "steps"), ({"seed": 0.5}, "seed"), ({"start": "q"}, "label of a node")],
)
def test_bad_requests_for_samples_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ms.sample(ms.Chain(P), **{"steps": 5, **options})
