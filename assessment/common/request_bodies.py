"""What is checked in the body of every request that writes, before its route is called."""

import json
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, QueryDict
from django.http.multipartparser import MultiPartParserError
from rest_framework.parsers import MultiPartParser

from assessment.common.api import BadRequest, refuse_dry_run_field

_DEEPEST = 32
_SMALL_BYTES = 2**16


def check_body(request: HttpRequest, view: Any) -> None:
    """Files stay unread, since their route first decides whether it wants them. It then calls `checked`."""
    if request.content_type == "multipart/form-data" and request.method == "POST":
        takes_files = view.initkwargs.get("parser_classes", view.cls.parser_classes) == [MultiPartParser]
        length = request.headers.get("Content-Length", "")
        if not takes_files and length.isdecimal() and int(length) <= _SMALL_BYTES:
            try:
                refuse_dry_run_field(request.POST)
            except MultiPartParserError as error:
                raise BadRequest("bad-form", f"The form cannot be read: {error}") from None
        return
    try:
        content = request.body
    except RequestDataTooBig:
        message = f"A body without files may have {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes."
        raise BadRequest("too-large", message, 413) from None
    if request.content_type == "application/x-www-form-urlencoded":
        refuse_dry_run_field(QueryDict(content))
    # Whatever its type, since `curl -d` sends JSON as a form.
    try:
        body = json.loads(content.decode(request.encoding or "utf-8"))
    except RecursionError:
        raise _too_deep() from None
    except (ValueError, LookupError):
        return
    _check_depth(body)
    if isinstance(body, dict):
        refuse_dry_run_field(body)


def _check_depth(body: Any) -> None:
    """What the parser just manages would fail in whatever walks it next."""
    level = [body]
    for _ in range(_DEEPEST):
        nested = (item for item in level if isinstance(item, dict | list))
        level = [inner for item in nested for inner in (item.values() if isinstance(item, dict) else item)]
    if level:
        raise _too_deep()


def _too_deep() -> BadRequest:
    return BadRequest("too-deep", f"The JSON is nested more than {_DEEPEST} levels deep.")
