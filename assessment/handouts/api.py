from typing import Any, cast

from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import IsOrganiser, download_action, no_text
from assessment.common.downloads import download
from assessment.common.serializers import RefusalSerializer
from assessment.common.steps.api import step_schema, take_step
from assessment.handouts import actions as handouts
from assessment.models import Handout, User
from assessment.visibility import access


class Handouts(viewsets.GenericViewSet[Handout]):
    queryset = Handout.objects.none()
    serializer_class = RefusalSerializer

    def _handout(self, pk: str) -> Any:
        return get_object_or_404(Handout, pk=pk, round__in=access.rounds(self.request.user))

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @download_action
    def download(self, request: Request, pk: str) -> HttpResponseBase:
        """A file that the organisers hand out, as they uploaded it."""
        handout, user = self._handout(pk), request.user
        if not (access.is_organiser(user) or handout in access.handouts(user, handout.round)):
            if access.may_read_text(user, handout.round):
                raise Http404
            return no_text()
        return download(request._request, handout.sha256, handout.file_name, "application/octet-stream")

    @step_schema()
    @action(detail=True, methods=["post"], permission_classes=[IsOrganiser])
    def remove(self, request: Request, pk: str) -> Response:
        """For organisers: stop handing it out."""
        handout, by = self._handout(pk), cast(User, request.user)
        return take_step(
            request, lambda confirmed: handouts.remove_handout(handout, by=by, confirmed=confirmed)
        )
