from typing import cast

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import checked, too_many_uploads
from assessment.common.middleware import arrival_of
from assessment.common.serializers import RefusalSerializer
from assessment.models import Round, Submission, User
from assessment.submissions import actions as submissions
from assessment.submissions import transfers
from assessment.submissions.serializers import SubmissionSerializer, UploadSerializer
from assessment.visibility import access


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
        user, round = cast(User, request.user), self._round()
        if reply := too_many_uploads(request):
            return reply
        with transfers.arriving(user, round, arrival_of(request)) as transfer:
            upload = checked(UploadSerializer, request.data)
            upload["groups"] = upload.get("groups", "").split(",")
            submission = submissions.submit(user, transfer, **upload)
        body = self.get_serializer(self.get_queryset().get(pk=submission.pk)).data
        return Response(body, status=202, headers={"Location": body["url"]})
