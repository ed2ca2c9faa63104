"""Silver standards and the reports against them. Neither changes once it is made."""

from django.db import models
from django.urls import reverse

from assessment.models.rounds import Round
from assessment.models.uploads import Submission


class Release(models.Model):
    class State(models.TextChoices):
        PENDING = "pending", "Being built"
        BUILT = "built", "Built"
        REJECTED = "rejected", "Cannot be built"
        FAILED = "failed", "Server fault"

    class Method(models.TextChoices):
        CONSENSUS = "consensus", "Consensus"
        UNION = "union", "Union"
        TOTUM = "totum", "Totum"
        TOTUM_ID = "totum-id", "TotumID"

    TRAINED_METHODS = (Method.TOTUM, Method.TOTUM_ID)

    round = models.ForeignKey(Round, models.PROTECT, related_name="releases")
    version = models.PositiveIntegerField()
    method = models.CharField(max_length=20, choices=Method)
    options = models.JSONField(default=dict)
    # Copied when the build starts, so that renaming a team or deleting gold cannot change it halfway.
    runs = models.JSONField(default=list)
    training_gold = models.JSONField(default=list)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    problems = models.JSONField(default=list)
    unlisted_problems = models.PositiveIntegerField(default=0)
    model_sha256 = models.CharField(max_length=64, blank=True)
    stored = models.JSONField(default=dict)
    manifest = models.JSONField(default=dict)
    sha256 = models.CharField("SHA-256", max_length=64, blank=True)
    size = models.PositiveBigIntegerField(default=0)
    # For organisers only, like the gold itself.
    gold_scores = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["round", "version"], name="unique_release_version")]

    def __str__(self) -> str:
        return f"{self.round}, silver standard {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("release", args=[self.pk])

    @property
    def file_name(self) -> str:
        return f"{self.round.slug}-silver-v{self.version}.xml.gz"

    @property
    def spans(self) -> int:
        return int(sum(self.manifest.get("spans", {}).values()))


class Report(models.Model):
    submission = models.ForeignKey(Submission, models.PROTECT, related_name="reports")
    release = models.ForeignKey(Release, models.PROTECT, related_name="reports")
    signature = models.TextField()
    scores = models.JSONField()
    documents = models.PositiveIntegerField()
    documents_in_run = models.PositiveIntegerField()
    examples = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-release_id", "-id"]
        constraints = [models.UniqueConstraint(fields=["submission", "release"], name="one_report_a_release")]

    def __str__(self) -> str:
        return f"{self.submission} against {self.release}"

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.pk])

    @property
    def exact_f1(self) -> float | None:
        f1: float | None = next(s["f1"] for s in self.scores if (s["group"], s["match"]) == ("all", "exact"))
        return f1
