"""The download of a real chapter, after a reader has put in their own sizes and graph."""

import re
from pathlib import Path

from bookbuild.editions import notebooks
from bookbuild.pages import Book
from bookbuild.running.execute import Run
from bookbuild.running.records import quotes_of
from markovsgd.report.text import CAVEAT, PLACEHOLDER

BOOK = Book(Path(__file__).parents[3])
EDITS = [
    (r"^seed = \d+", "seed = 1"),
    (r"^runs = \d+", "runs = 137"),
    (r"^steps = \d+", "steps = 4321"),
    (r"^largest = \d+", "largest = 5"),
    (r"^graph = .*", "graph = nx.krackhardt_kite_graph()"),
]


def test_no_published_number_is_left_in_its_text(as_a_reader, tmp_path):
    page = BOOK.find("proposition-4-1")
    run = Run(page)
    published = run.with_current_prose(run.execute())
    notebooks.write_folder(BOOK, {page.name: published}, tmp_path / "notebooks")
    _, text = as_a_reader(tmp_path / "notebooks/proposition-4-1.ipynb", *EDITS)

    quoted = {name: value["text"] for name, value in quotes_of(page, published).items()}
    numbers = {name: value for name, value in quoted.items() if re.search(r"\d.*\d", value)}
    # Numbers that the author typed belong to the cases by hand, and could match by chance.
    typed = PLACEHOLDER.sub("", "".join(c.source for c in published.cells if c.cell_type != "code"))
    left = {name for name, value in numbers.items() if is_in(value, text) > is_in(value, typed)}
    assert len(numbers) > 6 and left == UNCHANGED
    assert "4,321" in text and "137" in text and "Dolphins" not in text
    assert CAVEAT in text and "Not solved yet" in text and "Not confirmed" not in text


def is_in(number, text):
    return bool(re.search(rf"(?<![\d.,]){re.escape(number)}(?![\d%]|[.,]\d)", text.replace("{,}", ",")))


UNCHANGED = set()
