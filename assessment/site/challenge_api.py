"""Challenges, with their announcements and the files that are handed out."""

from typing import cast

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import checked, too_many_uploads
from assessment.common.middleware import arrival_of
from assessment.common.serializers import RefusalSerializer
from assessment.handouts.serializers import AnnouncementSerializer
from assessment.models import Challenge, User
from assessment.refusals import Refused
from assessment.submissions import actions as submissions
from assessment.submissions import transfers
from assessment.submissions.serializers import SubmissionSerializer, UploadSerializer
from assessment.visibility import access
from harmonizer.core.problems import quoted


class ChallengeSerializer(serializers.ModelSerializer[Challenge]):
    rounds = serializers.SerializerMethodField(help_text="The slugs of its tracks and phases.")

    class Meta:
        model = Challenge
        fields = ["slug", "title", "description", "rounds"]

    def get_rounds(self, challenge: Challenge) -> list[str]:
        shown = access.rounds(self.context["request"].user).filter(challenge=challenge)
        return list(shown.order_by("id").values_list("slug", flat=True))


class TracksUploadSerializer(UploadSerializer):
    groups = None  # type: ignore[assignment]
    rounds = serializers.CharField(help_text="The slugs of the rounds that it enters, separated by commas.")


class Challenges(viewsets.ReadOnlyModelViewSet[Challenge]):
    """Rounds that belong together, as tracks and phases."""

    serializer_class = ChallengeSerializer
    lookup_field = "slug"
    lookup_value_regex = "[-a-zA-Z0-9_]+"

    def get_queryset(self) -> QuerySet[Challenge]:
        return access.challenges(self.request.user)

    @extend_schema(responses=AnnouncementSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def announcements(self, request: Request, slug: str) -> Response:
        """Newest first."""
        shown = access.announcements(request.user, self.get_object().rounds.all())
        return Response(AnnouncementSerializer(shown, many=True).data)

    @extend_schema(
        request=TracksUploadSerializer,
        responses={202: SubmissionSerializer(many=True), 409: RefusalSerializer},
    )
    @action(
        detail=True,
        methods=["post"],
        permission_classes=[IsAuthenticated],
        parser_classes=[MultiPartParser],
        pagination_class=None,
    )
    def submissions(self, request: Request, slug: str) -> Response:
        """Enter one file in several rounds, or in none if any refuses it. Safe to send again."""
        user = cast(User, request.user)
        rounds = access.rounds(user).filter(challenge=self.get_object()).order_by("id")
        if reply := too_many_uploads(request):
            return reply
        with transfers.arriving_in_each(user, rounds, arrival_of(request)) as arriving:
            upload = checked(TracksUploadSerializer, request.data)
            slugs = dict.fromkeys(slug.strip() for slug in upload.pop("rounds").split(","))
            if unknown := slugs.keys() - arriving.keys():
                raise Refused(f"The challenge has no round {quoted(min(unknown))}.", "unknown-round")
            entered = submissions.submit_to_each(user, [arriving[slug] for slug in slugs], **upload)
        runs = access.submissions(user).filter(pk__in=[run.pk for run in entered]).order_by("round")
        return Response(SubmissionSerializer(runs, many=True, context={"request": request}).data, status=202)
