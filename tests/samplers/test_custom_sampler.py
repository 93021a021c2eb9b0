import numpy as np
import pytest

import markovsgd as ms


def biased_coin(rng):
    while True:
        yield int(rng.random() < 0.25)


def test_a_python_generator_drives_weighted_sgd_reproducibly():
    coin = ms.CustomSampler(biased_coin, "ab", stationary={"b": 1, "a": 3})
    arguments = ms.Quadratic(1.0, [0, 10]), coin, ms.PowerStep(1, 1), 2000, 40
    final = ms.simulate(*arguments, threads=1).final
    assert abs(final.mean() - 5) < 4.5 * final.std() / np.sqrt(40)
    assert np.array_equal(ms.simulate(*arguments, threads=3).final, final)


@pytest.mark.parametrize(
    ("walk", "message"),
    [
        (lambda rng: iter([0, 1]), "ended after 2 draws"),
        (lambda rng: iter([0, 2, 0]), "yielded 2"),
        (lambda rng: iter([0, -1, 0]), "yielded -1"),
        (lambda rng: iter("aba"), "yielded 'a'"),
        (lambda rng: [0, 1, 0], "must yield"),
    ],
)
def test_a_faulty_walk_is_named(walk, message):
    with pytest.raises(ValueError, match=message):
        ms.sample(ms.CustomSampler(walk, "ab"), 3)
