"""Putting an uploaded file into the store."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from django.core.files import File
from django.db.models import QuerySet

from assessment.models import Upload
from assessment.storage import store
from harmonizer.core.problems import printable
from harmonizer.ingest.round_folder import run_name

_Upload = TypeVar("_Upload", bound=Upload)


@contextmanager
def on_disk(file: "File[Any]") -> Iterator[Path]:
    with store.scratch() as folder:
        if hasattr(file, "temporary_file_path"):
            # Django expects that its temporary file may be moved.
            Path(file.temporary_file_path()).replace(folder / "upload")
        else:
            with (folder / "upload").open("wb") as copy:
                shutil.copyfileobj(file, copy)
        yield folder / "upload"


class Received(NamedTuple):
    sha256: str
    size: int
    file_name: str


def keep(file: "File[Any]") -> Received:
    with on_disk(file) as path:
        return Received(*store.keep(path), file_name(file))


def with_file(upload: _Upload, file: Received) -> _Upload:
    upload.sha256, upload.size, upload.file_name = file
    upload.name = printable(upload.name.strip() or run_name(upload.file_name), 100)[:100] or "run"
    return upload


def file_name(file: "File[Any]") -> str:
    return printable(Path(file.name or "upload").name, 254)[:255]


def receive(upload: Upload, file: "File[Any]") -> None:
    """Store an organiser's file, before any transaction, so that hashing it holds no lock."""
    with_file(upload, keep(file))


def sent_before(earlier: QuerySet[_Upload], upload: _Upload) -> _Upload | None:
    same = earlier.filter(sha256=upload.sha256, name=upload.name, format=upload.format)
    return same.filter(state__in=(Upload.State.PENDING, Upload.State.ACCEPTED)).first()
