from django.conf import settings
from django.utils import timezone

from assessment.jobs.queueing import enqueue, enqueue_validation
from assessment.models import Job, Release, Round, Submission, Upload
from assessment.visibility import access


def enqueue_missing_checks(round: Round) -> None:
    """Gold and seed runs may arrive together with their corpus, and must wait until it is loaded."""
    if round.corpus.state != Upload.State.ACCEPTED:
        return
    _enqueue_handout_check(round)
    pending = round.gold.filter(state=Upload.State.PENDING)
    if round.takes_groups_from_gold and (first := pending.first()):
        # Each file can change the groups, so they are read one at a time, and seed runs wait for the last.
        if not pending.filter(jobs__kind=Job.Kind.GOLD).exists():
            enqueue(Job.Kind.GOLD, gold=first)
        return
    if not round.groups.strip():
        return
    for gold in pending.filter(jobs=None):
        enqueue(Job.Kind.GOLD, gold=gold)
    for submission in round.submissions.filter(state=Upload.State.PENDING, jobs=None):
        enqueue_validation(submission)


def _enqueue_handout_check(round: Round) -> None:
    checks = round.corpus.jobs.filter(kind=Job.Kind.HANDOUTS, options__round=round.pk)
    is_awaited = checks.filter(state__in=(Job.State.QUEUED, Job.State.FAILED))
    if round.handouts.filter(keys_sha256="").exists() and not is_awaited.exists():
        enqueue(Job.Kind.HANDOUTS, corpus=round.corpus, options={"round": round.pk})


def enqueue_missing_scores(round: Round, only: Submission | None = None) -> None:
    """Every usable run against the reference and the gold, and those that count against each build."""
    runs = round.submissions.usable().filter(**{"pk": only.pk} if only else {}).order_by("id")
    wanted = {round.reference: runs} if round.reference else {}
    if round.gold_standard:
        wanted[round.gold_standard] = runs
    for waiting in Release.with_gold.filter(round=round, is_gold=True, published_at=None):
        wanted[waiting] = runs
    for release in round.releases.filter(state=Release.State.BUILT):
        wanted.setdefault(
            release, runs.counting().filter(**{"team__is_seed": True} if release.is_seed else {})
        )
    for release, chosen in wanted.items():
        started = release.jobs.filter(kind=Job.Kind.SCORE, parent=None).values("submission")
        for submission in chosen.exclude(pk__in=started):
            shards = len(round.corpus.stored["shards"])
            enqueue(Job.Kind.SCORE, shards=shards, submission=submission, release=release, in_bulk=not only)


def announce_reports(round: Round) -> None:
    """Mark the reports that their teams can now see for the first time, and tell the teams."""
    new = access.reports_for_teams().filter(submission__round=round, shown_at=None)
    if settings.SENDS_MAIL:
        for run, release in new.filter(submission__counts=True).values_list("submission", "release"):
            enqueue(Job.Kind.NOTICE, submission_id=run, release_id=release)
    new.update(shown_at=timezone.now())
