"""Estimates as text."""

import math


def in_context(value: float, low: float, high: float) -> tuple[str, str]:
    """A value and its interval, with enough digits to tell the ends apart at any offset."""
    size, width = max(abs(low), abs(high)), high - low
    digits = math.ceil(math.log10(size / width)) + 3 if 0 < width < math.inf else 6
    digits = min(max(digits, 3), 15)
    return f"{value:.{digits}g}", f"{low:.{digits}g} to {high:.{digits}g}"


def effective_size(ess: float) -> str:
    if not math.isfinite(ess):
        return "infinite" if ess > 0 else "undefined"
    return f"{ess:,.0f}" if 10 <= ess < 1e12 else f"{ess:.2g}"
