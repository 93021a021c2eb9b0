import numpy as np
import pytest

from markovsgd import report


def report_on(function, capsys):
    values = np.array([1.0, 2.0, 6.0])
    with report.Chapter().self_check(function) as check:
        check.that(np.isclose(check.call(values), values.mean()), "It is the mean")
    assert values.tolist() == [1, 2, 6]
    return capsys.readouterr().out


def overwrites(x):
    x[:] = 0
    return 0


@pytest.mark.parametrize(
    ("function", "state", "words"),
    [
        (lambda x: ..., "not solved yet", "([1, 2, 6]) gave the starter’s “...”"),
        (lambda x: None, "not solved yet", "gave nothing"),
        (lambda x: x.sum() / 3, "solved", "It is the mean: yes."),
        (lambda x: x.sum(), "not right yet", "It is the mean: no. <lambda>([1, 2, 6]) gave 9."),
        (lambda x: x[7], "not right yet", "([1, 2, 6]) raised IndexError"),
        (lambda x: "many", "not right yet", "gave 'many'; using the result raised"),
        (lambda x: x[:0], "not right yet", "gave []"),
        (overwrites, "not right yet", "gave 0"),
    ],
)
def test_it_says_what_it_tried_and_what_came_out(function, state, words, capsys):
    text = report_on(function, capsys)
    assert f": {state}." in text and words in text


def test_it_keeps_the_right_answer_to_itself(capsys):
    assert "3" not in report_on(lambda x: 0, capsys)


def test_a_self_check_that_cannot_fail_is_refused():
    with (
        pytest.raises(ValueError, match="tried nothing"),
        report.Chapter().self_check(abs) as check,
    ):
        check.call(1)


def test_ctrl_c_is_not_swallowed():
    with pytest.raises(KeyboardInterrupt), report.Chapter().self_check(abs):
        raise KeyboardInterrupt
