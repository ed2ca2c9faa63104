"""The file store. A file's name is its SHA-256, so it never changes and storing it twice is harmless."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from django.conf import settings


class StoredFile(NamedTuple):
    sha256: str
    size: int


def path_of(digest: str) -> Path:
    return Path(settings.DATA_DIR, "files", digest[:2], digest)


def keep(source: Path) -> StoredFile:
    """Move a finished file from the data folder's `tmp` into the store, whole or not at all."""
    with source.open("rb") as file:
        stored = StoredFile(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
        os.fsync(file.fileno())
    target = path_of(stored.sha256)
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
    return stored


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        yield Path(folder)


class Files:
    """The store as the harmonizer uses it. What is `put` is held back until `staged` ends well."""

    def __init__(self, staging: Path | None = None) -> None:
        self._staging = staging

    def get(self, digest: str) -> bytes:
        return path_of(digest).read_bytes()

    def put(self, content: bytes) -> str:
        if self._staging is None:
            raise RuntimeError("Files can only be added inside staged().")
        digest = hashlib.sha256(content).hexdigest()
        (self._staging / digest).write_bytes(content)
        return digest


@contextmanager
def staged() -> Iterator[Files]:
    with scratch() as folder:
        yield Files(folder)
        for path in list(folder.iterdir()):
            keep(path)
