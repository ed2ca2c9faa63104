"""What a team may do with its runs until its deadline."""

from django.db import transaction
from django.utils import timezone

from assessment import tasks
from assessment.actions import Refused, audit
from assessment.actions.admission import Admission
from assessment.jobs.queueing import announce_reports, enqueue_missing_scores
from assessment.models import Round, Submission, Upload, User
from harmonizer.problems import quoted


def frozen(run: Submission, round: Round) -> Refused | None:
    if run.team.is_seed and round.state == Round.State.DRAFT:
        return None
    return Admission(round, run.team).lateness


def _unfrozen_round(run: Submission) -> Round:
    round = run.round.locked()
    run.refresh_from_db()
    if refusal := frozen(run, round):
        raise refusal
    return round


@transaction.atomic
def withdraw(run: Submission, *, by: User | None) -> Submission:
    """It cannot be undone. The slot returns unless the team could see a score of the run."""
    round = _unfrozen_round(run)
    if run.withdrawn_at is None:
        announce_reports(round)
        run.withdrawn_at, run.counts = timezone.now(), False
        run.slot_returned |= not run.reports.filter(shown_at__isnull=False).exists()
        run.save(update_fields=["withdrawn_at", "counts", "slot_returned"])
        if run.team.is_seed:
            audit.record(by, round, f"Withdrew the seed run {quoted(str(run), 200)}.")
    return run


@transaction.atomic
def choose(run: Submission, counts: bool, *, by: User | None) -> Submission:
    """A chosen run takes the place of any other with its name."""
    round = _unfrozen_round(run)
    if counts:
        if run.state != Upload.State.ACCEPTED or run.withdrawn_at:
            raise Refused("Only an accepted run that is not withdrawn can count.", "not-usable")
        counting = round.submissions.filter(team=run.team_id).counting()
        if round.counted_runs and counting.exclude(name=run.name).count() >= round.counted_runs:
            message = f"At most {round.counted_runs} of your runs can count. Set another aside first."
            raise Refused(message, "too-many-counting")
        counting.filter(name=run.name).update(counts=False)
    run.counts = counts
    run.save(update_fields=["counts"])
    if run.team.is_seed:
        audit.record(
            by, round, f"{'Counted' if counts else 'Set aside'} the seed run {quoted(str(run), 200)}."
        )
    enqueue_missing_scores(round, run)
    tasks.dispatch()
    return run
