"""Trying the site's downloads as a reader would: each alone, in a Python without the library."""

import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
import venv
from collections.abc import Sequence
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode, v4

from .. import BuildError
from ..editions import notebooks
from ..pages import Book
from ..running import execute
from ..site import stage

# Run after the chapter: where the library came from, and the numbers for the prose.
EPILOGUE = """
import json as _json, sys as _sys, markovsgd as _library
assert _library.__file__.startswith(_sys.prefix), "the library is not the one from the wheel"
print(_json.dumps(chapter._quotes if "chapter" in globals() else {}))
"""


def try_downloads(book: Book, names: Sequence[str], *, fresh: bool = False) -> list[str]:
    """Run these downloads, by default all, and say where their numbers are not the page's."""
    offered = book.site / notebooks.FOLDER
    if not offered.is_dir():
        raise BuildError("there is no site to download from; run make book first")
    pages = [book.find(name) for name in names] or [
        page for page in map(book.page, book.names) if page.is_notebook
    ]
    quotes = json.loads((book.output / "quotes.json").read_text(encoding="utf-8"))
    faults = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        reader = Reader(Path(scratch).resolve(), book.root / "requirements.txt" if fresh else None)
        for page in pages:
            if page.name not in quotes:
                raise BuildError(f"the site offers no notebook for {page.name}")
            path = offered / notebooks.file_name(page.name)
            try:
                # Only the first needs the wheel; the others are alone in their folders.
                rerun = reader.run(path, [*offered.glob("*.whl")] if page is pages[0] else [])
                found = differences(nbformat.read(path, 4), rerun, quotes[page.name])
            except BuildError as error:
                found = [str(error)]
            print(f"{page.name}: {'FAILED' if found else 'runs alone, with the same numbers'}")
            faults += [f"{path.name}: {fault}" for fault in found]
    return faults


class Reader:
    """A new environment without the library.

    With ``pins`` it installs the other packages at those versions, which draw the same figures.
    Without, it borrows them from this environment, and needs no network.
    """

    def __init__(self, scratch: Path, pins: Path | None = None) -> None:
        self._scratch = scratch
        home = scratch / "python"
        venv.create(home, with_pip=bool(pins), symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
        python = str(Path(paths["scripts"], "python"))
        variables = execute.environment(str(scratch)) | {"PYTHONPATH": ""}
        if pins:
            variables["PIP_CONSTRAINT"] = pins.as_uri()
            command = [python, "-m", "pip", "install", "--quiet", "ipykernel"]
            if subprocess.call(command, env=os.environ | variables):
                raise BuildError("pip could not install ipykernel; --fresh needs the network")
        else:
            # A folder that a .pth file names does not have its own read, so the checkout is unseen.
            stage.write(Path(paths["purelib"], "borrowed.pth"), sysconfig.get_path("purelib"))
            variables |= {
                f"PIP_{flag}": "1" for flag in ("NO_INDEX", "NO_DEPS", "IGNORE_INSTALLED")
            }
        launch = ["-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=CRITICAL"]
        kernel = {"argv": [python, *launch], "display_name": "reader", "env": variables}
        stage.write(scratch / "kernels/reader/kernel.json", json.dumps(kernel))

    def run(self, path: Path, beside: Sequence[Path] = ()) -> NotebookNode:
        """Run a notebook in a new folder. Self-checks whose solutions are absent are left out."""
        folder = tempfile.mkdtemp(dir=self._scratch)
        for file in (path, *beside):
            shutil.copy(file, folder)
        notebook = nbformat.read(path, 4)
        solved = any("solution" in cell.metadata.get("tags", []) for cell in notebook.cells)
        notebook.cells.append(v4.new_code_cell(EPILOGUE))
        client = NotebookClient(
            notebook,
            kernel_name="reader",
            startup_timeout=300,
            kernel_manager_class=execute.PortlessKernel,
            skip_cells_with_tag="" if solved else "self-check",
            resources={"metadata": {"path": folder}},
        )
        client.km = client.create_kernel_manager()
        client.km.kernel_spec_manager.kernel_dirs = [str(self._scratch / "kernels")]
        try:
            return client.execute()
        except CellExecutionError as error:
            raise BuildError(f"{error.ename}: {error.evalue}") from None
        except DeadKernelError as error:
            raise BuildError(f"the kernel stopped: {error}") from None


def differences(offered: NotebookNode, rerun: NotebookNode, quotes: dict) -> list[str]:
    found = []
    for before, after in zip(offered.cells[1:], rerun.cells[1:-1], strict=True):
        if (old := _shown(before)) != (new := _shown(after)):
            places = (i for i in range(len(old)) if old[i] != new[i : i + 1])
            same = max(0, next(places, len(old)) - 40)
            found.append(
                f"the cell {before.source.splitlines()[0]!r} shows "
                f"{new[same : same + 80]!r} where the page has {old[same : same + 80]!r}"
            )
    for name, value in json.loads(rerun.cells[-1].outputs[-1].text).items():
        if value != quotes.get(name):
            found.append(f"{name} is {value['text']}, which is not the number on the page")
    return found


def _shown(cell: NotebookNode) -> str:
    outputs = cell.get("outputs", [])
    return "".join(
        output.get("text") or json.dumps(output.data, sort_keys=True) for output in outputs
    )
