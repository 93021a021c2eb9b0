"""Reports of what the library repaired, merged or left out."""

import warnings


class Notice(UserWarning):
    """The warning that reports a repair, a fallback or a doubt. The result is still usable.

    Examples
    --------
    >>> import warnings
    >>> import markovsgd as ms
    >>> with warnings.catch_warnings(record=True, action="always", category=ms.Notice) as seen:
    ...     chain = ms.Chain([[0.333333] * 3] * 3)
    >>> "renormalised" in str(seen[0].message)
    True
    """


def notify(text: str) -> None:
    warnings.warn(text, Notice, stacklevel=3)
