from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower


class Team(models.Model):
    name = models.CharField(
        max_length=80, help_text="Silver standards name the teams that support each span."
    )

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="unique_team_name",
                violation_error_message="A team has this name already.",
            )
        ]

    def __str__(self) -> str:
        return self.name


class User(AbstractUser):
    """Staff are the organisers."""

    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="members")
