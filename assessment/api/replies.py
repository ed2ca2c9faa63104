"""What the API's views share: refusals, downloads and the choice of a format."""

from collections.abc import Iterable
from typing import Any

from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from assessment.http import throttling
from assessment.policy import access
from assessment.refusals import Refused

GZIP = {(200, "application/gzip"): OpenApiTypes.BINARY, (206, "application/gzip"): OpenApiTypes.BINARY}


class IsOrganiser(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return access.is_organiser(request.user)


class _AnyAccept(DefaultContentNegotiation):
    """The address picks a download's form, whatever the client says that it accepts."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


download_action = action(detail=True, content_negotiation_class=_AnyAccept)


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


def no_text() -> Response:
    return refusal("text-withheld", "Only teams in this round may have the text of its corpus.", 403)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        return refusal(error.code, str(error), 409)
    return exception_handler(error, context)


def query(
    formats: Iterable[str], *, with_release: bool = True, **more: Any
) -> type[serializers.Serializer[Any]]:
    """The parameter is `as`, since the framework keeps `format` for itself."""
    fields: dict[str, Any] = {"as": serializers.ChoiceField(list(formats), required=False), **more}
    if with_release:
        help_text = "A release's id. By default the current one."
        fields["release"] = serializers.IntegerField(
            required=False, min_value=1, max_value=2**53, help_text=help_text
        )
    return type("Query", (serializers.Serializer,), fields)


def checked(serializer: type[serializers.Serializer[Any]], data: Any) -> dict[str, Any]:
    (found := serializer(data=data)).is_valid(raise_exception=True)
    return dict(found.validated_data)
