"""All that lies in the store, for pruning: each file's kind, size and age, and removing one that is old."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from django.core.files.storage import FileSystemStorage, storages

from assessment.storage import chunks, locks, store


class Kind(Enum):
    """Each pattern captures a key. A file whose name fits none is not ours, and is left alone."""

    FILE = r"[0-9a-f]{2}/([0-9a-f]{64})"
    MARK = rf"{store.MARKS}/([0-9a-f]{{64}})"
    CHUNK = rf"{chunks.FOLDER}/([0-9a-f]{{32}})\.[0-9a-f]{{8}}"
    HALF_WRITTEN = rf"(?:[0-9a-f]{{2}}|{chunks.FOLDER})/\.([0-9a-f]{{16}})\.partial"
    # In a bucket. The key is the upload's id, since its file may be whole and in use all the same.
    MULTIPART = rf"(?:[0-9a-f]{{2}}/[0-9a-f]{{64}}|{chunks.FOLDER}/[0-9a-f.]{{41}})\?uploadId=(.+)"


class Item(NamedTuple):
    kind: Kind
    key: str
    name: str
    size: int
    written_at: datetime


def items() -> Iterator[Item]:
    storage: Any = storages["default"]
    listing = _in_folder(storage) if isinstance(storage, FileSystemStorage) else storage.listing()
    for name, size, written_at in listing:
        for kind in Kind:
            if found := re.fullmatch(kind.value, name):
                yield Item(kind, found[1], name, size, written_at)


def _in_folder(storage: FileSystemStorage) -> Iterator[tuple[str, int, datetime]]:
    for path in Path(storage.location).glob("*/*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            written_at = datetime.fromtimestamp(status.st_mtime, UTC)
            yield f"{path.parent.name}/{path.name}", status.st_size, written_at


def remove_if_older(item: Item, moment: datetime) -> bool:
    """Its age is read again under the lock, since it may have been stored again after it was listed."""
    storage: Any = storages["default"]
    if item.kind == Kind.MULTIPART:
        # A writer that lost its upload fails, and no row has the file yet.
        with store.as_unavailable():
            return bool(storage.abort(item.name))
    names = [item.name]
    if item.kind == Kind.FILE:
        names.append(f"{store.MARKS}/{item.key}")
    with locks.holding(locks.Lock.REMOVAL, shared=False), store.as_unavailable():
        try:
            ages = [storage.get_modified_time(name) for name in names if storage.exists(name)]
        except FileNotFoundError:
            return False
        if not ages or max(ages) >= moment:
            return False
        storage.delete(item.name)
        return True
