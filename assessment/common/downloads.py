"""Sending files. A stored one goes with its SHA-256, an ETag and Range, which `FileResponse` ignores."""

import base64
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import quote

from django.core.files import File
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header

from assessment.storage import store

_ONE_RANGE = re.compile(r"bytes= *(?:([0-9]{1,20})-([0-9]{0,20})|-([0-9]{1,20}))", re.IGNORECASE)


def download(
    request: HttpRequest, digest: str, name: str, media_type: str = "application/gzip"
) -> HttpResponseBase:
    etag = f'"{digest}"'
    headers = {
        "ETag": etag,
        "Accept-Ranges": "bytes",
        "Cache-Control": "private, no-cache",
        "Content-Disposition": _disposition(name),
        "Repr-Digest": f"sha-256=:{base64.b64encode(bytes.fromhex(digest)).decode()}:",
        "X-Checksum-SHA256": digest,
    }
    unconditional = HttpResponse(headers=headers)
    # A stored file never changes, and Django would fail this condition for lack of a date.
    request.META.pop("HTTP_IF_UNMODIFIED_SINCE", None)
    reply = get_conditional_response(request, etag, response=unconditional)
    if reply and reply is not unconditional:
        return reply
    file = store.opened(digest)
    wanted, status = range(file.size), 200
    if wanted and "Range" in request.headers and request.headers.get("If-Range", etag) == etag:
        if not (wanted := _parse_range(request.headers["Range"], file.size)):
            file.close()
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{file.size}"})
        headers["Content-Range"], status = f"bytes {wanted[0]}-{wanted[-1]}/{file.size}", 206
    headers["Content-Length"] = str(len(wanted))
    body = _Body(file, range(0) if request.method == "HEAD" else wanted)
    return StreamingHttpResponse(body, content_type=media_type, status=status, headers=headers)


def _disposition(name: str) -> str | None:
    """curl reads only the plain `filename`, which must be ASCII."""
    if name.isascii():
        return content_disposition_header(True, name)
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return f"{content_disposition_header(True, plain)}; filename*=utf-8''{quote(name)}"


def _parse_range(header: str, size: int) -> range:
    """Empty unless the header names one range, and the file has some of it."""
    if not (found := _ONE_RANGE.fullmatch(header)):
        return range(0)
    first, last, from_end = found.groups()
    if from_end:
        return range(max(size - int(from_end), 0), size)
    return range(int(first), min(int(last or size) + 1, size))


class _Body:
    """Not a generator, which would leave the file open if the reply is never read."""

    def __init__(self, file: "File[bytes]", wanted: range) -> None:
        self._file, self._wanted, self.close = file, wanted, file.close

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(self._wanted.start)
        left = len(self._wanted)
        while left and (chunk := self._file.read(min(left, File.DEFAULT_CHUNK_SIZE))):
            left -= len(chunk)
            yield chunk


def attachment(text: str, name: str, media_type: str) -> HttpResponse:
    """For small files that are made on request."""
    headers = {"Content-Disposition": _disposition(name), "Cache-Control": "private"}
    return HttpResponse(text, content_type=f"{media_type}; charset=utf-8", headers=headers)
