import pytest

from bookbuild.running import exercises
from bookbuild.running.execute import Run

PENCIL = "```{exercise}\n:label: pencil\n\nWhy?\n```\n\n```{solution} pencil\n\nBecause.\n```\n"


def cell(tag, source):
    return f"```{{code-cell}} ipython3\n:tags: [{tag}]\n\n{source}\n```\n\n"


def exercise(label, starter, solution, check):
    return (
        f"```{{exercise-start}}\n:label: {label}\n```\n\n{cell('starter', starter)}"
        f"```{{exercise-end}}\n```\n\n```{{solution-start}} {label}\n```\n\n"
        f"{cell('solution', solution)}```{{solution-end}}\n```\n\n{cell('self-check', check)}"
    )


def test_each_self_check_is_tried_on_its_own_starter_and_disturbs_nothing(make_book, chapter):
    prose = (
        exercise("fair", "x = 0", "x = 1", "calls.append(x)\nassert x == 1")
        + exercise("idle", "x = 2", "x = 3", "assert x > 1")
        + exercise("unnamed", "x = 0", "y = 1", "print(calls)\nassert y")
        + "```{exercise}\n:label: open\n\nWhy?\n```\n"
    )
    page = make_book({"one": chapter("calls = []", prose=prose)}).page("one")
    executed = Run(page).execute()
    assert [problem.partition(": ")[2] for problem in exercises.problems(page, executed)] == [
        "the exercise open has no solution",
        "self-check 2 passes after the starter alone",
        "self-check 3 needs a name that its starter does not define",
    ]
    code = [cell for cell in executed.cells if cell.cell_type == "code"]
    assert code[-1].outputs[0].text == "[1]\n"
    assert [cell.execution_count for cell in code] == list(range(1, 12))


@pytest.mark.parametrize("prose", ["", PENCIL, exercise("code", "x = 0", "x = 1", "assert x")])
def test_a_chapter_needs_both_kinds_of_exercise(make_book, chapter, prose):
    page = make_book({"one": chapter(prose=prose)}).page("one")
    notebook = page.notebook()
    notebook.metadata["run"] = {}
    (problem,) = exercises.problems(page, notebook)
    assert "needs a pencil exercise" in problem


def test_a_solution_goes_whatever_its_fence_and_the_text_around_it_stays(make_book, chapter):
    prose = (
        "Before.\n\n````{solution} a\nsecret\n```python\nsecret\n```\nsecret\n````\n\nBetween.\n\n"
        ":::{solution-start} b\n:::\n\nsecret\n\n:::{solution-end}\n:::\n\nAfter."
    )
    notebook = make_book({"one": chapter(prose=prose)}).page("one").notebook()
    assert exercises.without_solutions(notebook).cells[-1].source == "Before.\n\nBetween.\n\nAfter."
