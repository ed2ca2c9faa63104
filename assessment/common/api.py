"""What the API's views share: their base classes, checked input, refusals and downloads."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.core.files import File
from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import APIException
from rest_framework.generics import GenericAPIView
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import exception_handler

from assessment.common import throttling
from assessment.common.serializers import RefusalSerializer
from assessment.models import Challenge, Round
from assessment.refusals import Refused
from assessment.visibility import access

GZIP = {(200, "application/gzip"): OpenApiTypes.BINARY, (206, "application/gzip"): OpenApiTypes.BINARY}
_SLUG = "[-a-zA-Z0-9_]+"


class BadRequest(APIException):
    """The request itself is amiss, whatever the round's rules say."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__({"code": code, "detail": message})
        self.code, self.message, self.status_code = code, message, status


class IsOrganiser(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return access.is_organiser(request.user)


class _AnyAccept(DefaultContentNegotiation):
    """The address picks a download's form, whatever the client says that it accepts."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


def get_action(responses: Any, query: Any = None, **options: Any) -> Any:
    """A route that says something about the row."""
    schema = extend_schema(parameters=[query] if query else None, responses=responses)
    return lambda method: schema(action(detail=True, **options)(method))


def download_action(responses: Any, query: Any = None) -> Any:
    """A route that sends a file of the row."""
    return get_action(responses, query, content_negotiation_class=_AnyAccept)


def change_schema(request: Any, reply: Any, status: int = 200) -> Any:
    """That of a route which changes something, and may be refused."""
    return extend_schema(request=request, responses={status: reply, 409: RefusalSerializer})


def post_action(request: Any, reply: Any, status: int = 200, **options: Any) -> Any:
    """A route that changes something about the row."""
    schema = change_schema(request, reply, status)
    return lambda method: schema(action(detail=True, methods=["post"], **options)(method))


def refusal(code: str, detail: str, status: int) -> Response:
    return Response({"code": code, "detail": detail}, status=status)


def too_many_uploads(request: Request, *, resumable: bool = False) -> Response | None:
    """Counts one attempt, and gives the reply if that is one too many."""
    if not (seconds := throttling.seconds_to_wait(request, resumable=resumable)):
        return None
    reply = refusal("too-many-attempts", f"Too many uploads. Try again in {seconds} seconds.", 429)
    reply["Retry-After"] = seconds
    return reply


def file_refusal(error: Refused) -> Response:
    """Why a file that is written on request is not there."""
    reply = refusal(error.code, str(error), 404)
    if error.code == "file-pending":
        reply["Retry-After"] = 5
    return reply


def text_withheld() -> Response:
    return refusal("text-withheld", "Only teams in this round may have the text of its corpus.", 403)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        return refusal(error.code, str(error), 409)
    return exception_handler(error, context)


def download_query(formats: Iterable[str], **more: Any) -> type[serializers.Serializer[Any]]:
    """The parameter is `as`, since the framework keeps `format` for itself."""
    fields = {"as": serializers.ChoiceField(list(formats), required=False), **more}
    return type("Query", (serializers.Serializer,), fields)


def is_dry_run_name(name: str) -> bool:
    return re.sub("[^a-z]", "", name.lower()) == "dryrun"


def refuse_dry_run_field(body: Mapping[str, Any]) -> None:
    if any(map(is_dry_run_name, body)):
        message = "Put ?dry_run=true in the address, not in the body. Nothing was done."
        raise BadRequest("bad-parameter", message)


def checked(serializer: type[serializers.Serializer[Any]], data: Any) -> dict[str, Any]:
    # A body with files is the one kind that `check_body` leaves unread.
    if isinstance(data, Mapping) and any(isinstance(value, File) for value in data.values()):
        refuse_dry_run_field(data)
    (given := serializer(data=data)).is_valid(raise_exception=True)
    return dict(given.validated_data)


def accepted(view: GenericAPIView[Any], row: Any) -> Response:
    """For work that has been started. The client polls the row's `url`."""
    body = view.get_serializer(row).data
    return Response(body, status=202, headers={"Location": body["url"]})


class ByRoundViewSet(viewsets.ReadOnlyModelViewSet[Any]):
    """Rows that only organisers see. `?round=SLUG` keeps those of one round."""

    permission_classes = [IsOrganiser]

    def get_queryset(self) -> QuerySet[Any]:
        rows = super().get_queryset().select_related("round")
        slug = self.request.query_params.get("round", "")
        return rows.filter(round__slug=slug.replace("\0", "")) if slug else rows


class RoundViewSet(viewsets.GenericViewSet[Round]):
    lookup_field = "slug"
    lookup_value_regex = _SLUG

    def get_queryset(self) -> QuerySet[Round]:
        return access.rounds(self.request.user)


class OrganisedRoundViewSet(RoundViewSet):
    permission_classes = [IsOrganiser]
    pagination_class = None


class ChallengeViewSet(viewsets.GenericViewSet[Challenge]):
    lookup_field = "slug"
    lookup_value_regex = _SLUG

    def get_queryset(self) -> QuerySet[Challenge]:
        return access.challenges(self.request.user)


def routes(prefix: str, viewset: type[Any], basename: str) -> list[Any]:
    """Several features can each add a viewset under one prefix, such as `rounds`."""
    router = SimpleRouter()
    router.register(prefix, viewset, basename)
    return router.urls
