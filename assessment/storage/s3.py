"""S3 as the file store."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

import smart_open.s3
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConnectTimeoutError, ReadTimeoutError
from django.core.files import File
from storages.backends.s3 import S3Storage

from assessment.storage import store

logger = logging.getLogger(__name__)
_CONNECT_SECONDS, _SILENCE_SECONDS = 5, 15
# After a request has waited in vain, others are refused at once for so long.
_RESPITE_SECONDS = 10
_CONNECTIONS_KEPT = 64
_UPLOAD_ID = "?uploadId="


class _Streamed(File[bytes]):
    def __init__(self, storage: "StreamingS3Storage", name: str) -> None:
        key = storage._normalize_name(name)
        super().__init__(smart_open.s3.open(storage.bucket_name, key, "rb", client=storage.client), name)
        self._storage = storage

    @cached_property
    def size(self) -> int:
        return int(self._storage.size(self.name))


class StreamingS3Storage(S3Storage):
    """django-storages fetches a whole object before its first byte can be read, and holds it in memory."""

    def __init__(self, **options: Any) -> None:
        client = Config(
            connect_timeout=_CONNECT_SECONDS,
            read_timeout=_SILENCE_SECONDS,
            max_pool_connections=_CONNECTIONS_KEPT,
        )
        # With threads, each file that is written would hold ten pieces in memory.
        super().__init__(**options, client_config=client, transfer_config=TransferConfig(use_threads=False))
        self._lock, self._by_process, self._silent_until = threading.Lock(), dict[int, Any](), 0.0

    @property
    def connection(self) -> Any:
        """django-storages makes a large one for each thread. Threads can share a client; forks cannot."""
        with self._lock:
            if os.getpid() not in self._by_process:
                self._connections = threading.local()
                self._by_process[os.getpid()] = made = super().connection
                events = made.meta.client.meta.events
                events.register("before-call.s3", self._before_call)
                events.register_first("needs-retry.s3", self._after_attempt)
                events.register("after-call-error.s3", self._after_failure)
            return self._by_process[os.getpid()]

    @property
    def bucket(self) -> Any:
        return self.connection.Bucket(self.bucket_name)

    @property
    def client(self) -> Any:
        return self.connection.meta.client

    def _before_call(self, **_: Any) -> None:
        if step_aside := store.before_waiting.get():
            step_aside()
            if time.monotonic() < self._silent_until:
                raise store.Unavailable("The bucket does not answer.")

    def _after_attempt(self, caught_exception: Exception | None, **_: Any) -> None:
        """A job tries again. A request has someone waiting, and others behind it."""
        if store.before_waiting.get() and isinstance(
            caught_exception, ConnectTimeoutError | ReadTimeoutError
        ):
            raise caught_exception

    def _after_failure(self, exception: Exception, **_: Any) -> None:
        if isinstance(exception, BotoCoreError):
            self._silent_until = time.monotonic() + _RESPITE_SECONDS
            raise store.Unavailable(f"The bucket does not answer: {exception}") from exception

    def _open(self, name: str, mode: str = "rb") -> Any:
        return _Streamed(self, name)

    @property
    def _prefix(self) -> str:
        return f"{self.location}/" if self.location else ""

    def listing(self) -> Iterator[tuple[str, int, datetime]]:
        """Every file's name, size and date, with one request for each thousand."""
        for entry in self.bucket.objects.filter(Prefix=self._prefix):
            yield entry.key.removeprefix(self._prefix), entry.size, entry.last_modified
        try:
            yield from self._unfinished()
        except ClientError as error:
            if error.response["Error"]["Code"] != "AccessDenied":
                raise
            logger.warning("Unfinished multipart uploads are left alone, since the key may not list them.")

    def _unfinished(self) -> Iterator[tuple[str, int, datetime]]:
        """A process that is killed as it writes a large file leaves pieces, which cost as files do."""
        for upload in self.bucket.multipart_uploads.filter(Prefix=self._prefix):
            try:
                pieces = list(upload.parts.all())
            except self.client.exceptions.NoSuchUpload:
                continue
            # Some stores do not say when it began.
            if dates := list(filter(None, [upload.initiated, *(piece.last_modified for piece in pieces)])):
                name = f"{upload.object_key.removeprefix(self._prefix)}{_UPLOAD_ID}{upload.id}"
                yield name, sum(piece.size for piece in pieces), max(dates)

    def abort(self, listed_name: str) -> bool:
        """False if that multipart upload has ended meanwhile."""
        name, _, upload_id = listed_name.partition(_UPLOAD_ID)
        try:
            self.client.abort_multipart_upload(
                Bucket=self.bucket_name, Key=self._prefix + name, UploadId=upload_id
            )
        except self.client.exceptions.NoSuchUpload:
            return False
        return True
