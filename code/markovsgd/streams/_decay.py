"""Sequences that are positive sums of decaying exponentials.

The autocovariance of each built-in stream has this form, power laws included. It gives any lag
at the same cost, and turns the error of SGD into a small linear recursion for each term.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# exp(−700) is still a normal float, and 0 × 700 is 0 where 0 × ∞ is not.
_FASTEST = 700.0
_LAGS_AT_ONCE = 1024


@dataclass(frozen=True)
class Decay:
    """The sequence Σ_i weights[i] exp(−rates[i] (k − 1)) for k = 1, 2, …

    Rates are stored in place of ratios because 1 − 1e-20 is not a float.
    """

    weights: NDArray[np.float64]
    rates: NDArray[np.float64]

    def at(self, lags: NDArray, *, zero: float) -> NDArray[np.float64]:
        """The values at these lags, with `zero` at lag 0."""
        beyond = np.maximum(lags.ravel() - 1.0, 0.0)
        values = np.empty(beyond.size)
        for first in range(0, beyond.size, _LAGS_AT_ONCE):
            block = slice(first, first + _LAGS_AT_ONCE)
            values[block] = np.exp(-np.outer(beyond[block], self.rates)) @ self.weights
        return np.where(lags == 0, zero, values.reshape(lags.shape))


def rates_of(leave: NDArray[np.floating]) -> NDArray[np.float64]:
    """−log(1 − leave): the rate of a decay that loses this fraction at each step."""
    with np.errstate(divide="ignore"):
        return np.minimum(-np.log1p(-np.minimum(leave, 1.0)), _FASTEST)
