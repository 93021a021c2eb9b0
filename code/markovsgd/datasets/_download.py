"""Fetch datasets from their publishers. A file enters the cache only once it is verified."""

import shutil
import sys
import tarfile
import tempfile
import threading
import time
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

from ..checks import real_number
from .registry import DAMAGE, cache_folder, entry, locate, registry, verified

# How long a host may send nothing at all.
STALL_SECONDS = 60


class _TooSlow(Exception):
    """The time for a dataset has run out."""


def download(*names: str, seconds: float = 3 * 3600) -> Path:
    """Download the named datasets, or all of them, into the user's cache; return that folder.

    The environment variable ``MARKOVSGD_CACHE`` moves the cache. A dataset that is already
    present and sound is skipped. One that fails leaves nothing behind and does not stop the
    others; a ValueError then lists each failure. The publishers' addresses are untried.

    Parameters
    ----------
    seconds
        The time that each dataset may take; CIFAR-10 can need an hour. A host that sends nothing
        for a minute is given up sooner.

    Examples
    --------
    >>> from markovsgd import datasets
    >>> datasets.download("dolphin")
    Traceback (most recent call last):
    ValueError: There is no dataset 'dolphin'. Choose from dolphins, as733, ...
    """
    if (seconds := real_number(seconds, "seconds")) <= 0:
        raise ValueError(f"seconds must be positive, not {seconds:g}.")
    missing = [name for name in names or registry() if not _is_sound(name)]
    failures = []
    for name in missing:
        try:
            _fetch(name, seconds)
        except (ValueError, OSError) as error:
            addresses = ", ".join(file["url"] for file in entry(name)["files"])
            failures.append(f"Could not download {name} from {addresses}: {error}.")
    if failures:
        advice = (
            "Nothing of what failed was kept. Try again, or put your own copy in a folder "
            "and name that folder in MARKOVSGD_DATA."
        )
        raise ValueError("\n".join([*failures, advice]))
    return cache_folder()


def _is_sound(name: str) -> bool:
    paths = locate(name)
    try:
        return paths is not None and verified(name, paths) is not None
    except ValueError:
        return False


def _fetch(name: str, seconds: float) -> None:
    files, cache, deadline = entry(name)["files"], cache_folder(), time.monotonic() + seconds
    cache.mkdir(parents=True, exist_ok=True)
    # Inside the cache, so that the last step is a rename.
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        try:
            drafts = [_fetch_file(file, Path(folder), deadline) for file in files]
        except _TooSlow:
            raise ValueError(f"it took more than {seconds:g} s; seconds= allows more") from None
        verified(name, drafts)
        for file, draft in zip(files, drafts, strict=True):
            (cache / file["name"]).parent.mkdir(exist_ok=True)
            draft.replace(cache / file["name"])


def _fetch_file(file: dict[str, Any], folder: Path, deadline: float) -> Path:
    draft = folder / Path(file["name"]).name
    target = folder / "archive" if "member" in file else draft
    with target.open("wb") as output:
        _transfer(file["url"], output, deadline)
    if "member" in file:
        try:
            _extract(target, file["member"], draft, zipped=file["url"].endswith(".zip"))
        except DAMAGE as error:
            raise ValueError(f"the archive is cut off or has changed ({error})") from error
    return draft


def _transfer(url: str, output: BinaryIO, deadline: float) -> None:
    """A socket's timeout starts afresh with every byte, so a thread lets us stop waiting.

    Once `output` is closed, the thread ends at its next write.
    """
    import pooch

    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=STALL_SECONDS)
    errors: list[Exception] = []

    def work() -> None:
        try:
            downloader(url, output, None)
        except Exception as error:  # reported by the thread that waits
            errors.append(error)

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    # In short waits, since on Windows Ctrl-C does not interrupt one.
    while worker.is_alive():
        if time.monotonic() > deadline:
            raise _TooSlow
        worker.join(0.1)
    if errors:
        raise ValueError(f"the transfer failed or was cut off ({errors[0]})") from errors[0]


def _extract(archive: Path, member: str, draft: Path, *, zipped: bool) -> None:
    """Copy out one member, so that no path inside the archive decides where anything goes."""
    if zipped:
        with zipfile.ZipFile(archive) as bundle:
            draft.write_bytes(bundle.read(member))
        return
    with tarfile.open(archive) as tar, draft.open("wb") as output:
        source = tar.extractfile(member)
        if source is None:
            raise ValueError(f"{member} is not a file")
        shutil.copyfileobj(source, output)
