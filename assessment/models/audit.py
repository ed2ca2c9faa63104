"""The log of what organisers did."""

from django.db import models

from assessment.models.rounds import Round


class AuditEntry(models.Model):
    """One thing that an organiser did. It holds names and not keys, so that it outlives what it names."""

    at = models.DateTimeField(auto_now_add=True)
    actor = models.CharField(max_length=150, blank=True)
    round = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="+")
    round_slug = models.CharField(max_length=80, blank=True)
    text = models.TextField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.text
