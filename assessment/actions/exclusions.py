"""Keeping a run out of the vote."""

from django.db import transaction

from assessment.actions import audit
from assessment.models import Submission, User
from assessment.refusals import Refused
from harmonizer.problems import printable, quoted


def exclude(run: Submission, reason: str, *, by: User | None) -> None:
    """The run is still scored and ranked, and has no vote in later builds."""
    if not (reason := printable(" ".join(reason.split()), 499)):
        raise Refused("Give the reason for the exclusion.", "no-reason")
    _set_exclusion(run, reason, by)


def restore_vote(run: Submission, *, by: User | None) -> None:
    _set_exclusion(run, "", by)


@transaction.atomic
def _set_exclusion(run: Submission, reason: str, by: User | None) -> None:
    round, run.exclusion = run.round.locked(), reason[:500]
    run.save(update_fields=["exclusion"])
    name = f"{quoted(str(run), 200)} (upload {run.pk})"
    audit.record(by, round, f"Excluded {name}: {reason}" if reason else f"Let {name} vote again.")
