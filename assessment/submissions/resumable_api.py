"""Uploads that can be resumed: tus 1.0.0, with its creation, expiration and termination extensions."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.http import http_date
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import BadRequest, refusal, too_many_uploads
from assessment.common.middleware import TUS_BYTES, TUS_VERSION, arrival_of, is_chunked, take_turn, too_large
from assessment.common.pages import user_of
from assessment.common.serializers import RefusalSerializer
from assessment.models import ResumableUpload, Round
from assessment.models.resumable import parse_metadata
from assessment.refusals import Refused
from assessment.storage import store
from assessment.submissions import resumable
from assessment.submissions.pace import Meter, excusing_outages
from assessment.visibility import access
from harmonizer.core.problems import quoted

# A longer request is stored as several chunks, so that a process that is killed loses no more than this.
_CHUNK_BYTES = 8 * 2**20
# A connection that is reset loses the read that is under way.
_READ_BYTES = 2**16
_ENDED = {"upload-gone": 404, "upload-cancelled": 410}


class ResumableUploadSerializer(serializers.ModelSerializer[ResumableUpload]):
    url = serializers.HyperlinkedIdentityField(view_name="api:upload-detail")
    metadata = serializers.DictField(child=serializers.CharField())

    class Meta:
        model = ResumableUpload
        fields = ["id", "url", "size", "offset", "metadata", "expires_at"]


def _header(name: str, kind: Any, description: str, **options: Any) -> OpenApiParameter:
    return OpenApiParameter(name, kind, OpenApiParameter.HEADER, description=description, **options)


_VERSION = _header("Tus-Resumable", str, "The protocol's version.", required=True, enum=[TUS_VERSION])
_OFFSET = _header("Upload-Offset", int, "The bytes that have arrived.", response=[200, 204])


class Uploads(viewsets.GenericViewSet[ResumableUpload]):
    """Your uploads that can be resumed. `OPTIONS` gives the protocol's version, extensions and size limit."""

    serializer_class = ResumableUploadSerializer
    queryset = ResumableUpload.objects.none()
    pagination_class = None
    # So it has no dry run.
    stores_as_it_reads = True

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method == "POST":
            request.method = request.headers.get("X-HTTP-Method-Override", "POST").upper()
        reply = super().dispatch(request, *args, **kwargs)
        reply["Tus-Resumable"] = reply["Tus-Version"] = TUS_VERSION
        reply["Cache-Control"] = "no-store"
        return reply

    def get_permissions(self) -> list[Any]:
        return [] if self.request.method == "OPTIONS" else [IsAuthenticated()]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method not in ("GET", "OPTIONS") and request.headers.get("Tus-Resumable") != TUS_VERSION:
            raise BadRequest("tus-version", f"Send the header Tus-Resumable: {TUS_VERSION}.", 412)

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, Refused) and error.code in _ENDED:
            return refusal(error.code, str(error), _ENDED[error.code])
        return super().handle_exception(error)

    def get_queryset(self) -> QuerySet[ResumableUpload]:
        return resumable.uploads_of(user_of(self.request))

    def get_object(self) -> ResumableUpload:
        if (upload := super().get_object()).is_cancelled:
            raise resumable.cancelled()
        return upload

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Response:
        offer = {
            "Tus-Extension": "creation,expiration,termination",
            "Tus-Max-Size": str(settings.MAX_UPLOAD_BYTES),
        }
        return Response(status=204, headers=offer)

    def list(self, request: Request) -> Response:
        """Your uploads that have not expired, so that a client can find one again by its `metadata`."""
        uploads = self.get_queryset().filter(is_cancelled=False).defer("chunks")
        return Response(self.get_serializer(uploads, many=True).data)

    @extend_schema(
        request=None,
        parameters=[
            _VERSION,
            _header("Upload-Length", int, "The file's size in bytes.", required=True),
            _header(
                "Upload-Metadata",
                str,
                "Keys with Base64 values. A team's run needs `rounds`: slugs, separated by commas.",
            ),
        ],
        responses={201: ResumableUploadSerializer, **dict.fromkeys((409, 413, 429), RefusalSerializer)},
    )
    def create(self, request: Request) -> Response:
        """Begin an upload, and then `PATCH` its bytes to its `url`.

        When all have arrived, send the request that takes the file. In place of the file, send a part of the
        type `application/vnd.calbc.upload` that holds the `url`.
        """
        size, header = _number(request, "Upload-Length"), _metadata(request)
        if size > settings.MAX_UPLOAD_BYTES:
            return refusal("too-large", too_large(), 413)
        rounds = self._rounds(parse_metadata(header).get("rounds", ""))
        if rounds and (reply := too_many_uploads(request, resumable=True)):
            return reply
        upload = resumable.create(user_of(self.request), size, header, rounds, arrival_of(request))
        body = self.get_serializer(upload).data
        return Response(body, status=201, headers=_state(upload) | {"Location": body["url"]})

    def _rounds(self, listed: str) -> tuple[Round, ...]:
        slugs = {slug.strip() for slug in listed.split(",")} - {""}
        found = tuple(access.rounds(user_of(self.request)).filter(slug__in=filter(str.isprintable, slugs)))
        if unknown := slugs - {round.slug for round in found}:
            raise Refused(f"There is no round {quoted(min(unknown))}.", "unknown-round")
        return found

    @extend_schema(parameters=[_OFFSET])
    def retrieve(self, request: Request, pk: str) -> Response:
        """How much has arrived. `HEAD` gives the same in headers, as the protocol has it."""
        upload = self.get_object()
        headers = _state(upload) | {"Upload-Length": str(upload.size)}
        if upload.metadata_header:
            headers["Upload-Metadata"] = upload.metadata_header
        return Response(self.get_serializer(upload).data, headers=headers)

    @extend_schema(
        # Tools that generate requests from the schema stop at a media type that they do not know.
        request=None,
        parameters=[_VERSION, _header("Upload-Offset", int, "Where these bytes go.", required=True), _OFFSET],
        responses={204: None, 409: RefusalSerializer},
    )
    def partial_update(self, request: Request, pk: str) -> Response:
        """Add the bytes in the body, whose type is `application/offset+octet-stream`.

        The body may be chunked. If the connection breaks, those that arrived are kept.
        """
        upload = self.get_object()
        if request._request.content_type != TUS_BYTES:
            raise BadRequest("bad-header", f"Send the header Content-Type: {TUS_BYTES}.", 415)
        if _number(request, "Upload-Offset") != upload.offset:
            raise resumable.wrong_offset()
        length = _number(request, "Content-Length") if request.headers.get("Content-Length") else 0
        if upload.offset + length > upload.size:
            raise _beyond_the_end()
        meter = resumable.resume(upload, user_of(self.request), arrival_of(request))
        if "Upload-Metadata" in request.headers:
            resumable.replace_metadata(upload, _metadata(request))
        with excusing_outages(upload), store.scratch() as folder:
            while _receive(request._request, folder / "chunk", upload, meter):
                resumable.append(upload, folder / "chunk")
        return Response(status=204, headers=_state(upload))

    @extend_schema(parameters=[_VERSION])
    def destroy(self, request: Request, pk: str) -> Response:
        """Give up an upload, or free its room once it is used. No round waits for it any longer."""
        resumable.discard(self.get_object())
        return Response(status=204)


def _number(request: Request, header: str) -> int:
    if not re.fullmatch("[0-9]{1,30}", text := request.headers.get(header, "")):
        raise BadRequest("bad-header", f"Send the header {header}, with a number of bytes.")
    return int(text)


def _metadata(request: Request) -> str:
    try:
        parse_metadata(header := request.headers.get("Upload-Metadata", ""))
    except ValueError:
        raise BadRequest("bad-header", "Upload-Metadata needs distinct keys, with Base64 values.") from None
    return header


def _beyond_the_end() -> BadRequest:
    return BadRequest("too-large", "These bytes go beyond the upload's Upload-Length.", 413)


def _state(upload: ResumableUpload) -> dict[str, str]:
    return {"Upload-Offset": str(upload.offset), "Upload-Expires": http_date(upload.expires_at.timestamp())}


def _receive(request: HttpRequest, target: Path, upload: ResumableUpload, meter: Meter | None) -> int:
    """Write the body's next chunk, and return its size."""
    # Django reads no further than a declared length.
    body = request.META["wsgi.input"] if is_chunked(request) else request
    with target.open("wb") as file:
        while file.tell() < _CHUNK_BYTES and (block := body.read(_READ_BYTES)):
            if upload.offset + file.tell() + len(block) > upload.size:
                take_turn(request)
                raise _beyond_the_end()
            file.write(block)
            if meter:
                meter.note(upload.offset + file.tell(), partial(take_turn, request))
        take_turn(request)
        if meter and file.tell():
            meter.record(upload.offset + file.tell())
        return file.tell()
