from django.db import models

from assessment.models.releases import Release
from assessment.models.uploads import Corpus, Gold, Submission


class Job(models.Model):
    """The truth about background work; a broker's message only says "look at this row".

    A sharded job is a waiting parent with a part for each shard. It runs last, to put the parts together.
    """

    class Kind(models.TextChoices):
        CORPUS = "corpus", "Load a corpus"
        GOLD = "gold", "Load gold"
        VALIDATE = "validate", "Validate a submission"
        TRAIN = "train", "Train Totum"
        BUILD = "build", "Build a silver standard"
        SCORE = "score", "Score a submission"

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting for its shards"
        QUEUED = "queued", "Queued"
        RUNNING = "running", "Running"
        DONE = "done", "Done"
        FAILED = "failed", "Failed"

    UNFINISHED = (State.WAITING, State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=10, choices=Kind)
    corpus = models.ForeignKey(Corpus, models.CASCADE, null=True, related_name="jobs")
    gold = models.ForeignKey(Gold, models.CASCADE, null=True, related_name="jobs")
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="jobs")
    release = models.ForeignKey(Release, models.CASCADE, null=True, related_name="jobs")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    shard = models.PositiveIntegerField(null=True)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    # Only grows, so that a worker that was given up for dead can tell that its claim has lapsed.
    attempts = models.PositiveIntegerField(default=0)
    attempts_allowed = models.PositiveIntegerField(default=3)
    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.get_kind_display() + ("" if self.shard is None else f", shard {self.shard + 1}")

    @property
    def subject(self) -> Corpus | Gold | Submission | Release | None:
        """The row whose state shows this job's outcome. Scoring has none: its outcome is a report."""
        return (
            None
            if self.kind == self.Kind.SCORE
            else self.corpus or self.gold or self.submission or self.release
        )
