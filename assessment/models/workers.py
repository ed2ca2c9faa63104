from django.db import models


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
