"""Taking things out of a draft. Only organisers have seen it, so nothing in it is for good."""

from collections.abc import Collection, Iterable, Iterator

from django.db import transaction
from django.db.models import QuerySet

from assessment import tasks
from assessment.actions import audit
from assessment.actions.plans import Confirmation, require_confirmation
from assessment.jobs.gold_standards import delete_gold_standards, is_ranking, settle_gold_standard
from assessment.jobs.queueing import enqueue_missing_checks, jobs_of
from assessment.models import Corpus, Gold, Job, Release, Report, Round, Submission, Team, Upload, User
from assessment.refusals import Refused
from harmonizer.problems import quoted

_UNREAD = {
    "state": Upload.State.PENDING,
    "stored": {},
    "receipt": {},
    "problems": [],
    "unlisted_problems": 0,
}


def _jobs(round: Round) -> QuerySet[Job]:
    return jobs_of(round).filter(corpus=None)


def locked_with_jobs(round: Round) -> Round:
    """For steps that delete jobs. A worker locks its job and then the round, so we keep to that order."""
    unfinished = _jobs(round).filter(state__in=Job.UNFINISHED).values("pk")
    list(Job.objects.select_for_update().filter(pk__in=unfinished).order_by("id").values_list("pk"))
    return round.locked()


def _locked_draft(round: Round) -> Round:
    if (round := locked_with_jobs(round)).state != Round.State.DRAFT:
        raise Refused("The round has been opened, so this can no longer be done.", "not-a-draft")
    return round


def _losing(releases: Iterable[Release]) -> Iterator[str]:
    if titles := [release.title.lower() for release in sorted(releases, key=lambda release: release.pk)]:
        yield f"This deletes {', '.join(titles)}, with the reports. You can build a seed standard again."


def _delete_releases(round: Round, releases: Collection[Release]) -> None:
    if other := Round.objects.filter(reference__in=releases).exclude(pk=round.pk).first():
        message = f"{quoted(other.title, 200)} has this draft's seed standard as its reference."
        raise Refused(message, "reference-in-use")
    if round.reference in releases:
        round.reference = None
        round.save(update_fields=["reference"])
    Report.objects.filter(release__in=releases).delete()
    Release.objects.filter(pk__in=[release.pk for release in releases]).delete()


def _changes_reading(changed: Collection[str]) -> bool:
    return not {"corpus", "rank_against", *Round.READING_RULES}.isdisjoint(changed)


def effects_of_change(round: Round, changed: Collection[str]) -> list[str]:
    """What a draft loses with these settings. Reports are left unsaid, since they come back by themselves."""
    if not _changes_reading(changed):
        return []
    effects = list(_losing(round.releases.all()))
    if round.submissions.usable().not_replaced().filter(counts=False).exists():
        effects.append("The seed runs are read again, and those that you set aside then count again.")
    return effects


def forget_results(round: Round, changed: Collection[str]) -> None:
    """Drop what was worked out with the old settings, so that it is worked out again."""
    if _changes_reading(changed):
        _delete_releases(round, list(round.releases.all()))
        delete_gold_standards(round)
        round.analyses.all().delete()
        _jobs(round).delete()
        round.gold.update(**_UNREAD)
        round.submissions.update(counts=False, **_UNREAD)
    elif set(Round.SCORING_RULES).isdisjoint(changed):
        return
    _jobs(round).filter(kind__in=(Job.Kind.SCORE, Job.Kind.RANK_TEST)).delete()
    Report.objects.filter(submission__round=round).delete()


def _delete_runs(runs: QuerySet[Submission]) -> None:
    systems = list(runs.values_list("team", flat=True))
    Report.objects.filter(submission__in=runs).delete()
    runs.delete()
    # Or its name would stay taken.
    Team.objects.filter(pk__in=systems, is_seed=True, submissions=None, members=None).delete()


def _stop_handing_out(round: Round, upload: Upload) -> None:
    round.handouts.filter(sha256=upload.sha256).delete()


@transaction.atomic
def remove_seed(run: Submission, *, by: User | None, confirmed: Confirmation = None) -> None:
    round = _locked_draft(run.round)
    built = [r for r in round.releases.all() if any(own["submission"] == run.pk for own in r.runs)]
    effects = [f"The seed run {run} is deleted. To have it back, upload it again.", *_losing(built)]
    require_confirmation("Remove the seed run", effects, confirmed)
    _delete_releases(round, built)
    round.analyses.all().delete()
    _delete_runs(round.submissions.filter(pk=run.pk))
    _stop_handing_out(round, run)
    audit.record(by, round, f"Removed the seed run {quoted(str(run), 200)}.")


@transaction.atomic
def remove_gold(gold: Gold, *, by: User | None, confirmed: Confirmation = None) -> None:
    """Also after the round has opened, since builds and analyses keep a copy of the gold that they used."""
    round = locked_with_jobs(gold.round)
    if round.state != Round.State.DRAFT and is_ranking(round, gold):
        raise Refused("This gold ranks the runs. First add other gold to take its place.", "gold-in-use")
    effect = f"The {gold.role} gold “{gold}” is deleted. What was built or measured with it stays."
    require_confirmation("Remove the gold", [effect], confirmed)
    gold.delete()
    _stop_handing_out(round, gold)
    settle_gold_standard(round)
    enqueue_missing_checks(round)
    tasks.dispatch()
    audit.record(by, round, f"Removed the {gold.role} gold {quoted(gold.name)}.")


@transaction.atomic
def delete_draft(round: Round, *, by: User | None, confirmed: Confirmation = None) -> None:
    round = _locked_draft(round)
    runs, gold, releases = round.submissions.count(), round.gold.count(), list(round.releases.all())
    effects = [
        f"“{round}” is deleted for good, with its settings, {runs} seed run(s), {gold} gold file(s) "
        f"and {len(releases)} build(s).",
        f"The address {round.slug} is free again. A corpus that was accepted stays, for another round.",
    ]
    require_confirmation("Delete the draft", effects, confirmed)
    _delete_releases(round, releases)
    delete_gold_standards(round)
    _delete_runs(round.submissions.all())
    audit.record(by, round, f"Deleted the draft {quoted(round.title, 200)}.")
    round.delete()
    Corpus.objects.filter(pk=round.corpus_id, state=Upload.State.REJECTED, rounds=None).delete()
