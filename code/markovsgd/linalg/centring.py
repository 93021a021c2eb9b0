"""Values less their mean, accurate under any offset, and their second moment."""

from typing import Any, NamedTuple

import numpy as np

from ..checks import Floats


class Centred(NamedTuple):
    """The original values are ``mean + scale * deviations``."""

    deviations: Floats
    mean: Any
    scale: float


def centre(values: Floats, law: Floats | None = None, *, rescale: bool = False) -> Centred:
    """Centre the rows on their plain mean, or on their mean under ``law``.

    A missing value, NaN, is passed over and gets the deviation 0. With ``rescale`` the deviations
    are of order 1, so their squares cannot overflow; constant values then have the scale 0.
    """
    missing = np.isnan(values)
    # Subtracting a likely value first is exact when the offset dwarfs the spread.
    likely = ~missing.reshape(len(values), -1).any(axis=1) if law is None else law
    origin = values[likely.argmax()]
    with np.errstate(over="ignore", invalid="ignore"):  # callers refuse what is out of range
        deviations = values - origin
        deviations[missing] = 0
        scale = float(np.abs(deviations).max()) if rescale else 1.0
        deviations /= scale or 1.0
        shift = deviations.sum(axis=0) / (~missing).sum(axis=0) if law is None else law @ deviations
        deviations -= shift
        deviations[missing] = 0
        return Centred(deviations, origin + shift * scale, scale)


def second_moment(values: Floats, weights: Floats) -> Floats:
    """Σ_i weights[i] values[i] values[i]ᵀ."""
    return values.T @ (weights[:, None] * values)
