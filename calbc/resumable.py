"""The client's side of uploads that can be resumed, by the tus protocol.

Nothing is kept on this machine. The server lists a user's uploads, and one is known by its file's digest.
"""

import base64
import hashlib
import io
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from uuid import UUID

import httpx2

from calbc.replies import Failure, TemporaryFailure, json_of, require_success
from harmonizer.core.corpus import Progress
from harmonizer.core.problems import printable

_TUS = {"Tus-Resumable": "1.0.0"}
# The server would keep nothing of a smaller file that is cut off.
_SMALLEST_BYTES = 2**16
_REQUEST_BYTES = 8 * 2**20


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _FileWithProgress(io.FileIO):
    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(path)
        self._size, self._progress = path.stat().st_size, progress

    def read(self, size: int | None = -1, /) -> bytes:
        self._progress(self.tell(), self._size)
        return super().read(size)


class Uploads:
    """The files of one request. `retry` repeats a step whose connection fails.

    The name of the `run` tells the server which later upload replaces an abandoned one.
    """

    def __init__(
        self,
        http: httpx2.Client,
        retry: Callable[[Callable[[], Any]], Any],
        progress: Progress,
        warn: Callable[[str], None],
        run: str = "",
    ) -> None:
        self._http, self._retry, self._progress, self._warn = http, retry, progress, warn
        self._used, self._run = set[str](), run
        self.digest = cache(sha256_of)

    def has_begun(self, file: Path, rounds: Sequence[str]) -> bool:
        return self._find(file, rounds) is not None

    def request(
        self,
        method: str,
        path: str,
        files: Sequence[tuple[str, Path]],
        rounds: Sequence[str] = (),
        **content: Any,
    ) -> Any:
        """One attempt at a request with files, which are sent ahead of it where that is possible."""
        with ExitStack() as stack:
            fields: Any = []
            for field, file in files:
                plain = file.name, stack.enter_context(_FileWithProgress(file, self._progress))
                fields.append((field, self._send_ahead(file, rounds) or plain))
            return json_of(require_success(self._http.request(method, path, files=fields or None, **content)))

    def _send_ahead(self, file: Path, rounds: Sequence[str]) -> tuple[str, bytes, str] | None:
        """Send what the server lacks, and give the file's stand-in. None if it must go the plain way."""
        size = file.stat().st_size
        if size < _SMALLEST_BYTES or not (upload := self._find_or_create(file, rounds)):
            return None
        path, offset = f"uploads/{UUID(upload['id'])}/", upload["offset"]
        self._used.add(path)
        if 0 < offset < size:
            self._say_resuming(file, offset)
        while offset is not None and offset < size:
            # Each step has tries of its own, so an upload goes on for as long as it gets further.
            offset = self._retry(partial(self._advance, path, file, offset, tries=[]))
        if offset is None:
            raise TemporaryFailure("The server no longer has the unfinished upload.", "upload-gone")
        return file.name, path.encode(), "application/vnd.calbc.upload"

    def discard(self) -> None:
        """Free the server's room. If that fails, the uploads expire."""
        for path in self._used:
            with suppress(httpx2.TransportError):
                self._http.delete(path, headers=_TUS, timeout=60)

    def _metadata(self, file: Path, rounds: Sequence[str]) -> dict[str, str]:
        name = printable(file.name, 255)
        return {"filename": name, "fingerprint": self.digest(file), "rounds": ",".join(sorted(rounds))}

    def _find(self, file: Path, rounds: Sequence[str]) -> Any:
        listed = json_of(require_success(self._http.get("uploads/")))
        wanted = self._metadata(file, rounds).items()
        return next((upload for upload in listed if wanted <= upload["metadata"].items()), None)

    def _find_or_create(self, file: Path, rounds: Sequence[str]) -> Any:
        if begun := self._find(file, rounds):
            return begun
        # One that was cancelled meanwhile is not listed either, and must not start again.
        for path in self._used:
            _offset_in(self._http.head(path, headers=_TUS))
        metadata = self._metadata(file, rounds) | ({"name": self._run} if self._run else {})
        pairs = (
            f"{key} {base64.b64encode(value.encode()).decode()}".strip() for key, value in metadata.items()
        )
        headers = {"Upload-Length": str(file.stat().st_size), "Upload-Metadata": ",".join(pairs)}
        try:
            return json_of(require_success(self._http.post("uploads/", headers=_TUS | headers)))
        except Failure as failure:
            if failure.code != "too-many-unfinished":
                raise
        self._warn("Your team has many unfinished uploads, so this one cannot be resumed.")
        return None

    def _advance(self, path: str, file: Path, offset: int, tries: list[int]) -> int | None:
        """A later offset, or None if the upload is gone."""
        tries.append(offset)
        if len(tries) > 1:
            if (arrived := _offset_in(self._http.head(path, headers=_TUS))) is None:
                return None
            self._say_resuming(file, arrived)
            if arrived > offset:
                return arrived
        with file.open("rb") as source:
            source.seek(offset)
            content = source.read(_REQUEST_BYTES)
        if not content:
            raise Failure("The file has changed while it was being sent. Give the command again.")
        size = file.stat().st_size

        def chunks() -> Any:
            for start in range(0, len(content), _SMALLEST_BYTES):
                self._progress(offset + start, size)
                yield content[start : start + _SMALLEST_BYTES]

        headers = {
            "Content-Type": "application/offset+octet-stream",
            "Content-Length": str(len(content)),
            "Upload-Offset": str(offset),
        }
        # Sooner than for other requests, since a line that has gone dead gives no error.
        return _offset_in(self._http.patch(path, content=chunks(), headers=_TUS | headers, timeout=120))

    def _say_resuming(self, file: Path, offset: int) -> None:
        self._warn(f"Resuming {file.name} after {offset:,} of {file.stat().st_size:,} bytes.")


def _offset_in(reply: httpx2.Response) -> int | None:
    if reply.status_code == 404:
        return None
    # A reply to HEAD has no body to say what is wrong.
    if reply.status_code == 410:
        message = "The upload was cancelled, or a newer upload of the run has replaced it."
        raise Failure(message, "upload-cancelled")
    if reply.request.method == "HEAD" and not reply.is_success:
        raise TemporaryFailure(f"The server answered {reply.status_code}.")
    return int(require_success(reply).headers["Upload-Offset"])
