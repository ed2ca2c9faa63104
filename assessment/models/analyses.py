"""An analysis that an organiser asked for. Its tables are a file in the store."""

from typing import Any, cast

from django.db import models
from django.urls import reverse

from assessment.models.jobs import HasJobs
from assessment.models.records import (
    AnalysisInput,
    AnalysisInputs,
    BuildRun,
    PhraseSource,
    PluginOptions,
    record_field,
)
from assessment.models.releases import Release
from assessment.models.rounds import Round
from harmonizer.analyses.shared.analyser import ANALYSES
from harmonizer.core.records import ProblemRecord


class Analysis(HasJobs):
    class State(models.TextChoices):
        PENDING = "pending", "Under way"
        DONE = "done", "Ready"
        REJECTED = "rejected", "Not possible"
        FAILED = "failed", "Server fault"

    # The analyses that a round's own steps start.
    SCREEN, COMPARE, OWN_VOTE = "screen", "compare", "own-vote"

    round = models.ForeignKey(Round, models.CASCADE, related_name="analyses")
    # The name of a plug-in, which may since have been removed.
    kind = models.CharField(max_length=40)
    options = record_field(PluginOptions, default=dict)
    # The release that it is about, if it is about one.
    release = models.ForeignKey(Release, models.CASCADE, null=True, related_name="analyses")
    # Lists of runs and layers by their role, copied when it is asked for. `key` is their digest.
    inputs = record_field(AnalysisInputs, default=dict)
    key = models.CharField(max_length=64)
    subject = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    problems = record_field(list[ProblemRecord], default=list)
    unlisted_problems = models.PositiveIntegerField(default=0)
    sha256 = models.CharField("SHA-256", max_length=64, blank=True)
    # Whether that is a gzipped text file, and not tables in JSON.
    is_file = models.BooleanField(default=False)
    # Rows by run, or the figures about a file. Its plug-in decides their columns.
    summary = record_field(dict[str, Any], default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "analyses"

    def __str__(self) -> str:
        return ANALYSES.label(self.kind)

    def get_absolute_url(self) -> str:
        return reverse("organise:analysis", args=[self.pk])

    def layers(self, key: str) -> list[AnalysisInput]:
        listed = self.inputs.get(key)
        return listed if isinstance(listed, list) else []

    @property
    def runs(self) -> list[BuildRun]:
        return cast(list[BuildRun], self.layers("runs"))

    @property
    def phrases(self) -> PhraseSource:
        return cast(PhraseSource, self.inputs.get("phrases", {}))

    @property
    def file_stem(self) -> str:
        return f"{self.round.slug}-{self.kind}-{self.pk}"

    @property
    def file_name(self) -> str:
        return self.file_stem + (".txt.gz" if self.is_file else ".json")

    @property
    def media_type(self) -> str:
        return "application/gzip" if self.is_file else "application/json"
