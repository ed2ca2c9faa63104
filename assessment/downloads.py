"""Sending a stored file with its SHA-256, an ETag and Range. Django's `FileResponse` ignores Range."""

import base64

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from werkzeug.exceptions import RequestedRangeNotSatisfiable
from werkzeug.utils import send_file

from assessment import store


def download(
    request: HttpRequest, digest: str, name: str, media_type: str = "application/gzip"
) -> HttpResponseBase:
    path = store.path_of(digest)
    # Without the server's file wrapper, which cannot seek, a late range costs no more than an early one.
    environ = {key: value for key, value in request.META.items() if key != "wsgi.file_wrapper"}
    try:
        sent = send_file(path, environ, media_type, as_attachment=True, download_name=name, etag=digest)
    except RequestedRangeNotSatisfiable:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{path.stat().st_size}"})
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
