"""From a path to text: unpacking, decoding, the limits on size, and messages that name a line."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

from markovsgd.notices import notify

from ..wording import listed, printable, quoted

MAX_BYTES = 256 * 2**20
MAX_LINES = 10_000_000
MAX_LINE_LENGTH = 2**20
MAX_PACKINGS = 3

FilePath = str | os.PathLike[str]

_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_CLUTTER = re.compile(r"__MACOSX/|(^|/)(\.|readme|licen[cs]e)[^/]*$", re.I)
_GRAPH_NAME = re.compile(r"\.(gml|graphml|mtx|net|paj|edges|edgelist)(\.gz)?$|(^|/)out\.", re.I)
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]


def on_lines(lines: list[int]) -> str:
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"


class Source:
    """The text of one file, with ``\\n`` line ends, and the wording of messages about it."""

    def __init__(
        self, path: FilePath, encoding: str | None, member: str | None, *, flags: str = "--"
    ) -> None:
        self.name = printable(Path(path).name)
        self._flags = flags
        with open(path, "rb") as stream:
            data = self._read(stream)
        for _ in range(MAX_PACKINGS + 1):
            unpacked = self._unpack(data, member)
            if unpacked is None:
                break
            data = unpacked
        else:
            raise self.error(f"it is packed more than {MAX_PACKINGS} times over. Unpack it first")
        text = self._decode(data, encoding).lstrip("\ufeff").removesuffix("\x1a")
        # Python's csv module ends rows with \r\r\n when a file is opened carelessly on Windows.
        self.text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        if "\0" in self.text:
            line = self.line_at(self.text.index("\0"))
            raise self.error("a zero byte: the file is damaged, or is not text", line)
        if not self.text or self.text.isspace():
            raise self.error("the file is empty")

    def error(self, text: str, line: int | None = None) -> ValueError:
        return ValueError(f"{self.name}{f', line {line}' if line else ''}: {text}.")

    def notify(self, text: str) -> None:
        notify(f"{self.name}: {text}.")

    def option(self, name: str) -> str:
        """An option as Python and the command line spell it."""
        return f"{name}= ({self._flags}{name})"

    def line_at(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    def lines(self) -> list[str]:
        lines = self.text.removesuffix("\n").split("\n")
        longest = max(lines, key=len)
        if len(longest) > MAX_LINE_LENGTH:
            problem = f"the line is longer than the limit of {MAX_LINE_LENGTH:,} characters"
            raise self.error(problem, lines.index(longest) + 1)
        return lines

    def _read(self, stream: Any) -> bytearray:
        data, lines = bytearray(), 0
        try:
            while chunk := stream.read1(2**16):
                data += chunk
                lines += max(chunk.count(b"\n"), chunk.count(b"\r"))
                if len(data) > MAX_BYTES:
                    raise self.error(f"it holds more than the limit of {MAX_BYTES >> 20} MiB")
                if lines > MAX_LINES:
                    raise self.error(f"it has more than the limit of {MAX_LINES:,} lines")
        except _DAMAGE as error:
            problem = f"the file is cut off or damaged ({error}). Fetch it again"
            raise self.error(problem, lines + 1) from None
        return data

    def _unpack(self, data: bytearray, member: str | None) -> bytearray | None:
        if data.startswith(b"\x1f\x8b"):
            return self._read(gzip.open(io.BytesIO(data)))
        if re.match(rb"BZh\d1AY&SY", data):
            return self._read(bz2.open(io.BytesIO(data)))
        if data.startswith(b"\xfd7zXZ"):
            return self._read(lzma.open(io.BytesIO(data)))
        try:
            if data.startswith((b"PK\3\4", b"PK\5\6")):
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    names = [name for name in archive.namelist() if not name.endswith("/")]
                    entry = archive.getinfo(self._choose(names, member))
                    # zipfile unpacks the other methods in one piece, whatever the size.
                    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        raise self.error("the archive uses an unusual method. Unpack it first")
                    return self._read(archive.open(entry.filename))
            if data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:257]:
                with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tape:
                    names = [item.name for item in tape if item.isfile()]
                    return self._read(tape.extractfile(self._choose(names, member)))
        except (*_DAMAGE, RuntimeError, UnicodeError) as error:
            problem = f"the archive is cut off, damaged or locked ({printable(str(error))})"
            raise self.error(f"{problem}. Fetch it again, or unpack it first") from None
        return None

    def _choose(self, names: list[str], member: str | None) -> str:
        if "[Content_Types].xml" in names or "mimetype" in names:
            raise self.error("this is a workbook or a document. Save the sheet as CSV")
        if member is not None:
            found = [name for name in names if member in (name, name.rpartition("/")[2])]
        else:
            found = [name for name in names if not _CLUTTER.search(name)]
            found = [name for name in found if _GRAPH_NAME.search(name)] or found
        if len(found) != 1:
            holds = f"the archive holds {listed(names, 10) or 'no file'}"
            raise self.error(f"{holds}. Name one with {self.option('member')}")
        if member is None and len(names) > 1:
            self.notify(
                f"read {quoted(found[0])}, of {len(names)} files in the archive; "
                f"{self.option('member')} chooses another"
            )
        return found[0]

    def _decode(self, data: bytearray, encoding: str | None) -> str:
        encoding = encoding or _evident_encoding(data)
        advice = f"Name its encoding with {self.option('encoding')}"
        try:
            return data.decode(encoding or "utf-8")
        except LookupError:
            raise self.error(f"{quoted(encoding)} is not an encoding. {advice}") from None
        except UnicodeDecodeError as error:
            line = data[: error.start].decode(encoding or "utf-8", "replace").count("\n") + 1
        # A file that is partly UTF-8 is damaged: one label could be spelt in two ways.
        if encoding is None and data.decode("utf-8", "ignore").isascii() and b"\0" not in data:
            text = data.decode("cp1252", "replace")
            if "\ufffd" not in text:
                self.notify(
                    f"line {line} is not UTF-8, so the file was read as Windows-1252; "
                    f"{self.option('encoding')} names another encoding"
                )
                return text
        raise self.error(
            f"the file is damaged, or is not {encoding or 'UTF-8'} text. {advice}", line
        )


def _evident_encoding(data: bytearray) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:2000:2], data[1:2000:2]
    if odd.count(0) > len(odd) / 4 + 4 * even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 4 + 4 * odd.count(0):
        return "utf-16-be"
    declared = re.match(rb"""<\?xml[^>]*encoding=["'](?!(?i:utf))([\w-]+)""", data[:200])
    return declared[1].decode() if declared else None
