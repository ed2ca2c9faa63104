"""Silver standards. One never changes once it is built; a correction is a new version."""

from typing import Any

from django.db import models
from django.urls import reverse

from assessment.models.rounds import Round


class Release(models.Model):
    class State(models.TextChoices):
        PENDING = "pending", "Being built"
        BUILT = "built", "Built"
        REJECTED = "rejected", "Cannot be built"
        FAILED = "failed", "Server fault"

    class Method(models.TextChoices):
        CONSENSUS = "consensus", "Consensus"
        UNION = "union", "Union"
        WEIGHTED = "weighted", "Weighted"
        STACKED = "stacked", "Stacked"
        TOTUM = "totum", "Totum"
        TOTUM_ID = "totum-id", "TotumID"
        EDITED = "edited", "Edited by the organisers"

    TRAINED_METHODS = (Method.STACKED, Method.TOTUM, Method.TOTUM_ID)

    round = models.ForeignKey(Round, models.PROTECT, related_name="releases")
    # Counts the published ones of its kind in its round. Until publication it is the number that was next.
    version = models.PositiveIntegerField()
    # Counts everything that was built in its round. Empty in format 1, where `version` did that.
    build = models.PositiveIntegerField(null=True)
    # The digest of what was asked for, so that asking twice builds once.
    key = models.CharField(max_length=64, blank=True)
    corrects = models.ForeignKey("self", models.CASCADE, null=True, related_name="corrections")
    method = models.CharField(max_length=20, choices=Method)
    # Built from the organisers' seed runs, to be the reference of its own round.
    is_seed = models.BooleanField(default=False)
    note = models.TextField(blank=True)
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
    # What differs from the release that it corrects and from the published one, by their ids.
    changes = models.JSONField(default=dict)
    # These three are for organisers only, like the gold itself.
    gold_scores = models.JSONField(default=list)
    warnings = models.JSONField(default=list)
    screening = models.ForeignKey("assessment.Analysis", models.SET_NULL, null=True, related_name="+")
    # The round's static archive, as sha256, size and the key of what it shows.
    archive = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["round", "build"], name="unique_build_number"),
            models.UniqueConstraint(
                fields=["round", "is_seed", "version"],
                condition=models.Q(published_at__isnull=False),
                name="unique_published_version",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.round}, {self.title.lower()}"

    def get_absolute_url(self) -> str:
        return reverse("release", args=[self.pk])

    @property
    def title(self) -> str:
        if self.build and not self.published_at:
            return f"Build {self.build}"
        return f"{'Seed' if self.is_seed else 'Silver'} standard {self.version}"

    @property
    def file_stem(self) -> str:
        if self.build and not self.published_at:
            return f"{self.round.slug}-build-{self.build}"
        # A seed standard of format 1 keeps the name under which it was handed out.
        kind = "seed" if self.is_seed and self.build else "silver"
        return f"{self.round.slug}-{kind}-v{self.version}"

    @property
    def published_versions(self) -> "models.QuerySet[Release]":
        """Newest first. Each corrects those after it."""
        versions = Release.objects.filter(round=self.round_id, is_seed=self.is_seed)
        return versions.filter(published_at__isnull=False)

    @property
    def successor(self) -> "Release | None":
        """The published version that has taken its place."""
        return self.published_versions.filter(pk__gt=self.pk).first()

    @property
    def lineage(self) -> list["Release"]:
        """Itself, the release that it corrects, and so on back to the one that a method built."""
        found = [self]
        while earlier := found[-1].corrects:
            found.append(earlier)
        return found

    @property
    def origin(self) -> "Release":
        return self.lineage[-1]

    @property
    def voting_runs(self) -> list[dict[str, Any]]:
        return [run for run in self.runs if not (run.get("trained_on_silver") or run.get("exclusion"))]

    @property
    def spans(self) -> int:
        return int(sum(self.manifest.get("spans", {}).values()))


class Edition(models.Model):
    """A release's first `documents`, ready to hand out: all of them, or a round's public part."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="editions")
    documents = models.PositiveIntegerField()
    # For each key of `assessment.formats.FORMATS` that is written: the file's sha256, size and losses.
    files = models.JSONField(default=dict)
    # For each group, the teams that had a vote in it.
    voters = models.JSONField(default=dict)
    disputed = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "documents"], name="one_edition_a_size")]

    def __str__(self) -> str:
        return f"{self.release}, {self.documents} documents"
