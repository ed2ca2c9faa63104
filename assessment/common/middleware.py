import logging
from collections.abc import Callable
from datetime import datetime
from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from assessment.refusals import Refused
from assessment.storage import disk, store

logger = logging.getLogger(__name__)
View = Callable[[HttpRequest], HttpResponse]
_ARRIVAL = "calbc.arrival"
TAKE_TURN = "calbc.take_turn"
TUS_VERSION = "1.0.0"
TUS_BYTES = "application/offset+octet-stream"


def stamp_arrival(environ: dict[str, Any]) -> None:
    """Call this before anything that may wait, since the time decides whether an upload is late."""
    environ.setdefault(_ARRIVAL, timezone.now())


def note_arrival(get_response: View) -> View:
    """For a request that did not come through `calbc.wsgi`, which stamps it sooner."""

    def middleware(request: HttpRequest) -> HttpResponse:
        stamp_arrival(request.META)
        return get_response(request)

    return middleware


def arrival_of(request: HttpRequest) -> datetime:
    return cast(datetime, request.META[_ARRIVAL])


def take_turn(request: HttpRequest) -> None:
    """Call this before using the database while the body is still arriving. See `calbc.turns`."""
    if take := request.META.get(TAKE_TURN):
        take()


def is_chunked(request: HttpRequest) -> bool:
    return "Transfer-Encoding" in request.headers and not request.headers.get("Content-Length")


def too_large() -> str:
    return f"The upload is larger than {settings.MAX_UPLOAD_BYTES >> 20:,} MB. Compress it with gzip."


def limit_request_size(get_response: View) -> View:
    """Refuse by the declared length, before any of the body is read. Django reads no further than that."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > settings.MAX_UPLOAD_BYTES:
            status, code, message = 413, "too-large", too_large()
        # A piece of a resumable upload has its bound already.
        elif (
            request.method in ("POST", "PATCH") and is_chunked(request) and request.content_type != TUS_BYTES
        ):
            status, code, message = 411, "length-required", "Send the upload with a Content-Length header."
        else:
            return get_response(request)
        return refusal_reply(request, status, code, message)

    return middleware


class UploadFaults(MiddlewareMixin):
    """Answers for what can go wrong as a view reads and stores a request's files."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refused):
            return refusal_reply(request, 409, error.code, str(error))
        if not (disk.is_out_of_space(error) or isinstance(error, store.Unavailable)):
            return None
        logger.error("The file store failed", exc_info=error)
        if request.method in ("GET", "HEAD"):
            message = "The server cannot reach its files just now. Try again."
        else:
            message = (
                "The server cannot store files just now. Nothing was kept and no upload was used. Try again."
            )
        return refusal_reply(request, 503, "storage-unavailable", message)


def refusal_reply(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        headers = {"Tus-Resumable": TUS_VERSION} if "Tus-Resumable" in request.headers else {}
        return JsonResponse({"code": code, "detail": message}, status=status, headers=headers)
    return render(request, "refused.html", {"message": message}, status=status)
