"""Fetch datasets from their publishers. A file enters the cache only once it is verified."""

import shutil
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from .registry import DAMAGE, cache_folder, entry, locate, registry, verified


def download(*names: str) -> Path:
    """Download the named datasets, or all of them, into the user's cache; return that folder.

    The environment variable ``MARKOVSGD_CACHE`` moves the cache. A dataset that is already
    present and sound is skipped. One that fails leaves nothing behind and does not stop the
    others; a ValueError then lists each failure. The publishers' addresses are untried.

    Examples
    --------
    >>> from markovsgd import datasets
    >>> datasets.download("dolphin")
    Traceback (most recent call last):
    ValueError: There is no dataset 'dolphin'. Choose from dolphins, as733, ...
    """
    missing = [name for name in names or registry() if not _is_sound(name)]
    failures = []
    for name in missing:
        try:
            _fetch(name)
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


def _fetch(name: str) -> None:
    files, cache = entry(name)["files"], cache_folder()
    cache.mkdir(parents=True, exist_ok=True)
    # Inside the cache, so that the last step is a rename.
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        drafts = [_fetch_file(file, Path(folder)) for file in files]
        verified(name, drafts)
        for file, draft in zip(files, drafts, strict=True):
            (cache / file["name"]).parent.mkdir(exist_ok=True)
            draft.replace(cache / file["name"])


def _fetch_file(file: dict[str, Any], folder: Path) -> Path:
    import pooch

    draft = folder / Path(file["name"]).name
    target = folder / "archive" if "member" in file else draft
    try:
        pooch.HTTPDownloader(progressbar=sys.stderr.isatty())(file["url"], str(target), None)
    except OSError as error:
        raise ValueError(f"the transfer failed or was cut off ({error})") from error
    if "member" in file:
        try:
            _extract(target, file["member"], draft, zipped=file["url"].endswith(".zip"))
        except DAMAGE as error:
            raise ValueError(f"the archive is cut off or has changed ({error})") from error
    return draft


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
