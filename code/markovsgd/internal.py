"""The mark that tells an interface between the library's folders from its public promise."""

from collections.abc import Callable
from typing import Any, TypeVar

_Method = TypeVar("_Method", bound=Callable[..., Any])

# Sphinx leaves a member with this field out of the library reference, and its overrides too.
MARK = "Internal: for the library's other folders, and free to change.\n\n:meta private:"


def internal(method: _Method) -> _Method:
    """Offer a method of a public class to the other folders, and promise users nothing."""
    method.__doc__ = f"{method.__doc__}\n\n{MARK}"
    return method
