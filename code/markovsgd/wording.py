"""Rows of text as a table, for a terminal and for a notebook. The first row is the header."""

import html
import re
import unicodedata
from collections.abc import Container, Iterable

Rows = list[list[str]]


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return "".join(
        c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text
    )


def quoted(label: object) -> str:
    text = str(label)
    return f"'{printable(text[:60])}{'...' * (len(text) > 60)}'"


def listed(labels: Iterable[object], most: int = 5) -> str:
    items = list(labels)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(quoted, items[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def text_table(rows: Rows, numeric: Container[int] = ()) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(widths[i]) if i in numeric else cell.ljust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )


def _escaped(text: str) -> str:
    # The spans keep MathJax from reading a name such as "$5 to $9".
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text))


def html_table(caption: str, rows: Rows, numeric: Container[int] = ()) -> str:
    def line(tag: str, row: list[str]) -> str:
        cells = (
            f'<{tag} style="text-align: {"right" if i in numeric else "left"}">'
            f"{_escaped(cell)}</{tag}>"
            for i, cell in enumerate(row)
        )
        return f"<tr>{''.join(cells)}</tr>"

    title = caption and f"<caption>{_escaped(caption)}</caption>"
    return (
        f'<table class="dataframe tex2jax_ignore mathjax_ignore">{title}'
        f"<thead>{line('th', rows[0])}</thead>"
        f"<tbody>{''.join(line('td', row) for row in rows[1:])}</tbody></table>"
    )


def html_notes(notes: Iterable[str]) -> str:
    items = "".join(f"<li>{_escaped(note)}</li>" for note in notes)
    return items and f'<ul style="margin-top: 0.8em">{items}</ul>'
