from typing import Any

from rest_framework import serializers

from assessment.common.plugin_api import PluginField
from assessment.models import Report
from harmonizer.metrics.shared.errors import KINDS
from harmonizer.metrics.shared.metric import METRICS


def _ratio() -> serializers.FloatField:
    return serializers.FloatField(allow_null=True)


class ScoreSerializer(serializers.Serializer[Any]):
    group = serializers.CharField()
    match = PluginField(METRICS, METRICS)
    reference = serializers.IntegerField(
        required=False,
        help_text="The paper's Boundaries: spans in the reference. Against hidden gold, teams get no counts.",
    )
    submitted = serializers.IntegerField(required=False)
    agreement = serializers.IntegerField(required=False)
    disagreement = serializers.IntegerField(required=False)
    covered = serializers.IntegerField(required=False)
    precision, recall, f1 = _ratio(), _ratio(), _ratio()


class IntervalSerializer(serializers.Serializer[Any]):
    group = serializers.CharField()
    match = PluginField(METRICS, METRICS)
    f1, low, high = _ratio(), _ratio(), _ratio()


class ErrorCountSerializer(serializers.Serializer[Any]):
    group = serializers.CharField()
    kind = serializers.ChoiceField(KINDS)
    count = serializers.IntegerField()


class ReportSerializer(serializers.ModelSerializer[Report]):
    """Its context holds the `ShownReport`, which alone gives what quotes the reference."""

    scores = ScoreSerializer(many=True)
    intervals = IntervalSerializer(many=True)
    errors = ErrorCountSerializer(many=True)  # type: ignore[assignment]
    examples = serializers.SerializerMethodField()
    changes = serializers.SerializerMethodField()
    own_vote = serializers.SerializerMethodField()

    class Meta:
        model = Report
        fields = [
            *(
                "id",
                "format",
                "submission",
                "release",
                "created_at",
                "signature",
                "documents",
                "documents_in_run",
            ),
            *("scores", "intervals", "errors", "concepts", "examples", "changes", "own_vote"),
        ]

    def to_representation(self, report: Report) -> dict[str, Any]:
        found, shown = super().to_representation(report), self.context["shown"]
        if shown.has_counts:
            return found
        found.update(documents=None, documents_in_run=None, errors=[], concepts=[], signature="")
        found["scores"] = ScoreSerializer(shown.rows, many=True).data
        found["intervals"] = IntervalSerializer(shown.rows, many=True).data
        return found

    def get_examples(self, report: Report) -> dict[str, Any]:
        return dict(self.context["shown"].examples)

    def get_own_vote(self, report: Report) -> list[dict[str, Any]]:
        return list(self.context["shown"].own_vote)

    def get_changes(self, report: Report) -> dict[str, Any]:
        return dict(self.context["shown"].changes)
