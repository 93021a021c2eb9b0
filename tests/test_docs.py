"""The examples in the README and the manual run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page):
    names = {"__name__": "example"}
    text = (ROOT / page).read_text(encoding="utf-8")
    for block in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        exec(block, names)
    return names


def test_the_readme_example_simulates_what_it_predicts():
    found = run_examples("README.md")
    assert abs(found["run"].mse[-1] - found["exact"]) < 4.5 * found["run"].mse_stderr[-1]


def test_the_examples_of_a_custom_gradient_and_step_converge():
    run = run_examples("docs/simulation.md")["run"]
    assert run.mse[-1] < run.mse[0] / 100


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"(`+).*?\1", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_architecture_names_only_files_that_exist():
    text = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`(\w+/[\w/]*\.py)`", text)
    places = [ROOT, ROOT / "code" / "markovsgd", ROOT / "code" / "bookbuild"]
    assert paths
    assert [path for path in paths if not any((place / path).exists() for place in places)] == []
