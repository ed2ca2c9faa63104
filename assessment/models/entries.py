"""A team's place in a round."""

from django.db import models
from django.utils import timezone

from assessment.models.people import Team
from assessment.models.resumable import ResumableUpload
from assessment.models.rounds import Round


class Entry(models.Model):
    """What the organisers decided about a team. Most teams of a round without approval have none."""

    class State(models.TextChoices):
        NONE = "none", "Not asked"
        REQUESTED = "requested", "Waiting for approval"
        APPROVED = "approved", "Approved"
        DECLINED = "declined", "Declined"

    round = models.ForeignKey(Round, models.CASCADE, related_name="entries")
    team = models.ForeignKey(Team, models.CASCADE, related_name="entries")
    state = models.CharField(max_length=10, choices=State, default=State.NONE)
    extension = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "team"], name="one_entry_a_team")]

    def __str__(self) -> str:
        return f"{self.team} in {self.round}"


class TransferQuerySet(models.QuerySet["Transfer"]):
    def in_time(self) -> "TransferQuerySet":
        """Without those that a closed round takes beside its leaderboard, for which nothing waits."""
        return self.exclude(
            round__late_uploads=True,
            round__state=Round.State.CLOSED,
            started_at__gte=models.F("round__closed_at"),
        )


class Transfer(models.Model):
    """An upload whose bytes are still arriving. Closing a round waits for it."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="transfers")
    upload = models.ForeignKey(ResumableUpload, models.CASCADE, null=True, related_name="transfers")
    started_at = models.DateTimeField()
    # With an `upload`, the last time that a request for it began while the round would have taken a new one.
    heartbeat_at = models.DateTimeField()
    # Unless more has come by then, the round stops waiting. See `submissions.pace`.
    expected_by = models.DateTimeField(default=timezone.now)
    # In bytes.
    arrived = models.PositiveBigIntegerField(default=0)
    # Its team, once it has gone on arriving after the deadline.
    late_team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")

    objects = TransferQuerySet.as_manager()

    def __str__(self) -> str:
        return f"An upload to {self.round}"
