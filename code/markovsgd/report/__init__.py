"""Checked claims, figures, sliders and tables for a notebook.

A `Chapter` shows things and records them. The checks `close`, `agrees`, `at_most` and
`satisfies` decide its claims, each against a `Control`. A `Notebook` makes the prose follow
the run. The other functions draw, or compute what figures need again and again.
"""

from ._chapter import Chapter
from ._checks import Check, Control, agrees, at_most, close, satisfies
from ._plots import axes, curve, draw_graph, ellipse
from ._ranking import draw_ranking
from ._self_check import SelfCheck
from ._statistics import linearised_mse, standard_error
from ._style import style
from .claims import CheckFailed
from .notebook import Notebook
from .text import literal

__all__ = [
    "Chapter",
    "Check",
    "CheckFailed",
    "Control",
    "Notebook",
    "SelfCheck",
    "agrees",
    "at_most",
    "axes",
    "close",
    "curve",
    "draw_graph",
    "draw_ranking",
    "ellipse",
    "linearised_mse",
    "literal",
    "satisfies",
    "standard_error",
    "style",
]
