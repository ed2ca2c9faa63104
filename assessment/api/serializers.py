from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from assessment.api.plugins import PluginField
from assessment.models import Announcement, Entry, Handout, Release, Report, Round, Submission
from assessment.policy.downloads import Downloads, downloads_of_each
from assessment.rendering import advice
from assessment.storage.formats import UNLISTED_HELP, UPLOAD_FORMATS, UPLOAD_HELP
from harmonizer.pipeline import KINDS
from harmonizer.plugins import FORMATS, METRICS


def _link(view: str, lookup: str = "pk") -> serializers.HyperlinkedIdentityField:
    return serializers.HyperlinkedIdentityField(view_name=f"api:{view}", lookup_field=lookup)


def _ratio() -> serializers.FloatField:
    return serializers.FloatField(allow_null=True)


class RefusalSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    detail = serializers.CharField()


class ProblemSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    document = serializers.CharField(allow_null=True)
    message = serializers.CharField()
    advice = serializers.SerializerMethodField()

    def get_advice(self, problem: dict[str, Any]) -> str:
        return advice.for_upload(problem)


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


class AnnouncementSerializer(serializers.ModelSerializer[Announcement]):
    round = serializers.CharField(source="round.slug")

    class Meta:
        model = Announcement
        fields = ["id", "round", "title", "text", "created_at"]


class HandoutSerializer(serializers.ModelSerializer[Handout]):
    download_url = _link("handout-download")

    class Meta:
        model = Handout
        fields = ["id", "name", "file_name", "sha256", "size", "download_url"]


class RoundSerializer(serializers.ModelSerializer[Round]):
    url = _link("round-detail", "slug")
    groups = serializers.ListField(child=serializers.CharField(), source="semantic_groups.names")
    stop_words = serializers.SerializerMethodField()
    challenge = serializers.CharField(source="challenge.slug", allow_null=True)
    metrics = serializers.ListField(
        child=serializers.CharField(), help_text="Those on the leaderboard. The first ranks."
    )
    documents = serializers.IntegerField(source="corpus.documents")
    corpus_url = _link("round-corpus", "slug")
    corpus_sha256 = serializers.CharField(source="corpus.download_sha256")
    corpus_size = serializers.IntegerField(source="corpus.download_size")
    sample_url = _link("round-sample", "slug")
    submissions_url = _link("round-submissions", "slug")
    results_url = _link("round-results", "slug")

    class Meta:
        model = Round
        fields = [
            *("url", "slug", "title", "description", "rules", "state", "public", "opened_at", "closed_at"),
            *("deadline", "time_zone", "daily_limit", "total_limit", "counted_runs", "needs_approval"),
            *("blind", "metric", "groups", "stop_words", "reference", "documents", "public_documents"),
            *("corpus_url", "corpus_sha256", "corpus_size", "sample_url", "submissions_url", "results_url"),
            *("challenge", "track", "phase", "rank_against", "metrics", "language", "keep_parts"),
            "late_uploads",
        ]

    def get_stop_words(self, round: Round) -> list[str]:
        return sorted(round.trimmed_words)


class EntrySerializer(serializers.Serializer[Any]):
    team = serializers.CharField(source="team.name")
    approval = serializers.ChoiceField(Entry.State.choices, source="entry.state")
    deadline = serializers.DateTimeField(allow_null=True, help_text="With your team's extension.")
    left_today = serializers.IntegerField(allow_null=True, help_text="Null if there is no limit.")
    left_in_all = serializers.IntegerField(allow_null=True, help_text="Null if there is no limit.")
    refusal = serializers.SerializerMethodField(help_text="What an upload would be told now, if anything.")

    @extend_schema_field(RefusalSerializer(allow_null=True))
    def get_refusal(self, admission: Any) -> dict[str, str] | None:
        return (refusal := admission.refusal) and {"code": refusal.code, "detail": str(refusal)}


class FileUploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text=UPLOAD_HELP)
    format = PluginField(
        FORMATS,
        UPLOAD_FORMATS,
        required=False,
        allow_blank=True,
        help_text="By default the content tells it.",
    )


class UploadSerializer(FileUploadSerializer):
    name = serializers.CharField(
        max_length=100, required=False, allow_blank=True, help_text="The run's name; by default the file's."
    )
    groups = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text="The groups that the run enters, separated by commas; by default all that it has spans in.",
    )
    unlisted = serializers.ChoiceField(
        ["empty", "unseen"],
        required=False,
        allow_blank=True,
        help_text=f"The documents that the file lacks. {UNLISTED_HELP}",
    )
    trained_on_silver = serializers.BooleanField(
        default=False, help_text="Such a run is ranked, and has no vote in the silver standard."
    )


class ChoiceSerializer(serializers.Serializer[Any]):
    counts = serializers.BooleanField()


class SubmissionSerializer(serializers.ModelSerializer[Submission]):
    url = _link("submission-detail")
    round = serializers.CharField(source="round.slug")
    team = serializers.CharField(source="team.name")
    replaced = serializers.BooleanField(help_text="A later upload under the same run name counts instead.")
    groups = serializers.ListField(child=serializers.CharField(), help_text="As named with the upload.")
    problems = ProblemSerializer(many=True)
    receipt = serializers.SerializerMethodField()
    displaced = serializers.PrimaryKeyRelatedField[Submission](
        many=True, read_only=True, help_text="The uploads that stopped counting for this one."
    )
    report_url = _link("submission-report")

    class Meta:
        model = Submission
        fields = [
            *("id", "url", "round", "team", "name", "file_name", "sha256", "size", "received_at"),
            *("groups", "trained_on_silver", "state", "replaced", "counts", "withdrawn_at", "slot_returned"),
            *("problems", "unlisted_problems", "receipt", "report_url", "format", "exclusion"),
            *("displaced", "displaced_by", "unlisted", "is_late", "admitted"),
        ]

    def get_receipt(self, run: Submission) -> dict[str, Any]:
        if not run.receipt:
            return {}
        return dict(run.receipt, warnings=ProblemSerializer(run.receipt["warnings"], many=True).data)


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
        withheld: dict[str, Any] = {
            "documents": None,
            "documents_in_run": None,
            "errors": [],
            "concepts": [],
            "signature": "",
        }
        return (
            found
            | withheld
            | {
                "scores": ScoreSerializer(shown.rows, many=True).data,
                "intervals": IntervalSerializer(shown.rows, many=True).data,
            }
        )

    def get_examples(self, report: Report) -> dict[str, Any]:
        return dict(self.context["shown"].examples)

    def get_own_vote(self, report: Report) -> list[dict[str, Any]]:
        return list(self.context["shown"].own_vote)

    def get_changes(self, report: Report) -> dict[str, Any]:
        return dict(self.context["shown"].changes)


class FileSerializer(serializers.Serializer[Any]):
    format = serializers.CharField()
    name = serializers.CharField()
    sha256 = serializers.CharField()
    size = serializers.IntegerField()
    losses = serializers.DictField(
        child=serializers.IntegerField(), default=dict, help_text="What the format has no room for."
    )
    url = serializers.URLField()


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    """`sha256` and `size` are those of the file that `download_url` gives to you."""

    url = _link("release-detail")
    round = serializers.CharField(source="round.slug")
    spans = serializers.IntegerField()
    documents = serializers.SerializerMethodField(help_text="In your files: all, or the public part.")
    hidden_documents = serializers.SerializerMethodField(
        help_text="How many of those are hidden from participants. Only organisers get any."
    )
    sha256 = serializers.SerializerMethodField()
    size = serializers.SerializerMethodField()
    files = serializers.SerializerMethodField(help_text="Those that are written. Ask for another to add it.")
    download_url = _link("release-download")
    manifest_url = _link("release-manifest")

    class Meta:
        model = Release
        fields = [
            *("id", "url", "round", "version", "is_seed", "note", "method", "published_at", "spans"),
            *("documents", "hidden_documents", "sha256", "size", "download_url", "manifest_url", "files"),
        ]

    def _downloads(self, release: Release) -> Downloads:
        if "listed" not in self.context:
            shown: Any = self.parent.instance if self.parent else [release]
            listed = downloads_of_each(self.context["request"].user, shown)
            self.context["listed"] = {downloads.release: downloads for downloads in listed}
        downloads: Downloads = self.context["listed"][release]
        return downloads

    def get_documents(self, release: Release) -> int:
        return self._downloads(release).documents

    def get_hidden_documents(self, release: Release) -> int:
        return self._downloads(release).hidden_documents

    def get_sha256(self, release: Release) -> str | None:
        return (self._downloads(release).file() or {}).get("sha256")

    def get_size(self, release: Release) -> int | None:
        return (self._downloads(release).file() or {}).get("size")

    @extend_schema_field(FileSerializer(many=True))
    def get_files(self, release: Release) -> Any:
        url = self.context["request"].build_absolute_uri(reverse("api:release-download", args=[release.pk]))
        files = [file | {"url": f"{url}?as={file['format']}"} for file in self._downloads(release).files]
        return FileSerializer(files, many=True).data
