"""The chunks of uploads that can be resumed. They lie in the store, where every web process finds them."""

import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import IO
from uuid import UUID

from django.core.files.storage import storages

from assessment.storage import store

# Uploads that were begun before an upgrade lie here too.
FOLDER = "parts"


def keep(upload: UUID, source: Path) -> str:
    """Each chunk has a name of its own, so two requests for the same bytes never write to one file."""
    name = f"{upload.hex}.{secrets.token_hex(4)}"
    store.write(f"{FOLDER}/{name}", source)
    return name


def join(names: Iterable[str], target: IO[bytes]) -> bool:
    """False if one of them is gone."""
    storage = storages["default"]
    for name in names:
        if not storage.exists(f"{FOLDER}/{name}"):
            return False
        with storage.open(f"{FOLDER}/{name}", "rb") as chunk:
            shutil.copyfileobj(chunk, target, 2**20)
    return True


def remove(names: Iterable[str]) -> None:
    for name in names:
        store.delete(f"{FOLDER}/{name}")
