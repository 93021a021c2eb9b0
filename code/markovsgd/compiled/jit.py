"""Compilation with numba, cached on disk where that is possible and never stale."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import overload

# No fast-math and no fused multiply-adds: either would make the bits depend on the processor.
_OPTIONS = {"error_model": "numpy"}


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a small function that kernels call. It is compiled into each of them."""
    options = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True, **_OPTIONS}
    # With prefer_literal a constant argument stays one, so that loops over it are unrolled.
    register = overload(function, jit_options=options, strict=False, prefer_literal=True)
    register(lambda *arguments, **keywords: function)
    return function


def kernel(function: Callable[..., Any], *, cache: bool = True, **options: Any) -> Any:
    """Compile ``function`` on first use. It runs without the interpreter lock."""
    compile_with = functools.partial(numba.njit, nogil=True, **_OPTIONS, **options)
    if not cache:
        return compile_with()(function)
    # numba watches only the kernel's own file, so the name carries a digest of what it calls.
    digest = hashlib.sha256(b"".join(map(_contents, sorted(_source_files(function)))))
    function.__qualname__ += "_" + digest.hexdigest()[:12]
    try:
        return compile_with(cache=True)(function)
    except RuntimeError:  # Neither the installation nor the home folder is writable.
        return compile_with()(function)


@functools.cache
def _contents(file: str) -> bytes:
    return Path(file).read_bytes()


def _source_files(function: Callable[..., Any]) -> set[str]:
    """The files of ``function`` and of the library's functions and classes that it reaches."""
    files, seen, pending = {__file__}, set(), [function]
    while pending:
        item = inspect.unwrap(pending.pop())
        ours = inspect.isfunction(item) and item.__module__.startswith("markovsgd.")
        if ours and item not in seen:
            seen.add(item)
            files.add(item.__code__.co_filename)
            names = inspect.getclosurevars(item)
            pending += filter(callable, [*names.globals.values(), *names.nonlocals.values()])
    return files
