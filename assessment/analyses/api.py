"""Starting an analysis, and fetching its result."""

from typing import Any

from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.analyses import actions
from assessment.common.api import ByRoundViewSet, accepted, change_schema, checked, download_action
from assessment.common.downloads import download
from assessment.common.pages import user_of
from assessment.common.plugin_api import PluginField, options_field
from assessment.common.plugins import create_plugin
from assessment.common.serializers import ProblemSerializer, api_link, round_field
from assessment.models import Analysis, Release
from assessment.refusals import Refused
from harmonizer.analyses.shared.analyser import ANALYSES
from harmonizer.core.problems import quoted


class NewAnalysisSerializer(serializers.Serializer[Any]):
    round = round_field()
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
    url = api_link("analysis-detail")
    result_url = api_link("analysis-result")
    round = serializers.CharField(source="round.slug")
    state = serializers.CharField(help_text="pending, done, rejected or failed.")
    problems = ProblemSerializer(many=True)

    class Meta:
        model = Analysis
        fields = ["id", "url", "round", "kind", "options", "subject", "state", "problems", "result_url"]


class Analyses(ByRoundViewSet):
    """For organisers."""

    queryset = Analysis.objects.defer("inputs", "summary")
    serializer_class = AnalysisSerializer

    @change_schema(NewAnalysisSerializer, AnalysisSerializer, 202)
    def create(self, request: Request) -> Response:
        """Start an analysis, then poll its `url` until `state` is no longer `pending`."""
        given = checked(NewAnalysisSerializer, request.data)
        round, analyser = given["round"], create_plugin(ANALYSES, given["kind"], **given["options"])
        layers = actions.pickable(round)
        names = [input.name for input in analyser.inputs if input.role in actions.PICKED]
        for name, keys in given["inputs"].items():
            if name not in names or not layers.keys() >= set(keys):
                raise Refused(
                    f"The input {quoted(name)} is not one of this analysis, or not of this round.",
                    "unknown-input",
                )
        if given["release"] and given["release"].round != round:
            raise Refused("The release is not of this round.", "unknown-input")
        started = actions.analyse(
            round,
            analyser,
            by=user_of(request),
            picked={name: [layers[key] for key in keys] for name, keys in given["inputs"].items()},
            release=given["release"],
            phrases=actions.phrase_source(round, given["phrases"], None) if given["phrases"] else None,
        )
        return accepted(self, started)

    @download_action(OpenApiTypes.OBJECT)
    def result(self, request: Request, pk: str) -> HttpResponseBase:
        """Its tables as JSON, or the gzipped file that it wrote."""
        if (analysis := self.get_object()).state != Analysis.State.DONE:
            raise Http404
        return download(request._request, analysis.sha256, analysis.file_name, analysis.media_type)
