from typing import Any

from django.db import models

from assessment.models.analyses import Analysis
from assessment.models.challenges import Announcement
from assessment.models.records import (
    JobOptions,
    record_field,
)
from assessment.models.releases import Release
from assessment.models.reviews import Review
from assessment.models.rounds import Round
from assessment.models.submissions import Submission
from assessment.models.uploads import Corpus, Gold


class JobQuerySet(models.QuerySet["Job"]):
    def with_queue(self) -> Any:
        """Adds `queue`. Jobs are sorted by how long they take, so that none waits for a far longer one."""
        return self.annotate(
            queue=models.Case(
                models.When(Job.IS_SHORT, then=models.Value(Worker.SHORT)),
                models.When(Job.IS_MEDIUM, then=models.Value(Worker.MEDIUM)),
                default=models.Value(Worker.LONG),
            )
        )

    def in_queue(self, queue: str) -> "JobQuerySet":
        """Those of one queue, in the order in which workers take them."""
        jobs: JobQuerySet = self.with_queue().filter(queue=queue)
        if queue != Worker.SHORT:
            return jobs.order_by("id")
        # By upload, so that one's report is finished before the next is checked.
        return jobs.order_by(models.F("submission_id").asc(nulls_first=True), "id")


class Job(models.Model):
    """The truth about background work; a broker's message only says "look at this row".

    A sharded job is a waiting parent whose parts, numbered by `shard`, each take one shard or several. The
    parent runs last, to put the parts together.
    """

    class Kind(models.TextChoices):
        CORPUS = "corpus", "Load a corpus"
        GOLD = "gold", "Load gold"
        VALIDATE = "validate", "Validate a submission"
        TRAIN = "train", "Screen the runs, and learn a method's weights or model"
        BUILD = "build", "Build a silver standard"
        SCORE = "score", "Score a submission"
        EDIT = "edit", "Apply corrections to a silver standard"
        EDITIONS = "editions", "Write a release's downloads"
        ARCHIVE = "archive", "Write a round's archive"
        ANALYSE = "analyse", "Analyse runs"
        NOTICE = "notice", "Send an e-mail about a report"
        ANNOUNCE = "announce", "Mail an announcement"
        RANK_TEST = "rank-test", "Test the runs against the best"
        BASELINE = "baseline", "Train and run the baseline"
        CONVERT = "convert", "Write the corpus in another format"
        ASK = "ask", "Rank the questions for experts"
        SAMPLE = "sample", "Draw the sentences of an audit"
        ESTIMATE = "estimate", "Estimate quality from an audit"
        HANDOUTS = "handouts", "Look for annotations in files to hand out"

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting for its shards"
        QUEUED = "queued", "Queued"
        RUNNING = "running", "Running"
        DONE = "done", "Done"
        FAILED = "failed", "Failed"

    ABOUT = (
        "corpus",
        "gold",
        "submission__team",
        "release__round",
        "analysis",
        "announcement",
        "review__round",
    )
    UNFINISHED = (State.WAITING, State.QUEUED, State.RUNNING)
    # A big build must not hold up a participant's report.
    IS_SHORT = models.Q(
        kind__in=(Kind.GOLD, Kind.VALIDATE, Kind.SCORE, Kind.NOTICE, Kind.HANDOUTS), in_bulk=False
    )
    # Someone waits for these, and an analysis or a training can take hours.
    IS_MEDIUM = models.Q(
        kind__in=(
            *(Kind.EDITIONS, Kind.CONVERT, Kind.ARCHIVE, Kind.ANNOUNCE, Kind.RANK_TEST),
            *(Kind.ASK, Kind.SAMPLE, Kind.ESTIMATE),
        )
    )
    _WITHOUT_SUBJECT = (
        Kind.SCORE,
        Kind.EDITIONS,
        Kind.ARCHIVE,
        Kind.NOTICE,
        Kind.RANK_TEST,
        Kind.BASELINE,
        Kind.CONVERT,
        Kind.HANDOUTS,
    )

    kind = models.CharField(max_length=10, choices=Kind)
    corpus = models.ForeignKey(Corpus, models.CASCADE, null=True, related_name="jobs")
    gold = models.ForeignKey(Gold, models.CASCADE, null=True, related_name="jobs")
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="jobs")
    release = models.ForeignKey(Release, models.CASCADE, null=True, related_name="jobs")
    analysis = models.ForeignKey(Analysis, models.CASCADE, null=True, related_name="jobs")
    announcement = models.ForeignKey(Announcement, models.CASCADE, null=True, related_name="jobs")
    review = models.ForeignKey(Review, models.CASCADE, null=True, related_name="jobs")
    options = record_field(JobOptions, default=dict)
    # One of many that a single step started, such as the reports on a new release.
    in_bulk = models.BooleanField(default=False)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    shard = models.PositiveIntegerField(null=True)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    # Only grows, so that a worker that was given up for dead can tell that its claim has lapsed.
    attempts = models.PositiveIntegerField(default=0)
    attempts_allowed = models.PositiveIntegerField(default=3)
    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    progress = models.FloatField(null=True)
    # A shard's part of a library step, which checks it when it combines the parts.
    result = record_field(dict[str, Any], default=dict)
    error = models.TextField(blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.get_kind_display() + ("" if self.shard is None else f", part {self.shard + 1}")

    @property
    def subject(self) -> Corpus | Gold | Submission | Release | Analysis | None:
        """The row whose state shows this job's outcome. Scoring has none: its outcome is a report."""
        if self.kind in self._WITHOUT_SUBJECT:
            return None
        return self.corpus or self.gold or self.submission or self.release or self.analysis

    @property
    def round(self) -> Round | None:
        owner = (
            self.submission or self.gold or self.release or self.analysis or self.announcement or self.review
        )
        return owner.round if owner else None

    @property
    def about(self) -> str:
        rows = (
            self.corpus,
            self.gold,
            self.submission,
            self.release,
            self.analysis,
            self.announcement,
            self.review,
        )
        return " against ".join(str(row) for row in rows if row)

    @property
    def cause(self) -> str:
        """The last line of a traceback names the error."""
        return self.error.strip().rpartition("\n")[2]


class Worker(models.Model):
    """The latest sign of life from a process, for one of its roles: a queue or the scheduler."""

    QUEUES = SHORT, MEDIUM, LONG = "short", "medium", "long"
    SCHEDULER = "scheduler"

    name = models.CharField(max_length=300)
    role = models.CharField(max_length=100)
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "role"], name="one_row_a_role")]

    def __str__(self) -> str:
        return self.name
