"""Running one chapter through papermill, in an empty folder and on one thread."""

import hashlib
import json
import logging
import os
import re
import sys
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

from .. import BuildError
from ..pages import CHAPTER_CALL, Page
from . import exercises

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA")
STOPWATCH = "import os as _os; print(sum(_os.times()[:4]))"
DATA_FOLDERS = ("MARKOVSGD_DATA", "MARKOVSGD_CACHE")


class PortlessKernel(AsyncKernelManager):
    """Talks through socket files where it can: kernels that start together race for TCP ports."""

    def __init__(self, **options: Any):
        super().__init__(**options)
        prefix = Path(tempfile.gettempdir(), f"kernel-{uuid.uuid4().hex[:12]}")
        if os.name != "nt" and len(os.fsencode(prefix)) < 100:  # the limit of a socket's path
            self.transport, self.ip = "ipc", str(prefix)


@dataclass(frozen=True)
class Run:
    """A chapter with its parameters. ``changes`` are a reader's, on top of the profile."""

    page: Page
    profile: str = "quick"
    changes: dict[str, Any] = field(default_factory=dict)

    @property
    def parameters(self) -> dict[str, Any]:
        return self.page.profile(self.profile) | self.page.checked(self.changes)

    def notebook(self) -> NotebookNode:
        """The notebook to run, which is strict only while its parameters are the published ones."""
        notebook = self.page.notebook()
        notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL})
        published = self.page.defaults | self.page.profile(self.profile)
        call = (
            "report.Chapter(  # A failed check stops the notebook, unless you changed a parameter."
            f"\n    strict=repr([{', '.join(published)}])"
            f"\n    == {repr(list(published.values()))!r}\n)"
        )
        for cell in _code(notebook):
            cell.source = cell.source.replace(CHAPTER_CALL, call)
        return notebook

    @property
    def digest(self) -> str:
        """Changes with the code and the parameters, and not with the prose."""
        cells = [(cell.source, cell.metadata.tags) for cell in _code(self.notebook())]
        return hashlib.sha256(repr((cells, self.parameters)).encode()).hexdigest()

    def execute(self) -> NotebookNode:
        """Run every cell. The notebook's ``metadata.run`` has the digest, time and starters."""
        notebook = self.notebook()
        notebook.cells.append(nbformat.v4.new_code_cell(STOPWATCH))
        exercises.add_probes(notebook)
        logging.getLogger("papermill").setLevel(logging.ERROR)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch, "empty")
            folder.mkdir()
            before = dict(os.environ)
            os.environ.update(environment(scratch), MARKOVSGD_PAGES="1")
            try:
                notebook = papermill.execute_notebook(
                    notebook,
                    None,
                    parameters=self.parameters,
                    cwd=folder,
                    progress_bar=False,
                    start_timeout=300,
                    kernel_manager_class=PortlessKernel,
                    extra_arguments=["--log-level=CRITICAL", "--HistoryManager.enabled=False"],
                )
            except papermill.PapermillExecutionError as error:
                trace = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
                raise BuildError(
                    f"{self._where(error.source)} failed with {error.ename}\n{trace}"
                ) from None
            except RuntimeError as error:
                raise BuildError(f"{self.page.name}: the kernel stopped: {error}") from None
            finally:
                os.environ.clear()
                os.environ.update(before)
        if not notebook.cells[-1].outputs:
            raise BuildError(f"{self.page.name}: a cell ended the notebook early")
        starters = exercises.remove_probes(notebook)
        seconds = float(notebook.cells.pop().outputs[-1].text)
        self._inspect(notebook)
        for cell in notebook.cells:
            cell.metadata.pop("papermill", None)
            cell.metadata.pop("execution", None)
        notebook.metadata.pop("papermill", None)
        notebook.metadata["run"] = {"digest": self.digest, "seconds": seconds, "starters": starters}
        return notebook

    def with_current_prose(self, executed: NotebookNode) -> NotebookNode:
        """The page's present text around the outputs of an earlier run with the same digest."""
        ran = _code(executed)
        cells = []
        for cell in self.notebook().cells:
            if cell.cell_type != "code":
                cells.append(cell)
                continue
            cells.append(next(ran))
            if "parameters" in cell.metadata.tags and self.parameters:
                cells.append(next(ran))
        for number, cell in enumerate(cells):
            cell.id = f"cell-{number}"
        return nbformat.v4.new_notebook(cells=cells, metadata=executed.metadata)

    def _inspect(self, notebook: NotebookNode) -> None:
        folders = [self.page.path.parents[self.page.name.count("/") + 1], Path(sys.prefix)]
        folders += [Path.home(), Path(tempfile.gettempdir())]
        folders += [Path(os.environ[name]).resolve() for name in DATA_FOLDERS if os.getenv(name)]
        paths = "|".join(re.escape(str(f)) for f in folders if f != f.parent)
        for cell in _code(notebook):
            for output in cell.outputs:
                if output.get("name") == "stderr":
                    raise BuildError(
                        f"{self._where(cell.source)} wrote to standard error:\n{output.text}"
                    )
                data = output.get("data", {})
                shown = [output.get("text", ""), *(data[k] for k in data if k.startswith("text"))]
                text = re.sub(r'base64,[^"]*', "", "\n".join(shown))
                if path := re.search(rf"(?<![\w.])({paths})(?![\w-])\S*", text):
                    raise BuildError(f"{self._where(cell.source)} shows the path {path[0]}")

    def _where(self, source: str) -> str:
        start = self.page.text.find(source.partition("report.Chapter(")[0])
        line = self.page.text.count("\n", 0, max(start, 0)) + 1
        return f"{self.page.name}: the cell at book/{self.page.name}.md:{line}"


def records(notebook: NotebookNode) -> list[dict[str, Any]]:
    """What ``report.Chapter`` recorded, in order."""
    outputs = (output for cell in _code(notebook) for output in cell.outputs)
    found = (output.get("metadata", {}).get("markovsgd") for output in outputs)
    return [json.loads(json.dumps(record)) for record in found if record]


def load(path: Path) -> NotebookNode | None:
    """A saved run, unless it is absent or was cut off."""
    try:
        return nbformat.reads(path.read_text(encoding="utf-8"), as_version=4)
    except (OSError, ValueError):
        return None


def save(notebook: NotebookNode, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.writes(notebook), encoding="utf-8")


def _code(notebook: NotebookNode) -> Iterator[NotebookNode]:
    return (cell for cell in notebook.cells if cell.cell_type == "code")


def environment(scratch: str) -> dict[str, str]:
    folders = {name: os.path.abspath(os.environ[name]) for name in DATA_FOLDERS if os.getenv(name)}
    return {
        **{f"{library}_NUM_THREADS": "1" for library in ONE_THREAD},
        **folders,
        "IPYTHONDIR": scratch,
        "JAX_PLATFORMS": "cpu",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        "PYDEVD_DISABLE_FILE_VALIDATION": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "TQDM_DISABLE": "1",
    }
