"""The files of ``data/``, which a wheel carries inside the package."""

from pathlib import Path


def data_file(name: str) -> Path:
    package = Path(__file__).parents[1]
    installed = package / "_data"
    return (installed if installed.is_dir() else package.parents[1] / "data") / name
