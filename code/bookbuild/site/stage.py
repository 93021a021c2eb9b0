"""The folder that Sphinx reads: executed notebooks with their numbers filled in, and the rest."""

import copy
import posixpath
import re
import shutil
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from markovsgd.report._text import PLACEHOLDER, fill

from .. import BuildError
from ..pages import Book, Page
from ..running.execute import records, save
from ..running.exercises import without_solutions

PAGE_LINK = re.compile(r"(?<=\]\()([\w./-]+)\.md(?=[#)])")
CODE = re.compile(r"(^```[a-z]+\n.*?^```|(?<!`)`[^`\n]+`)", re.MULTILINE | re.DOTALL)
PARAMETER_PROMPTS = {
    "code_prompt_show": "Show the parameters",
    "code_prompt_hide": "Hide the parameters",
}


def start(book: Book, folder: Path) -> None:
    """An empty stage, but for the static files."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(book.sources / "_static", folder / "_static")


def finished(page: Page, executed: NotebookNode) -> NotebookNode:
    """The notebook as a reader sees it: numbers in place of placeholders, and no bookkeeping."""
    notebook = filled(page, copy.deepcopy(executed), quotes_of(page, executed))
    notebook.metadata.pop("run")
    for cell in notebook.cells:
        if cell.cell_type == "code":
            kept = []
            for output in cell.outputs:
                record = output.get("metadata", {}).pop("markovsgd", {})
                output.get("metadata", {}).pop("in_notebooks", None)
                if record.get("kind") != "quotes":
                    kept.append(output)
            cell.outputs = kept
    return notebook


def filled(page: Page, notebook: NotebookNode, quotes: dict[str, Any]) -> NotebookNode:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _filled(page, cell.source, quotes)
    return notebook


def write_notebook(
    folder: Path,
    page: Page,
    executed: NotebookNode,
    notebooks: Collection[str],
    *,
    solutions: bool = True,
) -> None:
    notebook = finished(page, executed)
    if not solutions:
        notebook = without_solutions(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _relinked(page, cell.source, notebooks)
        elif "parameters" in cell.metadata.get("tags", []):
            cell.metadata["mystnb"] = PARAMETER_PROMPTS
    save(notebook, folder / f"{page.name}.ipynb")


def write_text(
    folder: Path,
    page: Page,
    generated: dict[str, Callable[[Page], str]],
    notebooks: Collection[str],
) -> None:
    """Stage a page without code. Its placeholders name the sections that are generated."""

    def section(match: re.Match[str]) -> str:
        if match[1] not in generated:
            raise BuildError(f"{page.name}: {match[0]} is unknown, and the page has no cells")
        return generated[match[1]](page)

    text = _relinked(page, PLACEHOLDER.sub(section, page.text), notebooks)
    write(folder / f"{page.name}.md", text)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def linked_name(page: Page, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(page.name), link))


def _relinked(page: Page, text: str, notebooks: Collection[str]) -> str:
    return PAGE_LINK.sub(
        lambda link: link[1] + (".ipynb" if linked_name(page, link[1]) in notebooks else ".md"),
        text,
    )


def quotes_of(page: Page, executed: NotebookNode) -> dict[str, Any]:
    quotes: dict[str, Any] = {}
    for record in records(executed):
        for name, value in record.get("values", {}).items():
            if quotes.setdefault(name, value) != value:
                raise BuildError(
                    f"{page.name}: {name} is quoted as both {quotes[name]['text']} "
                    f"and {value['text']}; use two names"
                )
    return quotes


def _filled(page: Page, text: str, quotes: dict[str, Any]) -> str:
    parts = CODE.split(text)
    try:
        parts[::2] = [fill(part, quotes, as_markdown) for part in parts[::2]]
        parts[1::2] = [fill(part, quotes, str) for part in parts[1::2]]
    except ValueError as error:
        raise BuildError(f"{page.name}: {error}") from None
    return "".join(parts)


def as_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>$&|#]", r"\\\g<0>", " ".join(text.split("\n")))
