"""The files that people upload, each with the outcome of reading it."""

from django.db import models
from django.urls import reverse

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
    received_at = models.DateTimeField(auto_now_add=True)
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
        TRAIN = "train", "Training: Totum learns from it"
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
        """Adds `replaced`: whether the team has a later accepted upload under the same run name."""
        same_run = {name: models.OuterRef(name) for name in ("round", "team", "name")}
        later = Submission.objects.filter(
            **same_run, state=Upload.State.ACCEPTED, id__gt=models.OuterRef("id")
        )
        return self.annotate(replaced=models.Exists(later))

    def counting(self) -> "SubmissionQuerySet":
        """The runs that go into a silver standard."""
        return self.with_replacement().filter(models.Q(replaced=False), state=Upload.State.ACCEPTED)


class Submission(Upload):
    round = models.ForeignKey("assessment.Round", models.PROTECT, related_name="submissions")
    team = models.ForeignKey(Team, models.PROTECT, related_name="submissions")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="submissions")
    receipt = models.JSONField(default=dict, editable=False)

    objects = SubmissionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["round", "team", "name"])]

    def __str__(self) -> str:
        return f"{self.team}/{self.name}"

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])
