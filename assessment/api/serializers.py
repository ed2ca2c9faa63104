from typing import Any

from rest_framework import serializers

from assessment.models import Release, Report, Round, Submission
from harmonizer.evaluation.matching import MATCHES


def _link(view: str, lookup: str = "pk") -> serializers.HyperlinkedIdentityField:
    return serializers.HyperlinkedIdentityField(view_name=f"api:{view}", lookup_field=lookup)


class RefusalSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    detail = serializers.CharField()


class ProblemSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    document = serializers.CharField(allow_null=True)
    message = serializers.CharField()
    advice = serializers.CharField()


class ScoreSerializer(serializers.Serializer[Any]):
    group = serializers.CharField()
    match = serializers.ChoiceField(MATCHES)
    reference = serializers.IntegerField(help_text="The paper's Boundaries: spans in the reference.")
    submitted = serializers.IntegerField()
    agreement = serializers.IntegerField()
    disagreement = serializers.IntegerField()
    covered = serializers.IntegerField()
    precision = serializers.FloatField(allow_null=True)
    recall = serializers.FloatField(allow_null=True)
    f1 = serializers.FloatField(allow_null=True)


class RoundSerializer(serializers.ModelSerializer[Round]):
    url = _link("round-detail", "slug")
    groups = serializers.ListField(child=serializers.CharField(), source="semantic_groups.names")
    stop_words = serializers.SerializerMethodField()
    documents = serializers.IntegerField(source="corpus.documents")
    corpus_url = _link("round-corpus", "slug")
    corpus_sha256 = serializers.CharField(source="corpus.download_sha256")
    corpus_size = serializers.IntegerField(source="corpus.download_size")
    submissions_url = _link("round-submissions", "slug")

    class Meta:
        model = Round
        fields = [
            *("url", "slug", "title", "description", "state", "public", "opened_at", "closed_at"),
            *("groups", "stop_words", "reference", "documents"),
            *("corpus_url", "corpus_sha256", "corpus_size", "submissions_url"),
        ]

    def get_stop_words(self, round: Round) -> list[str]:
        return sorted(round.trimmed_words)


class UploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text="IeXML, PubTator or a span table, plain or gzipped.")
    name = serializers.CharField(
        max_length=100, required=False, allow_blank=True, help_text="The run's name; by default the file's."
    )


class SubmissionSerializer(serializers.ModelSerializer[Submission]):
    url = _link("submission-detail")
    round = serializers.CharField(source="round.slug")
    team = serializers.CharField(source="team.name")
    replaced = serializers.BooleanField(help_text="A later upload under the same run name counts instead.")
    problems = ProblemSerializer(many=True)
    report_url = _link("submission-report")

    class Meta:
        model = Submission
        fields = [
            *("id", "url", "round", "team", "name", "file_name", "sha256", "size", "received_at"),
            *("state", "replaced", "problems", "unlisted_problems", "receipt", "report_url"),
        ]


class ReportSerializer(serializers.ModelSerializer[Report]):
    scores = ScoreSerializer(many=True)

    class Meta:
        model = Report
        fields = [
            *("id", "submission", "release", "created_at"),
            *("signature", "documents", "documents_in_run", "scores", "examples"),
        ]


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    url = _link("release-detail")
    round = serializers.CharField(source="round.slug")
    spans = serializers.IntegerField()
    download_url = _link("release-download")
    manifest_url = _link("release-manifest")

    class Meta:
        model = Release
        fields = [
            *("id", "url", "round", "version", "method", "published_at", "spans"),
            *("sha256", "size", "download_url", "manifest_url"),
        ]
