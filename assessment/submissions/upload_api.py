"""Uploading a run to a round, or to several rounds of a challenge."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import ChallengeViewSet, accepted, checked, post_action, too_many_uploads
from assessment.common.middleware import arrival_of
from assessment.common.pages import user_of
from assessment.common.serializers import RefusalSerializer
from assessment.models import Round, Submission
from assessment.refusals import Refused
from assessment.submissions import actions as submissions
from assessment.submissions import transfers
from assessment.submissions.serializers import SubmissionSerializer, UploadSerializer
from assessment.visibility import access
from harmonizer.core.problems import quoted


class RoundSubmissions(generics.ListAPIView[Submission]):
    """Your team's uploads to a round, newest first."""

    serializer_class = SubmissionSerializer
    permission_classes = [IsAuthenticated]
    parser_classes = [MultiPartParser]
    queryset = Submission.objects.none()

    def _round(self) -> Round:
        return generics.get_object_or_404(access.rounds(self.request.user), slug=self.kwargs["slug"])

    def get_queryset(self) -> QuerySet[Submission]:
        return access.submissions(self.request.user).filter(round=self._round()).prefetch_related("displaced")

    @extend_schema(
        request=UploadSerializer,
        responses={202: SubmissionSerializer, 409: RefusalSerializer, 429: RefusalSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Upload a run, then poll its `url` until `state` is no longer `pending`. Safe to send again."""
        user, round = user_of(request), self._round()
        if reply := too_many_uploads(request):
            return reply
        with transfers.arriving(user, round, arrival_of(request)) as transfer:
            upload = checked(UploadSerializer, request.data)
            upload["groups"] = upload.get("groups", "").split(",")
            submission = submissions.submit(user, transfer, **upload)
        return accepted(self, self.get_queryset().get(pk=submission.pk))


class TracksUploadSerializer(UploadSerializer):
    groups = None  # type: ignore[assignment]
    rounds = serializers.CharField(help_text="The slugs of the rounds that it enters, separated by commas.")


class ChallengeSubmissions(ChallengeViewSet):
    @post_action(
        TracksUploadSerializer,
        SubmissionSerializer(many=True),
        202,
        permission_classes=[IsAuthenticated],
        parser_classes=[MultiPartParser],
        pagination_class=None,
    )
    def submissions(self, request: Request, slug: str) -> Response:
        """Enter one file in several rounds, or in none if any refuses it. Safe to send again."""
        user = user_of(request)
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
