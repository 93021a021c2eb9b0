"""Validation of arguments, with errors that name the cause and the way out."""

import numbers
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def whole_number(value: Any, name: str, least: int = 1) -> int:
    """``value`` as an int. A float such as 1e5 is accepted."""
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (real and least <= value < np.inf and value == int(value)):
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def finite_array(value: Any, name: str) -> Floats:
    """A copy of ``value`` as finite floats."""
    try:
        if np.iscomplexobj(value):
            raise TypeError("they are complex")
        array = np.array(value, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers in a regular shape: {error}") from None
    if not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        at = f" at index {where}" if where else ""
        raise ValueError(f"{name} has a missing or infinite value{at}; all must be finite.")
    return array


def real_number(value: Any, name: str) -> float:
    array = finite_array(value, name)
    if array.ndim:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}.")
    return float(array)


def vector(value: Any, dimension: int, name: str) -> Floats:
    """``value`` with shape (dimension,). One number stands for every coordinate."""
    array = finite_array(value, name)
    if array.shape not in ((), (dimension,)):
        raise ValueError(f"{name} must have shape ({dimension},), not {array.shape}.")
    return np.full(dimension, array)


def some(items: Iterable[Any], most: int = 5) -> str:
    """The first few items, quoted, for a message."""
    items = list(items)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(repr, items[:most])) + more


def node_values(values: Any, labels: Sequence[Hashable], name: str = "f") -> Floats:
    """One row a node, (n,) or (n, d). Mappings and pandas objects join by label."""
    if hasattr(values, "iloc"):
        if not values.index.is_unique:
            repeated = values.index[values.index.duplicated()].unique()
            raise ValueError(f"{name} has more than one value for {some(repeated)}.")
        values = dict(zip(values.index, values.to_numpy(), strict=True))
    if hasattr(values, "keys"):
        if missing := [label for label in labels if label not in values]:
            raise ValueError(f"{name} has no value for {some(missing)}; every node needs one.")
        values = [values[label] for label in labels]
    array = finite_array(values, name)
    if array.ndim not in (1, 2) or len(array) != len(labels) or not array.size:
        n = len(labels)
        raise ValueError(
            f"{name} must have one row a node, shape ({n},) or ({n}, d), not {array.shape}."
        )
    return array


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """``array`` made read-only, since results computed from it are cached."""
    array.setflags(write=False)
    return array
