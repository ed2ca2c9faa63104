"""An analysis that an organiser asked for. Its tables are a file in the store."""

from django.db import models
from django.urls import reverse

from assessment.models.releases import Release
from assessment.models.rounds import Round


class Analysis(models.Model):
    class State(models.TextChoices):
        PENDING = "pending", "Under way"
        DONE = "done", "Ready"
        REJECTED = "rejected", "Not possible"
        FAILED = "failed", "Server fault"

    class Kind(models.TextChoices):
        SCREEN = "screen", "Screening"
        COMPARE = "compare", "Comparison of methods"
        GOLD_SCORES = "gold-scores", "Runs and releases against gold"
        OWN_VOTE = "own-vote", "Scores without one's own vote"
        PAIRWISE = "pairwise", "Agreement between runs"
        TRIMMING = "trimming", "Effect of trimming"
        PHRASES = "phrases", "Noun phrases"
        CONTRIBUTIONS = "contributions", "Contributions"
        MENTIONS = "mentions", "Vocabulary"
        DIFF = "diff", "Changes"
        INTERVAL = "interval", "Interval of F"
        PAIRED_TEST = "paired-test", "Paired test"
        MANN_WHITNEY = "mann-whitney", "Mann-Whitney test"
        CONCEPTS = "concepts", "Concept scores"
        TOTUM_TABLE = "totum-table", "Totum's table"

    round = models.ForeignKey(Round, models.CASCADE, related_name="analyses")
    kind = models.CharField(max_length=20, choices=Kind)
    # The release that it is about, if it is about one.
    release = models.ForeignKey(Release, models.CASCADE, null=True, related_name="analyses")
    # Lists of runs and layers by their role, copied when it is asked for. `key` is their digest.
    inputs = models.JSONField(default=dict)
    key = models.CharField(max_length=64)
    subject = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    problems = models.JSONField(default=list)
    unlisted_problems = models.PositiveIntegerField(default=0)
    sha256 = models.CharField("SHA-256", max_length=64, blank=True)
    # The few figures that other pages show.
    summary = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "analyses"

    def __str__(self) -> str:
        return self.get_kind_display()

    def get_absolute_url(self) -> str:
        return reverse("organise:analysis", args=[self.pk])
