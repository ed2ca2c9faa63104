"""The files that are handed out, and the announcements."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common import receiving
from assessment.common.api import (
    ChallengeViewSet,
    OrganisedRoundViewSet,
    RoundViewSet,
    checked,
    download_action,
    get_action,
    text_withheld,
)
from assessment.common.downloads import download
from assessment.common.serializers import api_link
from assessment.common.steps.api import file_step_action, take_step
from assessment.handouts import actions
from assessment.models import Announcement, Handout
from assessment.visibility import access


class AnnouncementSerializer(serializers.ModelSerializer[Announcement]):
    round = serializers.CharField(source="round.slug")

    class Meta:
        model = Announcement
        fields = ["id", "round", "title", "text", "created_at"]


class HandoutSerializer(serializers.ModelSerializer[Handout]):
    download_url = api_link("handout-download")

    class Meta:
        model = Handout
        fields = ["id", "name", "file_name", "sha256", "size", "download_url"]


class Handouts(viewsets.GenericViewSet[Handout]):
    queryset = Handout.objects.none()

    def get_queryset(self) -> QuerySet[Handout]:
        return Handout.objects.filter(round__in=access.rounds(self.request.user))

    @download_action({(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def download(self, request: Request, pk: str) -> HttpResponseBase:
        """A file that the organisers hand out, as they uploaded it."""
        handout, user = self.get_object(), request.user
        if not (access.is_organiser(user) or handout in access.handouts(user, handout.round)):
            if access.may_read_text(user, handout.round):
                raise Http404
            return text_withheld()
        return download(request._request, handout.sha256, handout.file_name, "application/octet-stream")


class RoundHandouts(RoundViewSet):
    @get_action(HandoutSerializer(many=True), pagination_class=None)
    def handouts(self, request: Request, slug: str) -> Response:
        """The guidelines, gold and baselines that the organisers hand out."""
        shown = access.handouts(request.user, self.get_object())
        return Response(HandoutSerializer(shown, many=True, context={"request": request}).data)

    @get_action(AnnouncementSerializer(many=True), pagination_class=None)
    def announcements(self, request: Request, slug: str) -> Response:
        """Those of the round and of its challenge, newest first."""
        shown = access.announcements(request.user, self.get_object().siblings)
        return Response(AnnouncementSerializer(shown, many=True).data)


class ChallengeAnnouncements(ChallengeViewSet):
    @get_action(AnnouncementSerializer(many=True), pagination_class=None)
    def announcements(self, request: Request, slug: str) -> Response:
        """Newest first."""
        shown = access.announcements(request.user, self.get_object().rounds.all())
        return Response(AnnouncementSerializer(shown, many=True).data)


class HandoutFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    name = serializers.CharField(max_length=200, default="", allow_blank=True)


class NewHandouts(OrganisedRoundViewSet):
    @file_step_action(HandoutFileSerializer)
    def handouts(self, request: Request, slug: str) -> Response:
        """Hand a file out to the teams."""
        round, given = self.get_object(), checked(HandoutFileSerializer, request.data)
        file = receiving.keep(given["file"])
        return take_step(request, actions.add_file, round, given["name"] or file.file_name, file)
