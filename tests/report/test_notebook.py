"""When a notebook counts as changed, from the cells that its kernel has run."""

import warnings

import pytest

from markovsgd import report
from markovsgd.report import notebook

PUBLISHED = {"p": "runs = 10", "g": "graph = ring()", "f": "draw(graph)"}
CELLS = PUBLISHED | {"0": "set_up()", "G": "graph = star()", "s": 'notebook.say("x")', "#": "# x"}


@pytest.mark.parametrize(
    ("ran", "changed"),
    [
        ("pgf", False),
        ("pgfs#0g", False),
        ("pG", True),
        ("pGfs", True),
        ("pf", True),
        ("pGfgf", True),
        ("pGfpf", True),
        ("pGfpgf", False),
    ],
)
def test_only_the_published_cells_in_full_are_unchanged(monkeypatch, ran, changed):
    history = [notebook.fingerprint(CELLS["0"])]
    monkeypatch.setattr(notebook, "_history", lambda: list(filter(None, history)))
    monkeypatch.setattr(report.Notebook, "current", None)
    with warnings.catch_warnings():
        made = report.Notebook(" ".join(map(notebook.fingerprint, PUBLISHED.values())))
    history += [notebook.fingerprint(CELLS[key]) for key in ran]
    assert made.changed is changed
