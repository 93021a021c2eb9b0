"""The whole book: run the chapters that changed, side by side, then stage and render them all."""

import hashlib
import importlib.metadata
import json
import multiprocessing
import os
import re
import shutil
import sys
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from pathlib import Path

from nbformat import NotebookNode
from packaging.utils import canonicalize_name

import markovsgd
from markovsgd.datasets.registry import locate, registry
from markovsgd.report._claims import NOT_CONFIRMED, Record

from . import BuildError
from .addresses import addresses_of
from .editions.notebooks import FOLDER, write_folder
from .pages import Book
from .running import execute, exercises
from .running.execute import Run
from .site import generated, ledger, stage


def build(
    book: Book, profile: str, *, jobs: int | None = None, solutions: bool = True
) -> list[str]:
    """Build the site, and return the faults that did not stop it from being built."""
    from .site.render import render

    faults = prepare(book, profile, jobs=jobs, solutions=solutions)
    print("Rendering the pages.")
    return faults + render(book, book.stage, book.site)


def prepare(
    book: Book, profile: str, *, jobs: int | None = None, solutions: bool = True
) -> list[str]:
    """Write the stage, the downloads and ``claims.json``. Return the faults that allow a site."""
    # Removed first, so that a build that fails leaves no page from an earlier one.
    for folder in (book.stage, book.site, book.output / FOLDER):
        shutil.rmtree(folder, ignore_errors=True)
    (book.output / "claims.json").unlink(missing_ok=True)
    addresses_of(book)  # A wrong address is reported before the chapters take their time.

    pages = [book.page(name) for name in book.names]
    runs = [Run(page, profile) for page in pages if page.is_notebook]
    notebooks = run_all(book, runs, jobs)
    records = [
        record | {"chapter": name, "profile": profile}
        for name, notebook in notebooks.items()
        for record in execute.records(notebook)
    ]
    claims = [record for record in records if record["kind"] == "claim"]
    _check_claims(claims)

    stage.start(book, book.stage)
    stage.write(book.stage / "_toc.yml", book.toc)
    shutil.copytree(book.sources / "references", book.stage / "references")
    seconds = {name: notebook.metadata.run.seconds for name, notebook in notebooks.items()}
    sections = generated.sections(book, records, seconds)
    faults = []
    for page in pages:
        try:
            if page.name in notebooks:
                executed = notebooks[page.name]
                stage.write_notebook(book.stage, page, executed, notebooks, solutions=solutions)
            else:
                stage.write_text(book.stage, page, sections, notebooks)
        except BuildError as error:
            faults.append(str(error))
    if faults:
        raise BuildError("\n".join(faults))
    write_folder(book, notebooks, book.output / FOLDER, solutions=solutions)
    quotes = {name: stage.quotes_of(book.page(name), notebooks[name]) for name in notebooks}
    stage.write(book.output / "quotes.json", json.dumps(quotes))
    listed = [{key: claim[key] for key in claim if key != "kind"} for claim in claims]
    stage.write(book.output / "claims.json", json.dumps(listed, indent=1, allow_nan=False) + "\n")
    return ledger.uncovered(book, claims) + exercise_faults(book, notebooks)


def exercise_faults(book: Book, notebooks: dict[str, NotebookNode]) -> list[str]:
    """Every page with code is a chapter and has exercises, except the opening page."""
    chapters = [name for name in notebooks if name != book.names[0]]
    return [f for name in chapters for f in exercises.problems(book.page(name), notebooks[name])]


def run_all(book: Book, runs: list[Run], jobs: int | None = None) -> dict[str, NotebookNode]:
    """Each chapter's notebook, run again unless nothing that its outputs depend on has changed."""
    surroundings, jobs = fingerprint(book), jobs or _cores()
    done, stale = {}, []
    for run in runs:
        saved = execute.load(_saved_path(book, run))
        last = saved.metadata.get("run", {}) if saved else {}
        if saved and (last.get("digest"), last.get("surroundings")) == (run.digest, surroundings):
            done[run.page.name] = saved
        else:
            stale.append((last.get("seconds", float("inf")), run))
    waiting = [run for _, run in sorted(stale, key=lambda pair: -pair[0])]
    print(f"{len(done)} chapters are up to date; running {len(waiting)}, {jobs} at a time.")

    failures: dict[str, str] = {}
    running: dict[Future[NotebookNode], Run] = {}
    with ProcessPoolExecutor(jobs, mp_context=multiprocessing.get_context("spawn")) as pool:
        while waiting or running:
            # The pool never holds a queue, so that Ctrl-C starts no further chapter.
            while waiting and len(running) < jobs:
                run = waiting.pop(0)
                running[pool.submit(run.execute)] = run
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                run = running.pop(future)
                try:
                    done[run.page.name] = notebook = future.result()
                except BuildError as error:
                    failures[run.page.name], result = str(error), "FAILED"
                else:
                    notebook.metadata.run["surroundings"] = surroundings
                    execute.save(notebook, _saved_path(book, run))
                    result = f"{notebook.metadata.run.seconds:.1f} CPU-seconds"
                print(f"[{len(done) + len(failures)}/{len(runs)}] {run.page.name}: {result}")
    if failures:
        raise BuildError("\n\n".join([*failures.values(), f"Failed: {', '.join(failures)}"]))
    return {run.page.name: run.with_current_prose(done[run.page.name]) for run in runs}


def fingerprint(book: Book) -> str:
    """A digest of the library, the data in use, the installed versions and the runner."""
    folders = {book.root / "code/markovsgd", book.root / "data", Path(markovsgd.__file__).parent}
    files = {path for folder in folders for path in folder.rglob("*")}
    files = {path for path in files if path.is_file() and "__pycache__" not in path.parts}
    files |= {path for name in registry() for path in locate(name) or []}
    versions = _versions(book)
    digest = hashlib.sha256(repr((sys.version, versions)).encode())
    for path in [*sorted(files), Path(execute.__file__), Path(exercises.__file__)]:
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _versions(book: Book) -> list[str]:
    """Those of the pinned packages, so that installing JupyterLab runs no chapter again."""
    path = book.root / "requirements.txt"
    pins = path.read_text(encoding="utf-8") if path.is_file() else ""
    pinned = set(re.findall(r"^[\w.-]+", pins, re.MULTILINE))
    installed = ((canonicalize_name(d.name), d.version) for d in importlib.metadata.distributions())
    return sorted(
        {f"{name} {version}" for name, version in installed if name in pinned or not pins}
    )


def _check_claims(claims: list[Record]) -> None:
    uses = Counter(claim["anchor"] for claim in claims)
    faults = [f"{c['chapter']}: {c['id']} is not unique" for c in claims if uses[c["anchor"]] > 1]
    faults += [
        f"{claim['chapter']}: {claim['id']} is not confirmed"
        for claim in claims
        if claim["verdict"] == NOT_CONFIRMED
    ]
    if faults:
        raise BuildError("\n".join(faults))


def _saved_path(book: Book, run: Run) -> Path:
    return book.output / "runs" / run.profile / f"{run.page.name}.ipynb"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
