"""S3 as the file store."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

import smart_open.s3
from django.core.files import File
from storages.backends.s3 import S3Storage


class _Streamed(File[bytes]):
    def __init__(self, storage: "StreamingS3Storage", name: str) -> None:
        key, client = storage._normalize_name(name), storage.connection.meta.client
        super().__init__(smart_open.s3.open(storage.bucket_name, key, "rb", client=client), name)
        self._storage = storage

    @cached_property
    def size(self) -> int:
        return int(self._storage.size(self.name))


class StreamingS3Storage(S3Storage):
    """django-storages fetches a whole object before its first byte can be read, and holds it in memory."""

    def _open(self, name: str, mode: str = "rb") -> Any:
        return _Streamed(self, name)

    def listing(self) -> Iterator[tuple[str, int, datetime]]:
        """Every file's name, size and date, with one request for each thousand."""
        prefix = f"{self.location}/" if self.location else ""
        for entry in self.bucket.objects.filter(Prefix=prefix):
            yield entry.key.removeprefix(prefix), entry.size, entry.last_modified
