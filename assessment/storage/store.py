"""The file store. A file's name is its SHA-256, so it never changes and storing it twice is harmless.

Only this package knows where files lie: in Django's default storage, which need not be a folder.
"""

import hashlib
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, storages

from assessment.storage import locks

# A bucket cannot renew a file's date. An empty file in this folder says when the file was last stored again.
MARKS = "stored-again"
_DIGEST = re.compile("[0-9a-f]{64}")
_STALE_SECONDS = 2 * 24 * 3600


class Unavailable(Exception):
    """The store would not take a file, or does not answer."""


class StoredFile(NamedTuple):
    sha256: str
    size: int


# A web request sets this to what lets others go first while it waits for a bucket.
before_waiting = ContextVar[Callable[[], None] | None]("before_waiting", default=None)


class _DryRun(NamedTuple):
    folder: Path
    # By inode.
    measured: dict[int, StoredFile]


_dry_run = ContextVar[_DryRun | None]("dry_run", default=None)


@contextmanager
def dry_run() -> Iterator[None]:
    """Inside, what is written can be read back, and the store itself stays as it is."""
    with scratch() as folder:
        outer = _dry_run.set(_DryRun(folder, {}))
        try:
            yield
        finally:
            _dry_run.reset(outer)


def is_dry_run() -> bool:
    return _dry_run.get() is not None


def _held_apart(digest: str) -> Path | None:
    dry = _dry_run.get()
    return path if dry and (path := dry.folder / _name(digest)).exists() else None


def _name(digest: str) -> str:
    return f"{digest[:2]}/{digest}"


def folders() -> list[Path]:
    """Those on this machine that files are written to."""
    scratch_folder, storage = Path(settings.FILE_UPLOAD_TEMP_DIR), storages["default"]
    if isinstance(storage, FileSystemStorage):
        return [scratch_folder, Path(storage.location)]
    return [scratch_folder]


def opened(digest: str) -> "File[bytes]":
    if path := _held_apart(digest):
        return File(path.open("rb"))
    return storages["default"].open(_name(digest), "rb")


def opened_if_there(digest: str) -> "File[bytes] | None":
    """For a file that no row needs, which a job may remove at any time."""
    try:
        file = opened(digest)
        # In a bucket this is a request of its own.
        _ = file.size
    except OSError:
        if storages["default"].exists(_name(digest)):
            raise
        return None
    return file


def remove(digest: str) -> None:
    """Only for a file whose bytes nobody else can have stored. Pruning removes the others."""
    delete(_name(digest))


def delete(name: str) -> None:
    if not is_dry_run():
        with as_unavailable():
            storages["default"].delete(name)


@contextmanager
def as_path(digest: str) -> Iterator[Path]:
    """For readers that want a path. A lost file is our fault, so it must fail here and not in a reader."""
    storage = storages["default"]
    with opened(digest) as file:
        if path := _held_apart(digest):
            yield path
        elif isinstance(storage, FileSystemStorage):
            yield Path(storage.path(_name(digest)))
        else:
            with scratch() as folder:
                with (folder / digest).open("wb") as copy:
                    shutil.copyfileobj(file, copy)
                yield folder / digest


def measure(source: Path) -> StoredFile:
    if (dry := _dry_run.get()) and (known := dry.measured.get(source.stat().st_ino)):
        return known
    with source.open("rb") as file:
        return StoredFile(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())


def measure_ahead(source: Path) -> None:
    """For a dry run, before it locks the database. The file must stay open, and may be moved."""
    if dry := _dry_run.get():
        dry.measured[source.stat().st_ino] = measure(source)


@contextmanager
def as_unavailable() -> Iterator[None]:
    """Each storage has errors of its own, which become `Unavailable` here."""
    try:
        yield
    except Unavailable:
        raise
    except Exception as error:
        raise Unavailable(f"The file store refused a write: {error}") from error


def keep(source: Path, measured: StoredFile | None = None) -> StoredFile:
    """Move a finished file from `scratch` into the store, whole or not at all. Raises `Unavailable`."""
    stored = measured or measure(source)
    write(_name(stored.sha256), source)
    return stored


def write(name: str, source: Path) -> None:
    """A name must always stand for the same content. Writing it again keeps pruning from removing it."""
    storage = storages["default"]
    with as_unavailable():
        if dry := _dry_run.get():
            (dry.folder / name).parent.mkdir(exist_ok=True)
            shutil.move(source, dry.folder / name)
        elif isinstance(storage, FileSystemStorage):
            _move(source, Path(storage.path(name)))
        elif not (storage.exists(name) and _mark(name)):
            with source.open("rb") as file:
                storage.save(name, File(file))


def _mark(name: str) -> bool:
    """False if pruning has removed the file just now."""
    storage = storages["default"]
    with locks.holding(locks.Lock.REMOVAL, shared=True):
        storage.save(f"{MARKS}/{name.rpartition('/')[2]}", ContentFile(b""))
        return storage.exists(name)


def _move(source: Path, target: Path) -> None:
    """Django's own save writes under the final name, where a reader could find half a file."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # By way of the store's own disk, which need not be that of the scratch folder.
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        shutil.move(source, partial)
        os.utime(partial)
        _sync(partial)
        # Pruning may have found the earlier copy old, and be about to remove whatever has its name.
        with locks.holding(locks.Lock.REMOVAL, shared=True) if target.exists() else nullcontext():
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    # The name must survive a power cut too, before a row refers to it.
    _sync(target.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def digests() -> Iterator[str]:
    """Those of all stored files."""
    storage = storages["default"]
    if isinstance(storage, FileSystemStorage) and not storage.exists(""):
        return
    for folder in sorted(name for name in storage.listdir("")[0] if len(name) == 2):
        yield from sorted(name for name in storage.listdir(folder)[1] if _DIGEST.fullmatch(name))


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        yield Path(folder)


def clear_stale_scratch() -> None:
    """What killed processes have left."""
    for path in Path(settings.FILE_UPLOAD_TEMP_DIR).iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _STALE_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


class Files:
    """The store as the harmonizer uses it. What is `put` is held back until `staged` ends well."""

    def __init__(self, staging: Path | None = None) -> None:
        self._staging = staging

    def get(self, digest: str) -> bytes:
        with opened(digest) as file:
            return bytes(file.read())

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
