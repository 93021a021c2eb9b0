"""From lines to rows of text cells: the separator, quoting and comments."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..wording import quoted
from ._numbers import SHEET_ERROR, is_number, is_text
from .text import MAX_LINE_LENGTH, Source, on_lines

MAX_COLUMNS = 10_000
SPACES = " "
ONE_COLUMN = "\n"
_NAMED = {"tab": "\t", "\\t": "\t", "space": SPACES, "none": ONE_COLUMN}
_QUOTED = r'"((?:[^"]++|"")*+)"'
# A word is quoted, a tuple such as networkx writes for a grid's nodes, or anything unspaced.
_WORD = re.compile(rf"{_QUOTED}(?![^ \t])|(\([^(),]*+,[^()]*+\)(?![^ \t])|[^ \t]+)")
_ENCLOSED = re.compile(r'"[^"]*+"|\([^(),]*+,[^()]*+\)')
_REMARK = re.compile(r"[ \t][#%][ \t]")
_RULE = re.compile(r"[ \t|+:]*+(-{3,}+[ \t|+:]*+){2,}")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Rows(NamedTuple):
    rows: list[Row]
    separator: str
    comments: list[Row]


def split_rows(
    source: Source, lines: list[str], separator: str | None, comments: str | None, *, pairs: bool
) -> Rows:
    """Split `lines` into rows, leaving out empty ones. With `pairs`, one column is unlikely."""
    filled = [number for number, line in enumerate(lines) if line.strip()]
    if len(filled) > 1 and lines[filled[0]].startswith("```") and lines[filled[-1]] == "```":
        lines[filled.pop(0)] = lines[filled.pop()] = ""
    if filled and (hint := re.fullmatch(r'"?sep=(.)"?\1*', lines[filled[0]])):
        separator, lines[filled.pop(0)] = separator or hint[1], ""
    if separator is None and len(filled) > 2 and _RULE.fullmatch(lines[filled[1]]):
        source.notify(
            f"took line {filled[1] + 1} for a rule under the header; "
            f"to keep it, set {source.option('separator')}"
        )
        lines[filled.pop(1)] = ""
    marks = tuple({None: "#%", "none": ""}.get(comments, comments or ""))
    remarks = {n for n in filled if lines[n].lstrip().startswith(marks)}
    remarks = {n for n in remarks if not SHEET_ERROR.match(lines[n])}
    if separator is None:
        # Lines such as "#tag #other" may be all that there is to go by.
        prose = {n for n in remarks if re.match(r"\s*[#%]+(\s|$)", lines[n])}
        ignored = prose if pairs or len(filled) - len(remarks) < 2 else remarks
        plain = [n for n in filled if n not in ignored] or filled
        sample = plain if len(plain) < 400 else plain[:200] + plain[-200:]
        separator = _sniff(source, [lines[n] for n in sample], pairs)
    separator = _NAMED.get(separator, separator)
    if len(separator) != 1 or separator == '"':
        choices = "one character, 'tab', 'space' or 'none'"
        raise source.error(f"{source.option('separator')} takes {choices}")
    rows = list(_split(source, lines, separator, remarks))
    marked = [row for row in rows if row.line - 1 in remarks]
    if comments is None and marked:
        marked = _comments_among(source, marked, rows, separator)
    dropped = {row.line for row in marked}
    rows = [row for row in rows if row.line not in dropped]
    if not pairs and not any(any(row.cells[1:]) for row in rows):
        return Rows([Row(line, cells[:1]) for line, cells in rows], ONE_COLUMN, marked)
    return Rows(rows, separator, marked)


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells. A tie goes to the later rows, since titles come first."""
    widths = Counter(len(row.cells) for row in reversed(rows[:1000]))
    return widths.most_common(1)[0][0] if rows else 0


def words(line: str) -> list[str]:
    if '"' in line or "(" in line:
        return [bare or inner.replace('""', '"') for inner, bare in _WORD.findall(line)]
    return list(filter(None, line.replace("\t", " ").split(" ")))


def _sniff(source: Source, lines: list[str], pairs: bool) -> str:
    """The separator on whose number of cells most lines agree."""
    bare = [_ENCLOSED.sub("x", line) for line in lines]
    bare = [_REMARK.split(line)[0] if "\t" not in line else line for line in bare]

    def agreement(separator: str) -> int:
        widths = (len(words(s) if separator == SPACES else s.split(separator)) for s in bare)
        return max(Counter(width for width in widths if width > 1).values(), default=0)

    best = max("\t;,", key=agreement)
    score, spaced = agreement(best), agreement(SPACES)
    if not pairs and _is_one_column(source, lines, max(score, spaced)):
        return ONE_COLUMN
    piped = agreement("|")
    if piped > score and (piped > spaced or " | " in bare[-1]):
        return "|"
    if 2 * score < spaced or not score:
        return SPACES if spaced or pairs else ONE_COLUMN
    if best == "\t":
        mixed = all(is_number(word) for line in bare for word in words(line))
        mixed &= not all(is_number(cell) for line in bare for cell in line.split("\t"))
        return SPACES if spaced > score or (mixed and spaced == score) else best
    # In "a b 1,5" the comma is a decimal mark, and in "1, 5" it is not.
    around = [word for line in bare[len(bare) // 2 :] for word in words(line) if best in word]
    if spaced >= score and all(is_number(word) and word[-1] != "," for word in around):
        return SPACES
    if spaced == len(bare) and not all(", " in line for line in bare if best in line):
        titled = set(words(bare[0])).isdisjoint(word for line in bare[1:] for word in words(line))
        if not all(best in line for line in bare[titled:]):
            return SPACES
        if all(best in word for line in bare for word in words(line)):
            source.notify(
                f"split at '{best}', not at spaces; {source.option('separator')} settles it"
            )
    return best


def _is_one_column(source: Source, lines: list[str], agreement: int) -> bool:
    """Is 20,5 or 1 200 one number here, or two?"""
    first = next((i for i, line in enumerate(lines) if is_number(line)), len(lines))
    numbers = lines[first:]
    if sum(is_number(s) and not re.search("[, ]", s.strip()) for s in numbers) > agreement:
        return True
    if not numbers or any(is_text(line.strip('"')) for line in numbers):
        return False
    marks = [mark for mark in ", " if all(mark in line.strip() for line in numbers)]
    if first:
        name = re.sub(r'"[^"]*"', "x", lines[first - 1]).strip().lstrip("#% ")
        if "," in marks and "," in name:
            return _is_one_name(source, name, numbers)
        return not any(mark in name for mark in marks)
    if not marks or any(re.search(r",0\d", line) for line in numbers):
        return True
    if "," in marks:
        _doubt_comma(source, lines[0])
    return False


def _is_one_name(source: Source, header: str, numbers: list[str]) -> bool:
    """Above 20,5 the header "x, °C" names one column, and "t,x" names two."""
    wholes = [re.sub(r"\D", "", line.partition(",")[0]) for line in numbers]
    counting = all((len(a), a) < (len(b), b) for a, b in pairwise(wholes))
    if ", " in header and not counting:
        source.notify(
            f"read {quoted(numbers[0])} as one number, under {quoted(header)}; if those are two "
            f"columns, set {source.option('separator')} to ','"
        )
        return True
    if ", " in header or not counting:
        _doubt_comma(source, numbers[0])
    return False


def _doubt_comma(source: Source, line: str) -> None:
    source.notify(
        f"read {quoted(line)} as two columns; if the comma is a decimal mark, "
        f"set {source.option('separator')} to 'none'"
    )


def _split(source: Source, lines: list[str], separator: str, remarks: set[int]) -> Iterator[Row]:
    escaped, pad = re.escape(separator), "[ ]*+" if separator == "\t" else r"[ \t]*+"
    cell = re.compile(rf"{pad}{_QUOTED}{pad}(?={escaped}|\Z)|([^{escaped}]*+)")
    unclosed = re.compile(rf'{pad}"(?:[^"]++|"")*+\Z')
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if separator == SPACES:
            cells = words(line)
            if "#" in line and "#" in cells[2:-1] and number - 1 not in remarks:
                del cells[cells.index("#", 2) :]
        elif '"' not in line:
            cells = [text.strip() for text in line.split(separator)]
        else:
            cells, position, continued = [], 0, False
            while position <= len(line):
                if number - 1 not in remarks and unclosed.match(line, position):
                    line, position = _close_quote(source, line[position:], number, numbered), 0
                    continued = True
                match = cell.match(line, position)
                assert match is not None  # the second alternative matches anything
                if match[1] is None and continued and match[2].lstrip()[:1] == '"':
                    raise source.error("a quotation mark opens here and is not closed", number)
                cells.append(match[2].strip() if match[1] is None else match[1].replace('""', '"'))
                position = match.end() + 1
        if len(cells) > MAX_COLUMNS and number - 1 not in remarks:
            raise source.error(f"more columns than the limit of {MAX_COLUMNS:,}", number)
        if any(cells) or (separator == ONE_COLUMN and '"' in line):
            yield Row(number, cells)


def _close_quote(source: Source, start: str, number: int, rest: Iterator[tuple[int, str]]) -> str:
    parts, length = [start], len(start)
    for _, line in rest:
        parts.append(line)
        length += len(line) + 1
        if length > MAX_LINE_LENGTH:
            break
        if '"' in line.replace('""', ""):
            return "\n".join(parts)
    raise source.error("a quotation mark opens here and is not closed; is the file cut off", number)


def _comments_among(
    source: Source, marked: list[Row], rows: list[Row], separator: str
) -> list[Row]:
    """Which rows that start with # or % are comments? The others start with a label like #tag."""
    lines = {row.line for row in marked}
    plain = [row for row in rows if row.line not in lines]
    width = usual_width(plain or [row for row in marked if row.cells[0].strip("#%")])
    body = [row.cells for row in plain[:200] if len(row.cells) == width and all(row.cells[:2])]
    body = body[1:] or body
    numeric = [i for i in range(width) if body and all(is_number(cells[i]) for cells in body)]
    alike = [row for row in marked if len(row.cells) == width > 1 and any(row.cells[1:])]
    labels = {cell for row in plain + alike for cell in row.cells[1:]} if alike else set()
    kept, skipped, doubtful = set(), [], []
    for row in alike:
        first = row.cells[0]
        prose = re.match(r"[#%]+(\s|$)", first) is not None
        above = not plain or row.line < plain[0].line
        misfit = any(is_text(row.cells[i]) for i in numeric if i)
        if first in labels:
            kept.add(row.line)
        elif above + prose + misfit > 1:
            continue
        elif misfit or (prose and separator == SPACES) or (0 in numeric and is_number(first[1:])):
            skipped.append(row.line)
        else:
            kept.add(row.line)
            doubtful.append(row.line)
    option = source.option("comments")
    if skipped:
        source.notify(f"skipped {on_lines(skipped)} as comment; to keep it, set {option} to 'none'")
    if doubtful:
        source.notify(f"read {on_lines(doubtful)} as data, not comment; {option} names the marks")
    return [row for row in marked if row.line not in kept]
