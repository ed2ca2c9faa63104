"""The files that people upload, each with the outcome of reading it."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from assessment.models.people import Team, User


class Upload(models.Model):
    class State(models.TextChoices):
        PENDING = "pending", "Being checked"
        ACCEPTED = "accepted", "Accepted"
        REJECTED = "rejected", "Rejected"
        FAILED = "failed", "Server fault"

    name = models.CharField(max_length=100)
    file_name = models.CharField(max_length=255, editable=False)
    sha256 = models.CharField("SHA-256", max_length=64, editable=False)
    size = models.PositiveBigIntegerField(editable=False)
    # Empty unless the uploader overruled the detection.
    format = models.CharField(max_length=20, blank=True, editable=False)
    received_at = models.DateTimeField(default=timezone.now, editable=False)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, editable=False)
    problems = models.JSONField(default=list, editable=False)
    unlisted_problems = models.PositiveIntegerField(default=0, editable=False)
    # The digests of the Parquet files, as harmonizer.stored names them.
    stored = models.JSONField(default=dict, editable=False)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class Corpus(Upload):
    """Participants download it as inline IeXML without annotations, whatever the organiser uploaded."""

    # Of the ids and texts, so that a corpus that is loaded twice is known for the same.
    digest = models.CharField(max_length=64, blank=True, editable=False)
    download_sha256 = models.CharField(max_length=64, blank=True, editable=False)
    download_size = models.PositiveBigIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "corpora"

    @property
    def documents(self) -> int:
        return int(self.stored.get("documents", 0))


class Gold(Upload):
    class Role(models.TextChoices):
        TRAIN = "train", "Training: stacked and Totum learn from it"
        TEST = "test", "Test: silver standards are measured on it"

    round = models.ForeignKey("assessment.Round", models.CASCADE, related_name="gold")
    role = models.CharField(max_length=5, choices=Role, default=Role.TRAIN)
    receipt = models.JSONField(default=dict, editable=False)

    class Meta:
        ordering = ["id"]
        verbose_name = "gold corpus"
        verbose_name_plural = "gold corpora"


class SubmissionQuerySet(models.QuerySet["Submission"]):
    def with_replacement(self) -> "SubmissionQuerySet":
        """Adds `replaced`: whether a later upload under the same run name counts instead."""
        same_run = {name: models.OuterRef(name) for name in ("round", "team", "name")}
        later = Submission.objects.filter(**same_run, counts=True, id__gt=models.OuterRef("id"))
        return self.annotate(replaced=models.Exists(later))

    def counting(self) -> "SubmissionQuerySet":
        """The runs that are ranked and go into a silver standard."""
        return self.filter(counts=True)

    def usable(self) -> "SubmissionQuerySet":
        return self.filter(state=Upload.State.ACCEPTED, withdrawn_at=None)

    def holding_slots(self) -> "SubmissionQuerySet":
        """An upload holds its slot while it is checked, or two at once could share the last one."""
        return self.filter(state__in=(Upload.State.PENDING, Upload.State.ACCEPTED), slot_returned=False)


class Submission(Upload):
    round = models.ForeignKey("assessment.Round", models.PROTECT, related_name="submissions")
    team = models.ForeignKey(Team, models.PROTECT, related_name="submissions")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="submissions")
    receipt = models.JSONField(default=dict, editable=False)
    # Empty if the team named none; it then enters those in which the run has spans.
    groups = models.JSONField(default=list, editable=False)
    trained_on_silver = models.BooleanField(default=False, editable=False)
    # Whether it is ranked and harmonised. Only an accepted run that is not withdrawn can count.
    counts = models.BooleanField(default=False, editable=False)
    # An organiser's reason why it has no vote.
    exclusion = models.CharField(max_length=500, blank=True, editable=False)
    withdrawn_at = models.DateTimeField(null=True, editable=False)
    # Set after a fault of ours, or a withdrawal before any score.
    slot_returned = models.BooleanField(default=False, editable=False)

    objects = SubmissionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["round", "team", "name"])]

    def __str__(self) -> str:
        return f"{self.team}/{self.name}"

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def entered_groups(self) -> list[str]:
        return list(self.groups or sorted(self.stored.get("counts", ())))
