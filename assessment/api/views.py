from typing import Any, cast

from django.db.models import QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from assessment import access
from assessment.actions import Refused, uploads
from assessment.api.serializers import (
    RefusalSerializer,
    ReleaseSerializer,
    ReportSerializer,
    RoundSerializer,
    SubmissionSerializer,
    UploadSerializer,
)
from assessment.downloads import download
from assessment.models import Job, Release, Round, Submission, Upload, User


class _AnyAccept(DefaultContentNegotiation):
    """A download has one form, whatever the client says that it accepts."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


_download_action = action(detail=True, content_negotiation_class=_AnyAccept)
_GZIP = {(200, "application/gzip"): OpenApiTypes.BINARY, (206, "application/gzip"): OpenApiTypes.BINARY}


def _refusal(code: str, detail: str, status: int) -> Response:
    return Response({"code": code, "detail": detail}, status=status)


class Rounds(viewsets.ReadOnlyModelViewSet[Round]):
    """The rounds that you may see, newest first."""

    serializer_class = RoundSerializer
    lookup_field = "slug"
    lookup_value_regex = "[-a-zA-Z0-9_]+"

    def get_queryset(self) -> QuerySet[Round]:
        return access.rounds(self.request.user)

    @extend_schema(responses=_GZIP)
    @_download_action
    def corpus(self, request: Request, slug: str) -> HttpResponseBase:
        """The corpus as gzipped inline IeXML. Supports Range and ETag."""
        corpus = self.get_object().corpus
        if corpus.state != Upload.State.ACCEPTED:
            raise Http404
        return download(request._request, corpus.download_sha256, f"{slug}-corpus.xml.gz")


class RoundSubmissions(generics.ListAPIView[Submission]):
    """Your team's uploads to a round, newest first."""

    serializer_class = SubmissionSerializer
    permission_classes = [IsAuthenticated]
    parser_classes = [MultiPartParser]
    queryset = Submission.objects.none()

    def _round(self) -> Round:
        return generics.get_object_or_404(access.rounds(self.request.user), slug=self.kwargs["slug"])

    def get_queryset(self) -> QuerySet[Submission]:
        return access.submissions(self.request.user).filter(round=self._round())

    @extend_schema(request=UploadSerializer, responses={202: SubmissionSerializer, 409: RefusalSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Upload a run, then poll its `url` until `state` is no longer `pending`. Safe to send again."""
        round, upload = self._round(), UploadSerializer(data=request.data)
        upload.is_valid(raise_exception=True)
        try:
            submission = uploads.submit(cast(User, request.user), round, **upload.validated_data)
        except Refused as refusal:
            return _refusal(refusal.code, str(refusal), 409)
        body = self.get_serializer(self.get_queryset().get(pk=submission.pk)).data
        return Response(body, status=202, headers={"Location": body["url"]})


class _ReportQuery(serializers.Serializer[Any]):
    release = serializers.IntegerField(required=False, help_text="A release's id. By default the newest.")


class Submissions(mixins.RetrieveModelMixin, viewsets.GenericViewSet[Submission]):
    """One of your team's uploads, with its state, its problems and its receipt."""

    serializer_class = SubmissionSerializer
    permission_classes = [IsAuthenticated]

    def get_queryset(self) -> QuerySet[Submission]:
        return access.submissions(self.request.user)

    @extend_schema(parameters=[_ReportQuery], responses={200: ReportSerializer, 404: RefusalSerializer})
    @action(detail=True)
    def report(self, request: Request, pk: str) -> Response:
        """The scores against a silver standard. While there are none, 404 with a code that says why."""
        submission, query = self.get_object(), _ReportQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        jobs = list(access.unfinished_reports(request.user, submission).filter(**query.validated_data))
        if (
            report := access.reports(request.user)
            .filter(submission=submission, **query.validated_data)
            .first()
        ):
            return Response(ReportSerializer(report).data)
        if submission.state == Upload.State.PENDING or any(job.state in Job.UNFINISHED for job in jobs):
            return _refusal("report-pending", "The report is not ready yet.", 404)
        if jobs or submission.state == Upload.State.FAILED:
            return _refusal(
                "server-fault", "A fault of ours stopped the report. An organiser can retry it.", 404
            )
        if submission.state == Upload.State.REJECTED:
            return _refusal("rejected", "The upload was rejected, so it has no report.", 404)
        return _refusal("no-reference", "There is no silver standard to score this run against.", 404)


class Releases(viewsets.ReadOnlyModelViewSet[Release]):
    """Published silver standards, newest first. Those of a public round need no login."""

    serializer_class = ReleaseSerializer

    def get_queryset(self) -> QuerySet[Release]:
        return access.releases(self.request.user)

    @extend_schema(responses=_GZIP)
    @_download_action
    def download(self, request: Request, pk: str) -> HttpResponseBase:
        """The silver standard as gzipped inline IeXML. Supports Range and ETag."""
        release = self.get_object()
        return download(request._request, release.sha256, release.file_name)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def manifest(self, request: Request, pk: str) -> Response:
        """The input digests, settings and software version that decide the release's bytes."""
        return Response(self.get_object().manifest)
