"""A chapter's exercises: counting them, trying their starters, and removing their solutions."""

import copy
import re
from collections.abc import Iterator

from nbformat import NotebookNode, v4

from ..pages import Page

FENCE = r"^(?:`{3,}|:{3,})"
EXERCISE = re.compile(FENCE + r"\{exercise(-start)?\}.*\n(?::.*\n)*?:label: *(\S+)", re.MULTILINE)
SOLVED = re.compile(FENCE + r"\{solution(?:-start)?\} *(\S+)", re.MULTILINE)
SOLUTION = re.compile(r"^(`{3,}|:{3,})\{solution(-start|-end)?\}.*?^\1 *$", re.M | re.DOTALL)

# These two cells join a run and leave it again. The self-checks are tried last, among the names
# as each starter left them, so that trying them cannot change an output of the page.
REMEMBER = "globals().setdefault('_starters', []).append(dict(globals()))"
TRY_STARTERS = """
def _try(names, states, checks):
    import contextlib, io
    outcomes = []
    for state, check in zip(states, checks):
        names.clear()
        names.update(state)
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                exec(check, names)
            outcomes.append("passed")
        except Exception as error:
            outcomes.append(type(error).__name__)
    print(*outcomes)
_try(globals(), globals().get("_starters", []), {checks!r})
"""
PROBE = "probe"


def labels(page: Page) -> list[str]:
    return [label for _, label in EXERCISE.findall(page.text)]


def problems(page: Page, executed: NotebookNode) -> list[str]:
    """What keeps a chapter's exercises from being set to a class."""
    found = []
    count, with_code = len(labels(page)), len(_self_checks(page.notebook()))
    if not 0 < with_code < count:
        found.append("a chapter needs a pencil exercise, and a code exercise with a self-check")
    solved = SOLVED.findall(page.text)
    found += [f"the exercise {name} has no solution" for name in labels(page) if name not in solved]
    for number, outcome in enumerate(executed.metadata.run.get("starters", []), 1):
        if outcome == "passed":
            found.append(f"self-check {number} passes after the starter alone")
        elif outcome == "NameError":
            found.append(f"self-check {number} needs a name that its starter does not define")
    for cell in _tagged(executed, "solution"):
        kinds = {o.get("metadata", {}).get("markovsgd", {}).get("kind") for o in cell.outputs}
        if kinds & {"claim", "erratum", "typo"}:
            found.append("a solution records a claim or an erratum, which students would not get")
    return [f"book/{page.name}.md: {problem}" for problem in found]


def add_probes(notebook: NotebookNode) -> None:
    cells, after_starter = [], False
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if after_starter and "solution" in tags:
            cells.append(_probe(REMEMBER))
        after_starter = "starter" in tags or (after_starter and "solution" not in tags)
        cells.append(cell)
    notebook.cells = [*cells, _probe(TRY_STARTERS.format(checks=_self_checks(notebook)))]


def remove_probes(notebook: NotebookNode) -> list[str]:
    """How each self-check ended after its starter alone: "passed", or the name of its error."""
    outcomes = notebook.cells[-1].outputs[-1].text.split()
    notebook.cells = [cell for cell in notebook.cells if PROBE not in cell.metadata.get("tags", [])]
    code = (cell for cell in notebook.cells if cell.cell_type == "code")
    for number, cell in enumerate(code, 1):
        for numbered in (cell, *cell.outputs):
            if "execution_count" in numbered:
                numbered.execution_count = number
    return outcomes


def without_solutions(notebook: NotebookNode) -> NotebookNode:
    """Leaves the starters, and the self-checks without what they printed once solved."""
    notebook = copy.deepcopy(notebook)
    cells, inside = [], False
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "markdown":
            text, *rest = SOLUTION.split(cell.source)
            kept = [] if inside else [text]
            for edge, text in zip(rest[1::3], rest[2::3], strict=True):
                inside = edge == "-start" if edge else inside
                kept += [] if inside else [text]
            cell.source = "\n\n".join(filter(None, (text.strip("\n") for text in kept)))
            cells += [cell] if cell.source.strip() else []
        elif not inside and "solution" not in tags:
            if "self-check" in tags:
                cell.outputs, cell.execution_count = [], None
            cells.append(cell)
    notebook.cells = cells
    return notebook


def _self_checks(notebook: NotebookNode) -> list[str]:
    """The code that checks each starter's exercise."""
    checks: list[str] = []
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if "starter" in tags and (not checks or checks[-1]):
            checks.append("")
        elif "self-check" in tags and checks:
            checks[-1] += cell.source + "\n"
    return checks


def _tagged(notebook: NotebookNode, tag: str) -> Iterator[NotebookNode]:
    return (cell for cell in notebook.cells if tag in cell.metadata.get("tags", []))


def _probe(source: str) -> NotebookNode:
    return v4.new_code_cell(source, metadata={"tags": [PROBE]})
