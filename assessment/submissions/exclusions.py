"""Keeping a run out of the vote, and letting one in that screening would leave out."""

from typing import Any

from django.db import transaction

from assessment.common import log
from assessment.models import Submission, User
from assessment.refusals import Refused
from harmonizer.core.problems import printable, quoted


def exclude(run: Submission, reason: str, *, by: User | None) -> None:
    """The run is still scored and ranked, and has no vote in later builds."""
    if not (reason := printable(" ".join(reason.split()), 499)):
        raise Refused("Give the reason for the exclusion.", "no-reason")
    _set_exclusion(run, reason, by)


def restore_vote(run: Submission, *, by: User | None) -> None:
    _set_exclusion(run, "", by)


def exclude_or_restore(run: Submission, reason: str, *, by: User | None) -> None:
    if reason:
        exclude(run, reason, by=by)
    else:
        restore_vote(run, by=by)


@transaction.atomic
def _set_exclusion(run: Submission, reason: str, by: User | None) -> None:
    round, run.exclusion, run.admitted = run.round.locked(), reason[:500], False
    run.save(update_fields=["exclusion", "admitted"])
    name = _name_in_log(run)
    log.record(by, round, f"Excluded {name}: {reason}" if reason else f"Let {name} vote again.")


@transaction.atomic
def admit(run: Submission, *, by: User | None, admitted: bool = True) -> None:
    """The run votes in later builds whatever screening finds or, if not `admitted`, is screened like any."""
    round, run.admitted = run.round.locked(), admitted
    if admitted:
        run.exclusion = ""
    run.save(update_fields=["admitted", "exclusion"] if admitted else ["admitted"])
    text = "Admitted {} to the vote, whatever screening finds." if admitted else "Left {} to screening again."
    log.record(by, round, text.format(_name_in_log(run)))


def _name_in_log(run: Submission) -> str:
    return f"{quoted(str(run), 200)} (upload {run.pk})"


def exclusion_of(run: Submission) -> str:
    is_echo = run.is_copy and not run.admitted
    return run.exclusion or ("A near copy of answers that teams could download." if is_echo else "")


def marks_of(run: Submission) -> dict[str, Any]:
    """What decides a run's vote, for a build or an analysis that has yet to screen it."""
    marks = {"trained_on_silver": run.trained_on_silver, "admitted": run.admitted}
    return {**marks, "exclusion": exclusion_of(run), "screening": None}
