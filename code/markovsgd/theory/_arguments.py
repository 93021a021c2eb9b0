"""Validation of the times and lags at which exact results are asked for."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import finite_array


def whole_numbers(values: ArrayLike, name: str, least: int = 0) -> NDArray[np.int64]:
    array = finite_array(values, name)
    if (wrong := array[(array < least) | (array > 2**62) | (array != np.floor(array))]).size:
        raise ValueError(f"{name} must be whole numbers from {least} to 2^62, not {wrong[0]:g}.")
    return array.astype(np.int64)
