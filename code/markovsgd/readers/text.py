"""From a path to text, within the limits on size, and messages that name a line."""

import io
import json
import os
import re
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

import chardet
from xopen import xopen

from ..notices import notify
from ..wording import listed, printable, quoted
from ._options import Options

MAX_BYTES = 256 * 2**20
MAX_LINES = 10_000_000
MAX_LINE_LENGTH = 2**20
MAX_PACKINGS = 3

FilePath = str | os.PathLike[str]

_XML_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["'](?!(?i:utf))([\w-]+)""")
_DAMAGE = (EOFError, ImportError, OSError, RuntimeError, UnicodeError, zlib.error)
_CLUTTER = re.compile(r"__MACOSX/|(^|/)(\.|readme|licen[cs]e)[^/]*$", re.I)
_GRAPH_NAME = re.compile(r"\.(gml|graphml|mtx|net|paj|edges|edgelist)(\.gz)?$|(^|/)out\.", re.I)


def on_lines(lines: list[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {listed(lines, show=str)}"


class Source:
    """The text of one file, with ``\\n`` line ends and its skipped lines left empty."""

    def __init__(self, path: FilePath, options: Options) -> None:
        self.name, self.options = printable(Path(path).name), options
        if fault := options.fault():
            raise self.error(fault)
        with open(path, "rb") as stream:
            data = self._read(stream)
        for _ in range(MAX_PACKINGS + 1):
            if (unpacked := self._unpack(data)) is None:
                break
            data = unpacked
        else:
            raise self.error(f"it is packed more than {MAX_PACKINGS} times over. Unpack it first")
        text = self._decode(data).lstrip("\ufeff").removesuffix("\x1a")
        if "\r" in text:
            # Python's csv module ends rows with \r\r\n in a file opened carelessly on Windows.
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        *skipped, rest = text.split("\n", min(options.skip, len(text)))
        self.text = "\n" * options.skip + rest if len(skipped) == options.skip else ""
        if "\0" in self.text:
            line = self.line_at(self.text.index("\0"))
            raise self.error("a zero byte: the file is damaged, or is not text", line)
        if not self.text or self.text.isspace():
            raise self.error("the file is empty" + " after the skipped lines" * bool(options.skip))

    def error(self, text: str, line: int | None = None) -> ValueError:
        place = f"{self.name}, line {line}" if line else self.name
        return ValueError(f"{place}: {self.options.with_flags(text)}.")

    def notify(self, text: str) -> None:
        notify(f"{self.name}: {self.options.with_flags(text)}.")

    def line_at(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    def check_line_lengths(self) -> None:
        start = 0
        while start + MAX_LINE_LENGTH < len(self.text):
            end = self.text.rfind("\n", start, start + MAX_LINE_LENGTH + 1)
            if end < 0:
                problem = f"the line is longer than the limit of {MAX_LINE_LENGTH:,} characters"
                raise self.error(problem, self.line_at(start))
            start = end + 1

    def lines(self) -> list[str]:
        self.check_line_lengths()
        return self.text.removesuffix("\n").split("\n")

    def _read(self, stream: Any) -> bytes:
        chunks: list[bytes] = []
        size = lines = 0
        while True:
            try:
                chunk = stream.read1(2**16)
            except Exception as error:  # each of xopen's back ends has errors of its own
                problem = f"the file is cut off or damaged ({printable(str(error))})"
                raise self.error(f"{problem}. Fetch it again", lines + 1) from None
            if not chunk:
                return b"".join(chunks)
            chunks.append(chunk)
            size += len(chunk)
            lines += max(chunk.count(b"\n"), b"\r" in chunk and chunk.count(b"\r"))
            if size > MAX_BYTES:
                raise self.error(f"it holds more than the limit of {MAX_BYTES >> 20} MiB")
            if lines > MAX_LINES:
                raise self.error(f"it has more than the limit of {MAX_LINES:,} lines")

    def _unpack(self, data: bytes) -> bytes | None:
        packed = io.BytesIO(data)
        try:
            if (stream := xopen(packed, "rb", threads=0)) is not packed:
                return self._read(stream)
            if data.startswith((b"PK\3\4", b"PK\5\6")):
                with zipfile.ZipFile(packed) as archive:
                    name = self._choose([n for n in archive.namelist() if not n.endswith("/")])
                    # zipfile unpacks the other methods in one piece, whatever the size.
                    if archive.getinfo(name).compress_type > zipfile.ZIP_DEFLATED:
                        raise self.error("the archive uses an unusual method. Unpack it first")
                    return self._read(archive.open(name))
            if data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:257]:
                with tarfile.open(fileobj=packed, mode="r:") as tape:
                    name = self._choose([item.name for item in tape if item.isfile()])
                    return self._read(tape.extractfile(name))
        except (*_DAMAGE, zipfile.BadZipFile, tarfile.TarError) as error:
            problem = f"the archive is cut off, damaged or locked ({printable(str(error))})"
            raise self.error(f"{problem}. Fetch it again, or unpack it first") from None
        return None

    def _choose(self, names: list[str]) -> str:
        if "[Content_Types].xml" in names or "mimetype" in names:
            raise self.error("this is a workbook or a document. Save the sheet as CSV")
        if (member := self.options.member) is not None:
            found = [name for name in names if member in (name, name.rpartition("/")[2])]
        else:
            found = [name for name in names if not _CLUTTER.search(name)]
            found = [name for name in found if _GRAPH_NAME.search(name)] or found
        if len(found) != 1:
            holds = f"the archive holds {listed(names, 10) or 'no file'}"
            raise self.error(f"{holds}. Name one with member=")
        if member is None and len(names) > 1:
            self.notify(f"read {quoted(found[0])}, of {len(names)} files; member= chooses another")
        return found[0]

    def _decode(self, data: bytes) -> str:
        encoding = self.options.encoding or _detect_encoding(data)
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            line = data[: error.start].decode(encoding, "replace").count("\n") + 1
            problem = f"the file is damaged, or is not {encoding}. Name the encoding with encoding="
            raise self.error(problem, line) from None
        except (LookupError, ValueError):
            raise self.error(f"{quoted(encoding)} is not an encoding. Set encoding=") from None
        if encoding == "Windows-1252" and not self.options.encoding and not text.isascii():
            self.notify(f"read as {encoding}; encoding= names another encoding")
        return text


def _detect_encoding(data: bytes) -> str:
    # expat would read the declaration itself, but not a multi-byte one such as Shift_JIS.
    if declared := _XML_ENCODING.match(data[:200]):
        return declared[1].decode()
    # chardet misjudges the byte order of UTF-16 that is mostly digits, so it is offered one.
    unicode = json.detect_encoding(data)
    found = chardet.detect(
        data.removesuffix(b"\x1a"),
        max_bytes=len(data) + 1,
        include_encodings=[unicode, "cp1252"],
        no_match_encoding=unicode,
    )
    return found["encoding"] or unicode
