import numpy as np
import pytest
from scipy import linalg, stats

import markovsgd as ms
from markovsgd import report


def test_the_standard_error_is_scipys():
    samples = np.random.default_rng(0).normal(size=(5, 7))
    for axis in (0, 1):
        np.testing.assert_allclose(report.standard_error(samples, axis), stats.sem(samples, axis))
    with pytest.raises(ValueError, match="two samples"):
        report.standard_error([1.0])


def test_the_linear_model_follows_the_exact_error_of_small_steps():
    problem = ms.Quadratic([[1, 0.3], [0.3, 0.5]], np.random.default_rng(0).normal(size=(6, 2)))
    step, times = ms.PowerStep(1.0, 0.7, offset=2000), [1, 30, 1000, 100_000]
    limit = ms.predict(problem, ms.iid(6), step)
    line = report.linearised_mse(
        limit.hessian, limit.noise_covariance, step, times, start=-problem.minimizer
    )
    # The model drops terms of relative size γ_1 times the largest curvature.
    np.testing.assert_allclose(line, ms.exact_mse(problem, ms.iid(6), step, times), rtol=0.006)


def test_a_preconditioned_hessian_settles_at_lyapunovs_solution():
    pull, noise = np.diag([3, 1]) @ [[1, 0.4], [0.4, 1]], np.array([[2, 1], [1, 1.0]])
    (late,) = report.linearised_mse(pull, noise, ms.PowerStep(0.01, 0), [10**5])
    assert late == pytest.approx(0.01 * linalg.solve_continuous_lyapunov(pull, noise).trace())
