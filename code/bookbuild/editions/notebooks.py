"""The chapters as notebooks that stand alone, in one folder with the library's wheel."""

import copy
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

import nbformat
from hatchling.builders.wheel import WheelBuilder
from nbformat import NotebookNode, v4

import markovsgd

from .. import BuildError
from ..addresses import addresses_of
from ..pages import Book, Page
from ..running import exercises
from ..running.execute import KERNEL, save
from ..site import stage
from .plain import Contents, Converter

# The site offers the folder under this name.
FOLDER = "notebooks"
FOLDED = {"hide-input", "hide-cell", "solution"}
ABOUT = (
    "*A chapter of {book}. Here a figure with a slider shows one setting, and the numbers in the "
    "text stay as published when you change a parameter.*"
)
INSTALL = """\
# Installs markovsgd, the book's library, unless it is installed already.
import importlib.util
import pathlib
import subprocess
import sys

found = importlib.util.find_spec("markovsgd")
if not (found and found.origin):
    wheel = pathlib.Path("{wheel}").resolve()
{source}
    print("Installing markovsgd and what it needs, which can take a few minutes.")
    command = [sys.executable, "-m", "pip", "install", f"markovsgd[book] @ {{source}}"]
    pip = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if pip.returncode:
        raise RuntimeError(f"pip could not install {{source}}:\\n{{pip.stderr}}")
    importlib.invalidate_caches()"""
FROM_SITE = """\
    address = "{address}"
    source = wheel.as_uri() if wheel.is_file() else address"""
FROM_FOLDER = """\
    if not wheel.is_file():
        raise FileNotFoundError(
            f"Put {wheel.name} beside this notebook (in Colab, upload it under Files) and run "
            "this cell again. It is in the download menu of each chapter of the book."
        )
    source = wheel.as_uri()"""


def file_name(name: str) -> str:
    return f"{name.rpartition('/')[2]}.ipynb"


def write_folder(
    book: Book,
    executed: Mapping[str, NotebookNode],
    folder: Path,
    *,
    solutions: bool = True,
    together: bool = False,
) -> None:
    """Write these chapters and the wheel. Notebooks that stay ``together`` link to each other."""
    if len(set(map(file_name, executed))) < len(executed):
        raise BuildError("two chapters have the same file name, so their downloads would collide")
    shutil.rmtree(folder, ignore_errors=True)
    wheel = build_wheel(folder).name
    contents, site = Contents(book), addresses_of(book).site

    def address(name: str) -> str | None:
        if together and name in executed:
            return file_name(name)
        return site and f"{site}{name}.html"

    source = FROM_SITE.format(address=f"{site}{FOLDER}/{wheel}") if site else FROM_FOLDER
    about = ABOUT.format(book=f"[{book.title}]({site})" if site else book.title)
    for name, notebook in executed.items():
        page = book.page(name)
        notebook = standalone(page, notebook, Converter(contents, page, address), solutions)
        install = v4.new_code_cell(INSTALL.format(wheel=wheel, source=source), id="install")
        install.metadata["jupyter"] = {"source_hidden": True}
        opening = notebook.cells[0]
        opening.source = re.sub(
            r"(?m)^# .*", lambda m: f"{m[0]}\n\n{about}", opening.source, count=1
        )
        notebook.cells.insert(0, install)
        nbformat.validate(notebook)
        save(notebook, folder / file_name(name))
    # Binder reads these two.
    stage.write(folder / "requirements.txt", f"./{wheel}[book]\n")
    stage.write(folder / "runtime.txt", "python-{}.{}\n".format(*sys.version_info))


def standalone(
    page: Page, executed: NotebookNode, converter: Converter, solutions: bool
) -> NotebookNode:
    """The executed chapter with plain Markdown, and with the outputs that a reader's run gives."""
    notebook = copy.deepcopy(executed)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [plain for output in cell.outputs for plain in _plain_outputs(output)]
    notebook = stage.filled(page, notebook, stage.quotes_of(page, executed))
    if not solutions:
        notebook = exercises.without_solutions(notebook)
    cells = []
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
        if cell.cell_type == "markdown":
            cell.source = converter.markdown(cell.source)
        elif FOLDED.intersection(tags) and "parameters" not in tags:
            cell.metadata["jupyter"] = {"source_hidden": True}
        elif "self-check" in tags:
            cell.source = f"# Self-check: this fails until the exercise is solved.\n{cell.source}"
        cells += [cell] if cell.source else []
    if references := converter.references():
        cells.append(v4.new_markdown_cell(references, id="references"))
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return v4.new_notebook(cells=cells, metadata=metadata)


def build_wheel(folder: Path) -> Path:
    """The wheel of the library that ran the chapters."""
    project = Path(markovsgd.__file__).parents[2]
    folder.mkdir(parents=True, exist_ok=True)
    (path,) = WheelBuilder(str(project)).build(directory=str(folder), versions=["standard"])
    Path(path).chmod(0o644)
    return Path(path)


def _plain_outputs(output: NotebookNode) -> list[NotebookNode]:
    plain = output.get("metadata", {}).get("in_notebooks")
    if plain is None:
        return [output]
    return [v4.new_output("display_data", data, metadata=metadata) for data, metadata in plain]
