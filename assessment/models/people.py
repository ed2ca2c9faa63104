from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower

CONSENT = (
    "My team agrees that annotations derived from its runs are released in silver standards, "
    "which say which teams support each span, and that its scores are published."
)
NAME_TAKEN = "A team has this name already."


class Team(models.Model):
    name = models.CharField(
        max_length=80, help_text="Silver standards name the teams that support each span."
    )
    pseudonym = models.CharField(
        max_length=80,
        blank=True,
        help_text="Shown instead of the name on leaderboards, and in silver standards built from now on.",
    )
    is_seed = models.BooleanField(default=False, editable=False)
    # The words and the name as they were, since either may change.
    consent = models.TextField(blank=True, editable=False)
    consented_by = models.CharField(max_length=150, blank=True, editable=False)
    consented_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="unique_team_name", violation_error_message=NAME_TAKEN
            ),
            models.UniqueConstraint(
                Lower("pseudonym"),
                condition=~models.Q(pseudonym=""),
                name="unique_team_pseudonym",
                violation_error_message=NAME_TAKEN,
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        """Two teams under one public name would share a vote."""
        self.name, self.pseudonym = (" ".join(text.split()) for text in (self.name, self.pseudonym))
        if not (self.name + self.pseudonym).isprintable():
            raise ValidationError("Use printable characters only.")
        clash = models.Q(name__iexact=self.pseudonym) | models.Q(pseudonym__iexact=self.name)
        if self.name and Team.objects.exclude(pk=self.pk).filter(clash).exists():
            raise ValidationError(NAME_TAKEN)


class User(AbstractUser):
    """Staff are the organisers."""

    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="members")
    wants_mail = models.BooleanField("tell me by e-mail when a report is ready", default=True)


class Invitation(models.Model):
    """A link that lets one person join a team. Only the digest of its secret is kept."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    made_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"An invitation to {self.team}"
