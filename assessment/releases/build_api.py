"""Builds and analyses, which only organisers may start or see."""

from typing import Any, cast

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import StartedViewSet, checked, download_action, refusal
from assessment.common.downloads import download
from assessment.common.plugin_api import PluginField, options_field
from assessment.common.plugins import chosen
from assessment.common.serializers import (
    FileUploadSerializer,
    ProblemSerializer,
    RefusalSerializer,
    round_field,
)
from assessment.common.steps.api import step_schema, take_step
from assessment.models import Release, User
from assessment.releases import actions
from assessment.results.jobs.write_archive import is_archive_outdated
from harmonizer.methods.shared.method import DEFAULT_METHOD, METHODS
from harmonizer.pipeline.corrections import Scope


class NewBuildSerializer(serializers.Serializer[Any]):
    round = round_field()
    method = PluginField(METHODS, METHODS, default=DEFAULT_METHOD)
    options = options_field(METHODS)
    is_seed = serializers.BooleanField(
        default=False, help_text="Build the round's reference from its seed runs."
    )
    silver_trained_vote = serializers.BooleanField(default=False)
    note = serializers.CharField(max_length=2000, default="", allow_blank=True)


class BuildSerializer(serializers.ModelSerializer[Release]):
    url = serializers.HyperlinkedIdentityField(view_name="api:build-detail")
    round = serializers.CharField(source="round.slug")
    state = serializers.CharField(help_text="pending, built, rejected or failed.")
    problems = ProblemSerializer(many=True)
    not_voting = serializers.ListField(
        source="manifest.not_voting",
        default=list,
        child=serializers.DictField(),
        help_text="As in the manifest.",
    )

    class Meta:
        model = Release
        fields = [
            *("id", "url", "round", "title", "method", "is_seed", "state", "problems", "spans", "warnings"),
            *("changes", "gold_scores", "published_at", "not_voting"),
        ]


class CorrectionSerializer(FileUploadSerializer):
    note = serializers.CharField(max_length=2000, help_text="What this version corrects.")
    scope = serializers.ChoiceField(
        [scope.value for scope in Scope],
        required=False,
        help_text="Without it, the file shows what it holds.",
    )


class NoteSerializer(serializers.Serializer[Any]):
    note = serializers.CharField(max_length=2000, default="", allow_blank=True)


class Builds(StartedViewSet):
    """For organisers. Once it is built, a build is also under `releases/`, with the same id."""

    queryset = Release.objects.all()
    serializer_class = BuildSerializer

    @extend_schema(request=NewBuildSerializer, responses={202: BuildSerializer, 409: RefusalSerializer})
    def create(self, request: Request) -> Response:
        """Start a build, then poll its `url` until `state` is no longer `pending`. Safe to send again."""
        given = checked(NewBuildSerializer, request.data)
        method = chosen(METHODS, given.pop("method"), **given.pop("options"))
        return self._accepted(actions.build(method=method, by=cast(User, request.user), **given))

    @step_schema()
    @action(detail=True, methods=["post"])
    def publish(self, request: Request, pk: str) -> Response:
        """Publish the build. That cannot be undone."""
        release, by = self.get_object(), cast(User, request.user)
        return take_step(request, lambda confirmed: actions.publish(release, by=by, confirmed=confirmed))

    @step_schema()
    @action(detail=True, methods=["post"])
    def discard(self, request: Request, pk: str) -> Response:
        """Delete a build that is not published, with its reports and the corrections made from it."""
        release, by = self.get_object(), cast(User, request.user)
        return take_step(request, lambda confirmed: actions.discard(release, by=by, confirmed=confirmed))

    @extend_schema(request=CorrectionSerializer, responses={202: BuildSerializer, 409: RefusalSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def correct(self, request: Request, pk: str) -> Response:
        """Start a new build: this one with a file's corrections."""
        release, given = self.get_object(), checked(CorrectionSerializer, request.data)
        given["scope"] = Scope(given["scope"]) if "scope" in given else None
        return self._accepted(actions.correct(release, **given, by=cast(User, request.user)))

    @extend_schema(request=NoteSerializer, responses={202: BuildSerializer, 409: RefusalSerializer})
    @action(detail=True, methods=["post"])
    def amend(self, request: Request, pk: str) -> Response:
        """Start a new build: this one with the expert answers that it lacks, as plain edits."""
        release, note = self.get_object(), checked(NoteSerializer, request.data)["note"]
        return self._accepted(actions.apply_answers(release, note, by=cast(User, request.user)))

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    @download_action
    def archive(self, request: Request, pk: str) -> HttpResponseBase:
        """The round's static archive, once a POST has had it written."""
        release = self.get_object()
        if not release.archive or is_archive_outdated(release):
            return refusal("no-archive", "There is no current archive. A POST has one written.", 404)
        return download(
            request._request,
            release.archive["sha256"],
            f"{release.round.slug}-archive.zip",
            "application/zip",
        )

    @step_schema()
    @archive.mapping.post
    def make_archive(self, request: Request, pk: str) -> Response:
        """Have the round's static archive written."""
        release = self.get_object()
        return take_step(request, lambda _: actions.archive(release, by=cast(User, request.user)))
