"""Builds and analyses, which only organisers may start or see."""

from typing import Any, cast

from django.db.models import QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.actions import analyses, releases
from assessment.actions.plugins import chosen
from assessment.api.plugins import PluginField, options_field
from assessment.api.replies import IsOrganiser, checked, download_action, refusal
from assessment.api.serializers import FileUploadSerializer, ProblemSerializer, RefusalSerializer
from assessment.api.steps import step_schema, take_step
from assessment.http.downloads import download
from assessment.jobs.archiving import is_archive_outdated
from assessment.models import Analysis, Release, Round, User
from assessment.refusals import Refused
from harmonizer.pipeline import Scope
from harmonizer.plugins import ANALYSES, DEFAULT_METHOD, METHODS
from harmonizer.problems import quoted


def _round() -> "serializers.SlugRelatedField[Round]":
    return serializers.SlugRelatedField("slug", queryset=Round.objects.all())


class NewBuildSerializer(serializers.Serializer[Any]):
    round = _round()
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


class NewAnalysisSerializer(serializers.Serializer[Any]):
    round = _round()
    kind = PluginField(ANALYSES, ANALYSES)
    options = options_field(ANALYSES)
    inputs = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()),
        default=dict,
        help_text='What you pick, as in {"first": ["Runs-7"], "reference": ["Gold-2"]}; or "Releases-3".',
    )
    release = serializers.PrimaryKeyRelatedField(
        queryset=Release.objects.all(), default=None, help_text="For an analysis of a release's method."
    )
    phrases = serializers.ChoiceField(["corpus", "spacy"], default=None)


class AnalysisSerializer(serializers.ModelSerializer[Analysis]):
    url = serializers.HyperlinkedIdentityField(view_name="api:analysis-detail")
    result_url = serializers.HyperlinkedIdentityField(view_name="api:analysis-result")
    round = serializers.CharField(source="round.slug")
    state = serializers.CharField(help_text="pending, done, rejected or failed.")
    problems = ProblemSerializer(many=True)

    class Meta:
        model = Analysis
        fields = ["id", "url", "round", "kind", "options", "subject", "state", "problems", "result_url"]


class _Started(viewsets.ReadOnlyModelViewSet[Any]):
    permission_classes = [IsOrganiser]

    def get_queryset(self) -> QuerySet[Any]:
        rows, slug = (
            super().get_queryset().select_related("round"),
            self.request.query_params.get("round", ""),
        )
        return rows.filter(round__slug=slug.replace("\0", "")) if slug else rows

    def _accepted(self, row: Release | Analysis) -> Response:
        body = self.get_serializer(row).data
        return Response(body, status=202, headers={"Location": body["url"]})


class Builds(_Started):
    """For organisers. Once it is built, a build is also under `releases/`, with the same id."""

    queryset = Release.objects.all()
    serializer_class = BuildSerializer

    @extend_schema(request=NewBuildSerializer, responses={202: BuildSerializer, 409: RefusalSerializer})
    def create(self, request: Request) -> Response:
        """Start a build, then poll its `url` until `state` is no longer `pending`. Safe to send again."""
        given = checked(NewBuildSerializer, request.data)
        method = chosen(METHODS, given.pop("method"), **given.pop("options"))
        return self._accepted(releases.build(method=method, by=cast(User, request.user), **given))

    @step_schema()
    @action(detail=True, methods=["post"])
    def publish(self, request: Request, pk: str) -> Response:
        """Publish the build. That cannot be undone."""
        release, by = self.get_object(), cast(User, request.user)
        return take_step(request, lambda confirmed: releases.publish(release, by=by, confirmed=confirmed))

    @step_schema()
    @action(detail=True, methods=["post"])
    def discard(self, request: Request, pk: str) -> Response:
        """Delete a build that is not published, with its reports and the corrections made from it."""
        release, by = self.get_object(), cast(User, request.user)
        return take_step(request, lambda confirmed: releases.discard(release, by=by, confirmed=confirmed))

    @extend_schema(request=CorrectionSerializer, responses={202: BuildSerializer, 409: RefusalSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def correct(self, request: Request, pk: str) -> Response:
        """Start a new build: this one with a file's corrections."""
        release, given = self.get_object(), checked(CorrectionSerializer, request.data)
        given["scope"] = Scope(given["scope"]) if "scope" in given else None
        return self._accepted(releases.correct(release, **given, by=cast(User, request.user)))

    @extend_schema(request=NoteSerializer, responses={202: BuildSerializer, 409: RefusalSerializer})
    @action(detail=True, methods=["post"])
    def amend(self, request: Request, pk: str) -> Response:
        """Start a new build: this one with the expert answers that it lacks, as plain edits."""
        release, note = self.get_object(), checked(NoteSerializer, request.data)["note"]
        return self._accepted(releases.apply_answers(release, note, by=cast(User, request.user)))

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
        return take_step(request, lambda _: releases.archive(release, by=cast(User, request.user)))


class Analyses(_Started):
    """For organisers."""

    queryset = Analysis.objects.defer("inputs", "summary")
    serializer_class = AnalysisSerializer

    @extend_schema(request=NewAnalysisSerializer, responses={202: AnalysisSerializer, 409: RefusalSerializer})
    def create(self, request: Request) -> Response:
        """Start an analysis, then poll its `url` until `state` is no longer `pending`."""
        given = checked(NewAnalysisSerializer, request.data)
        round, analyser = given["round"], chosen(ANALYSES, given["kind"], **given["options"])
        layers = {key: layer for own in analyses.pickable(round).values() for key, layer in own.items()}
        names = [input.name for input in analyser.inputs if input.role in analyses.PICKED]
        for name, keys in given["inputs"].items():
            if name not in names or not layers.keys() >= set(keys):
                raise Refused(
                    f"The input {quoted(name)} is not one of this analysis, or not of this round.",
                    "unknown-input",
                )
        if given["release"] and given["release"].round != round:
            raise Refused("The release is not of this round.", "unknown-input")
        started = analyses.analyse(
            round,
            analyser,
            by=cast(User, request.user),
            picked={name: [layers[key] for key in keys] for name, keys in given["inputs"].items()},
            release=given["release"],
            phrases=analyses.phrase_source(round, given["phrases"], None) if given["phrases"] else None,
        )
        return self._accepted(started)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @download_action
    def result(self, request: Request, pk: str) -> HttpResponseBase:
        """Its tables as JSON, or the gzipped file that it wrote."""
        if (analysis := self.get_object()).state != Analysis.State.DONE:
            raise Http404
        return download(request._request, analysis.sha256, analysis.file_name, analysis.media_type)
