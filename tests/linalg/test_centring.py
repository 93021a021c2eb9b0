import numpy as np
import pytest

from markovsgd.linalg.centring import centre

VALUES = np.array([[0.0, 3], [1, 3], [5, 3]])


@pytest.mark.parametrize(("law", "mean"), [(None, 2), (np.array([0.25, 0.5, 0.25]), 1.75)])
def test_an_offset_changes_no_bit(law, mean):
    assert centre(VALUES + 1e15, law).deviations.tolist() == (VALUES - [mean, 3]).tolist()


def test_gaps_are_passed_over_and_the_scale_is_taken_out():
    deviations, mean, scale = centre(np.array([np.nan, 1e300, 3e300]), rescale=True)
    assert deviations.tolist() == [0, -0.5, 0.5]
    assert (mean, scale) == pytest.approx((2e300, 2e300))


def test_constant_values_have_no_scale():
    deviations, mean, scale = centre(np.full(3, 0.1), rescale=True)
    assert (deviations.tolist(), mean, scale) == ([0, 0, 0], 0.1, 0)
