"""Changing a leaderboard that teams have seen. The organiser first sees what would change."""

from django.conf import settings
from django.db import transaction

from assessment.common import log
from assessment.common.plans import Confirmation, require_confirmation
from assessment.gold.actions import add_gold, copy_of
from assessment.handouts import actions as handouts
from assessment.jobs import tasks
from assessment.jobs.queueing import update
from assessment.models import Gold, Job, Release, Round, Submission, Upload, User
from assessment.refusals import Refused
from assessment.results import copies, rescoring_effects
from assessment.results.jobs.compare_with_best import enqueue_rank_test
from assessment.rounds.follow_up import announce_reports
from assessment.rounds.gold_standards import rank_against
from assessment.visibility import access
from assessment.visibility.gold_in_use import waiting_gold
from harmonizer.core.problems import quoted


@transaction.atomic
def rescore(round: Round, *, by: User | None, confirmed: Confirmation = None) -> Round:
    """Rank against the gold that waits, and take the rank from copies that an earlier version ranked."""
    round = round.locked()
    if round.gold.filter(role=Gold.Role.TEST, state=Upload.State.PENDING).exists():
        raise Refused("Test gold is still being checked. Try again when it is done.", "uploads-pending")
    gold, copied = waiting_gold(round), copies.unmarked_copies(round)
    standard = gold and gold.standard
    effects = [f"{run} is nearly a copy of the reference, and loses its rank." for run in copied]
    if gold and standard:
        if standard.jobs.of_kind("score").exclude(state=Job.State.DONE).exists():
            message = "Some runs have no score against the new gold yet. Try again when they have."
            raise Refused(message, "work-under-way")
        effects += rescoring_effects.effects(round, gold, standard)
    if not effects:
        raise Refused("No new test gold is waiting to rank the runs.", "nothing-to-rescore")
    require_confirmation("Change the leaderboard", effects, confirmed)
    for run in copied:
        set_ranked(run, False, by=by)
    if gold and standard:
        _take_over(round, gold, standard, by)
    return round


def _take_over(round: Round, gold: Gold, standard: Release, by: User | None) -> None:
    old = round.gold_standard
    if old and old.sha256 != standard.sha256:
        if access.is_handed_out(old):
            handouts.list_handout(round, *handouts.as_handout(gold), by=by)
        for handout in round.handouts.filter(sha256=old.sha256):
            handouts.remove_handout(handout, by=by)
    for later in rescoring_effects.later_rounds(round):
        (same := copy_of(gold)).round = later
        add_gold(same, by=by)
    rank_against(round, standard)
    log.record(by, round, f"Chose {quoted(gold.name)} to rank the runs, as {standard.title.lower()}.")
    text = "The organisers have changed the gold, or how it is scored. Every run has a new report."
    if old:
        text += " The leaderboard against the earlier gold is kept."
    title = f"{round.title[:150]} now ranks against {standard.title.lower()}"
    handouts.announce(round, title, text, mail=settings.SENDS_MAIL, by=by)
    announce_reports(round)
    tasks.dispatch()


@transaction.atomic
def set_ranked(run: Submission, ranked: bool, *, by: User | None) -> None:
    """Say whether a run is its team's own work, or a copy of answers that teams could download."""
    round = run.round.locked()
    update(run, is_copy=not ranked)
    verdict = "Gave a rank to" if ranked else "Took the rank from the copy"
    log.record(by, round, f"{verdict} {quoted(str(run), 200)}.")
    for release in Release.with_gold.filter(reports__submission=run):
        enqueue_rank_test(round, release)
    tasks.dispatch()
