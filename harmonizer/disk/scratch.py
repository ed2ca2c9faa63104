"""Room on disk for what grows with a corpus. The files have no names, so they go when their process does."""

import errno
import os
import pickle
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Any

_BYTES_IN_MEMORY = 2**23
_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")


@contextmanager
def name_folder_in_errors(folder: object) -> Iterator[None]:
    """Names the folder in an error, which would otherwise seem to be about the file that is being read."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"The folder {folder} cannot be written to: {error.strerror}") from None


class Spill:
    """Values that are put aside. Their pickles never leave this process."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, value: Any) -> Any:
        """Returns the key under which `get` finds it."""
        with name_folder_in_errors(gettempdir()):
            position = self._file.seek(0, os.SEEK_END)
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        return position

    def get(self, key: Any) -> Any:
        self._file.seek(key)
        return pickle.load(self._file)


class NoSpill(Spill):
    """For values that would be loaded all at once anyway."""

    def put(self, value: Any) -> Any:
        return value

    def get(self, key: Any) -> Any:
        return key


class ScratchDatabase:
    """SQLite's temporary database, which stays in memory while it is small. A full disk raises `OSError`."""

    def __init__(self, *tables: str) -> None:
        self._connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._connection.close)
        self._connection.executescript(
            ";".join(["PRAGMA journal_mode = OFF", "PRAGMA cache_size = -16384", *tables])
        )

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._connection.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise _translated(error) from None

    def run_for_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._connection.executemany(statement, rows)
        except sqlite3.OperationalError as error:
            raise _translated(error) from None

    def batches(self, query: str, size: int) -> Iterator[list[Any]]:
        cursor = self.run(query)
        return iter(lambda: cursor.fetchmany(size), [])


def _translated(error: sqlite3.OperationalError) -> Exception:
    if error.sqlite_errorname.startswith(_DISK_FAULTS):
        return OSError(errno.ENOSPC, f"The folder for temporary files cannot be written to: {error}")
    return error


def as_key(text: str) -> bytes:
    """SQLite refuses a string with a lone surrogate, which a file's name can have."""
    return text.encode(errors="surrogatepass")


def from_key(key: bytes) -> str:
    return key.decode(errors="surrogatepass")
