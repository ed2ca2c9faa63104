"""Sending files. A stored one goes with its SHA-256, an ETag and Range, which `FileResponse` ignores."""

import base64
from typing import IO, cast

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header
from werkzeug.exceptions import RequestedRangeNotSatisfiable
from werkzeug.utils import send_file

from assessment.storage import store


def download(
    request: HttpRequest, digest: str, name: str, media_type: str = "application/gzip"
) -> HttpResponseBase:
    file = store.opened(digest)
    # Without the server's file wrapper, which cannot seek, a late range costs no more than an early one.
    environ = {key: value for key, value in request.META.items() if key != "wsgi.file_wrapper"}
    sent = send_file(cast(IO[bytes], file), environ, media_type, True, name, conditional=False, etag=digest)
    sent.content_length = size = file.size
    try:
        sent.make_conditional(environ, accept_ranges=True, complete_length=size)
    except RequestedRangeNotSatisfiable:
        sent.close()
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    headers = dict(sent.get_wsgi_headers(environ)) | {
        "Cache-Control": "private, no-cache",
        "Repr-Digest": f"sha-256=:{base64.b64encode(bytes.fromhex(digest)).decode()}:",
        "X-Checksum-SHA256": digest,
    }
    headers.pop("Date", None)
    if sent.status_code == 412:
        sent.close()
        return HttpResponse(status=412)
    return StreamingHttpResponse(sent.get_app_iter(environ), status=sent.status_code, headers=headers)


def attachment(text: str, name: str, media_type: str) -> HttpResponse:
    """For small files that are made on request."""
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "private"}
    return HttpResponse(text, content_type=f"{media_type}; charset=utf-8", headers=headers)
