"""Which of the datasets that the chapters ask for are absent from this machine."""

from markovsgd.datasets.registry import locate, registry

from ..pages import Book

FILE = "stand-ins.txt"
# The features of nodes are made from these images.
IMPLIED = {"cifar10": "node_features("}


def statement(book: Book) -> str:
    """One sentence that names them, or nothing if all are present."""
    code = "".join(page.text for page in map(book.page, book.names) if page.is_notebook)
    absent = [
        entry["title"].partition(" (")[0]
        for name, entry in registry().items()
        if (f'"{name}"' in code or IMPLIED.get(name, f'"{name}"') in code) and not locate(name)
    ]
    return f"Other data stands in for what this build lacked: {'; '.join(absent)}." * bool(absent)
