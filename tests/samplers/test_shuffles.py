import numpy as np
import pytest
from scipy import stats

import markovsgd as ms


def test_reshuffling_draws_every_order_equally_often_and_afresh():
    epochs = ms.sample(ms.random_reshuffle(5), 5 * 6000).reshape(-1, 5)
    assert (np.sort(epochs) == np.arange(5)).all()
    _, counts = np.unique(epochs, axis=0, return_counts=True)
    assert len(counts) == 120
    assert stats.chisquare(counts).pvalue > 1e-5
    # An epoch must not remember the one before, as it would under a biased swap.
    fixed_points = (epochs[1:] == epochs[:-1]).sum(axis=1)
    assert abs(fixed_points.mean() - 1) < 4.5 / np.sqrt(len(fixed_points))


def test_a_single_shuffle_is_one_order_a_run():
    runs = ms.sample(ms.single_shuffle(5), 5 * 4, runs=6000).reshape(-1, 4, 5)
    assert (runs == runs[:, :1]).all()
    assert len(np.unique(runs[:, 0], axis=0)) == 120


@pytest.mark.parametrize("order", [[0, 1], [0, 1, 1], [1, 2, 3], [0, 0.5, 2]])
def test_an_order_must_be_a_permutation(order):
    with pytest.raises(ValueError, match="each position from 0 to 2 once"):
        ms.single_shuffle(3, order=order)


@pytest.mark.parametrize("make", [ms.iid, ms.single_shuffle, ms.random_reshuffle])
@pytest.mark.parametrize("n", [0, 2.5, True, []])
def test_there_must_be_something_to_draw(make, n):
    with pytest.raises(ValueError, match="at least"):
        make(n)
