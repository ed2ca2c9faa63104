"""Opening a file, gzipped or not, within the limits on its size."""

import gzip
import hashlib
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from harmonizer.corpus import Progress, no_progress
from harmonizer.problems import refusal

StrPath = str | PathLike[str]

CHUNK = 2**16
MAX_EXPANDED_BYTES = 32 * 2**30
MAX_DOCUMENT_BYTES = 16 * 2**20
MAX_EXPANSION = 200
_UNDECODED = re.compile("[\udc80-\udcff]")
_ARCHIVE_MARKS = (
    (0, b"PK\x03\x04"),
    (257, b"ustar"),
    (0, b"BZh9"),
    (0, b"\xfd7zXZ"),
    (0, b"\xd0\xcf\x11\xe0"),
)


class _Measured(io.RawIOBase):
    """The bytes as stored, hashed and counted as they pass. It never seeks, so pipes work too."""

    def __init__(self, file: BinaryIO, size: int, progress: Progress) -> None:
        self._file, self._size, self._progress = file, size, progress
        self.sha256 = hashlib.sha256()
        self.position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self.sha256.update(data)
        self.position += len(data)
        self._progress(self.position, self._size)
        return len(data)


class _Expanded(io.RawIOBase):
    def __init__(self, compressed: "io.BufferedReader[_Measured]") -> None:
        self._stored, self._gzip = compressed.raw, gzip.GzipFile(fileobj=compressed)
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._gzip.readinto(buffer)
        except EOFError:
            raise refusal("damaged-gzip", "The gzip file is cut short.") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise refusal("damaged-gzip", f"The gzip file is damaged: {error}.") from None
        self._position += size
        if self._position > MAX_EXPANDED_BYTES:
            raise refusal("too-large", f"The file expands to more than {MAX_EXPANDED_BYTES >> 30} GiB.")
        if self._position > max(4 * MAX_DOCUMENT_BYTES, MAX_EXPANSION * self._stored.position):
            raise refusal("too-large", f"The file expands to more than {MAX_EXPANSION} times its size.")
        return size


class Stream:
    """A file's content after any gunzipping. `head` is its first text, for telling the format."""

    def __init__(self, stored: _Measured) -> None:
        self._stored = stored
        self._bytes: io.BufferedReader[Any] = io.BufferedReader(stored, CHUNK)
        if self._bytes.peek().startswith(b"\x1f\x8b"):
            self._bytes = io.BufferedReader(_Expanded(self._bytes), CHUNK)
        head = self._bytes.peek()
        if any(head.startswith(mark, place) for place, mark in _ARCHIVE_MARKS):
            raise refusal("unknown-format", "This is an archive or a workbook. Unpack it, or save it as CSV.")
        self._encoding = json.detect_encoding(head)
        self.head = head.decode(self._encoding, errors="replace")

    @property
    def digest(self) -> str:
        """SHA-256 of the file as stored, once it has been read."""
        return self._stored.sha256.hexdigest()

    def chunks(self) -> Iterator[bytes]:
        return iter(partial(self._bytes.read, CHUNK), b"")

    def lines(self) -> Iterator[str]:
        text = io.TextIOWrapper(self._bytes, encoding=self._encoding, errors="surrogateescape")
        try:
            yield from _checked(text)
        except UnicodeDecodeError:
            raise refusal(
                "bad-encoding", f"The file starts as {self._encoding} and then breaks off."
            ) from None


def _checked(text: io.TextIOWrapper) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, MAX_DOCUMENT_BYTES), ""), start=1):
        if len(line) == MAX_DOCUMENT_BYTES:
            raise refusal("too-large", f"A line is longer than {len(line) >> 20} MiB.", line=number)
        if not line.isascii() and _UNDECODED.search(line):
            raise refusal("bad-encoding", "The line has a character that is not UTF-8.", line=number)
        yield line


@contextmanager
def opened(path: StrPath, progress: Progress = no_progress) -> Iterator[Stream]:
    try:
        file = Path(path).open("rb")  # noqa: SIM115 (only a failure to open is the user's problem)
    except OSError as error:
        raise refusal("unreadable-file", f"Cannot open the file: {error.strerror}.") from None
    with file:
        yield Stream(_Measured(file, Path(path).stat().st_size, progress))
