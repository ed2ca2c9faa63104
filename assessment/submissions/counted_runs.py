"""Which of a team's runs count. Callers that change anything hold the round's lock."""

from collections.abc import Iterable

from assessment.models import Round, Submission
from assessment.submissions.admission import Admission


def counting_runs(round: Round, team_id: int) -> list[Submission]:
    """Newest first."""
    return list(round.submissions.filter(team=team_id).counting())


def in_the_way(round: Round, name: str | None, counting: list[Submission]) -> list[Submission]:
    """What must stop counting for a run of this name: its namesake, and the oldest beyond the limit."""
    others = [run for run in counting if run.name != name]
    too_many = others[round.counted_runs - 1 :] if round.counted_runs else []
    return [run for run in counting if run.name == name] + too_many


def rivals(round: Round, run: Submission, *, without: Submission | None = None) -> list[Submission]:
    """What must stop counting for this run to count."""
    others = [other for other in counting_runs(round, run.team_id) if other not in (run, without)]
    return in_the_way(round, run.name, others)


def count(run: Submission, *, instead_of: Iterable[Submission] = ()) -> None:
    Submission.objects.filter(pk__in=[other.pk for other in instead_of]).update(
        counts=False, displaced_by=run
    )
    run.counts, run.displaced_by = True, None
    run.save(update_fields=["counts", "displaced_by"])


def count_new(round: Round, run: Submission) -> None:
    """Uploads and checks can end out of order, and a run never takes the place of one that began later."""
    if not run.team.is_seed and Admission(round, run.team, run.received_at).is_late:
        Submission.objects.filter(pk=run.pk).update(is_late=True)
        return
    displaced = rivals(round, run)
    if later := [other for other in displaced if (other.received_at, other.pk) > (run.received_at, run.pk)]:
        Submission.objects.filter(pk=run.pk).update(displaced_by=later[0])
    else:
        count(run, instead_of=displaced)


def fallback(round: Round, run: Submission) -> Submission | None:
    """The run that counts again if this one is withdrawn: the newest that it displaced and that now fits."""
    displaced = Submission.objects.usable().filter(displaced_by=run) if run.counts else ()
    return next((other for other in displaced if not rivals(round, other, without=run)), None)


def pass_on(run: Submission, fallback: Submission | None) -> None:
    """For a run that goes. What it displaced now waits behind whichever run has its place."""
    run.displaced.update(displaced_by=fallback or run.displaced_by)
    if fallback:
        count(fallback)
