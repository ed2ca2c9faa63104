"""Building, correcting and publishing silver standards."""

from contextlib import suppress
from typing import Any, cast

from django.core.files import File
from django.db import transaction
from django.db.models import Count, Max, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from assessment.analyses import actions as analyses
from assessment.common import log, receiving
from assessment.common.plans import Confirmation, require_confirmation
from assessment.common.plugins import create_plugin, refusing_bad_input
from assessment.jobs import tasks
from assessment.jobs.queueing import enqueue, update
from assessment.loading import open_annotations, open_corpus, open_runs
from assessment.models import Analysis, Answer, Edition, Gold, Job, Release, Report, Round, Upload, User
from assessment.models.records import BuildRun
from assessment.models.reviews import AnswerQuerySet
from assessment.models.submissions import SubmissionQuerySet
from assessment.refusals import Refused
from assessment.releases import publication_checks
from assessment.review.marked_spans import check_standing_concepts
from assessment.review.progress import newer_answers
from assessment.rounds.follow_up import announce_reports, enqueue_missing_scores
from assessment.rounds.reset import locked_with_jobs
from assessment.submissions import transfers
from assessment.submissions.exclusions import marks_of
from assessment.visibility.gold_in_use import gold_in_use
from harmonizer import InputError, recommend_method
from harmonizer.core.problems import quoted
from harmonizer.core.signature import VERSION, digest_of
from harmonizer.methods.shared.method import DEFAULT_METHOD, METHODS, Method
from harmonizer.pipeline.corrections import Scope

# It takes a build for each team, so with more teams it waits until an organiser asks for it.
_OWN_VOTE_TEAMS = 20
_ASKED = (
    "method",
    "options",
    "runs",
    "training_gold",
    "is_seed",
    "note",
    "corrects_id",
    "answers",
    "equivalents",
)


@transaction.atomic
def build(
    round: Round,
    method: str | Method[Any] = DEFAULT_METHOD,
    *,
    by: User | None,
    is_seed: bool = False,
    note: str = "",
    silver_trained_vote: bool = False,
    **options: Any,
) -> Release:
    """Start a build from the runs that count, or the seed runs. `options` are the method's."""
    round, method = round.locked(), create_plugin(METHODS, method, **options)
    if fault := round.fault_in_settings:
        raise Refused(fault, "bad-settings")
    _require_settled(round, is_seed)
    runs = _runs(round, is_seed, silver_trained_vote)
    release = Release(
        round=round, method=type(method).name, options=method.settings, runs=runs, is_seed=is_seed, note=note
    )
    release.equivalents, release.answers = round.equivalents, _snapshot(Answer.objects.of(round))
    if not (teams := len({run["team"] for run in release.voting_runs})):
        raise Refused(
            "Every run is excluded or was trained on the silver standard, so none has a vote.", "no-voters"
        )
    if method.needs_gold:
        release.training_gold = [gold.stored for gold in gold_in_use(round, Gold.Role.TRAIN)]
        if not release.training_gold:
            raise Refused(
                "This method learns from gold. Add training gold to the round first.", "no-training-gold"
            )
    with refusing_bad_input():
        method.check_teams(teams)
    check_standing_concepts(round)
    if earlier := _same_unpublished_build(release):
        return earlier
    release.screening = analyses.analyse(round, Analysis.SCREEN, by=by)
    return _start_build(release, "train", by)


def _snapshot(answers: AnswerQuerySet) -> Any:
    """Empty if there are none. The job copies the answers themselves."""
    found = answers.aggregate(through=Max("pk"), count=Count("pk"))
    return found if found["count"] else {}


def _require_settled(round: Round, is_seed: bool) -> None:
    checked = runs_in_time(round).filter(withdrawn_at=None)
    if is_seed:
        if round.reference and not (round.reference.is_seed and round.reference.round == round):
            raise Refused(
                "The round has a reference from another round, so it needs no seed standard.", "has-reference"
            )
        checked = checked.filter(team__is_seed=True)
    elif round.state != Round.State.CLOSED:
        raise Refused("Close the round first.", "round-not-closed")
    elif transfers.transfers_in_progress(round).exists():
        raise Refused(
            "An upload that began in time is still arriving. Try again when it is checked, or cancel it.",
            "upload-arriving",
        )
    else:
        # One that was given up for dead must not come back and count.
        round.transfers.in_time().delete()
    if any(rows.filter(state=Upload.State.PENDING).exists() for rows in (checked, round.gold)):
        raise Refused(
            "Some uploads are still being checked. Try again when they are done.", "uploads-pending"
        )
    if failed := failed_runs(checked).first():
        message = f"A server fault stopped the check of {quoted(str(failed), 200)}, so it cannot vote."
        raise Refused(f"{message} Retry its job on the dashboard, or exclude it there.", "upload-failed")
    if gold := round.gold.filter(state=Upload.State.FAILED).first():
        message = f"A fault of the server stopped the check of the gold {quoted(gold.name)}."
        raise Refused(f"{message} Retry its job on the dashboard, or remove it.", "gold-failed")


def runs_in_time(round: Round) -> SubmissionQuerySet:
    """Without those that began after the round had closed, which never vote."""
    runs = round.submissions.all()
    return runs.filter(received_at__lte=round.closed_at) if round.closed_at else runs


def failed_runs(runs: SubmissionQuerySet) -> SubmissionQuerySet:
    """Those that might still count after a retry, and that no organiser has decided about."""
    failed = runs.filter(state=Upload.State.FAILED, withdrawn_at=None, exclusion="")
    return failed.not_replaced().select_related("team")


def _runs(round: Round, is_seed: bool, silver_trained_vote: bool) -> list[BuildRun]:
    """Under their public names, since a release says who supports each span."""
    counting, runs = round.submissions.counting().select_related("team"), list[BuildRun]()
    for run in counting.filter(team__is_seed=True) if is_seed else counting:
        team, name = round.public_names(run.pk, run.name, run.team)
        listed = {"submission": run.pk, "team": team, "name": name, **marks_of(run)}
        listed["trained_on_silver"] = run.trained_on_silver and not silver_trained_vote
        runs.append(cast(BuildRun, listed))
    if not runs:
        raise Refused(
            "Add seed runs first." if is_seed else "No run counts. You can open the round again.", "no-runs"
        )
    return runs


def recommended_method(round: Round, *, is_seed: bool) -> tuple[str, str] | None:
    """The name of the method that suits the runs that count, and why. None if no run can vote."""
    with suppress(Refused, InputError):
        listed = _runs(round, is_seed, silver_trained_vote=False)
        corpus, gold = open_corpus(round.corpus), gold_in_use(round, Gold.Role.TRAIN)
        found = recommend_method(
            open_runs(listed, corpus), gold=[open_annotations(file.stored, corpus) for file in gold]
        )
        return found.method, found.reason
    return None


def _same_unpublished_build(release: Release) -> Release | None:
    """Gives the release its key. A build that is asked for twice, as by a double click, is built once."""
    asked = [getattr(release, name) for name in _ASKED]
    published = release.published_versions.values_list("pk", flat=True).first()
    tests = [gold.pk for gold in gold_in_use(release.round, Gold.Role.TEST)]
    release.key = digest_of([VERSION, asked, published, tests, str(release.round.closed_at)])
    usable = (Release.State.PENDING, Release.State.BUILT)
    return release.round.releases.filter(key=release.key, state__in=usable, published_at=None).first()


def _next_version(release: Release) -> int:
    # In format 1 every build of either kind had a version of its own, which is in its files' names.
    is_taken = Q(build=None)
    if release.round.state != Round.State.DRAFT:
        is_taken |= Q(is_seed=release.is_seed, published_at__isnull=False)
    taken = release.round.releases.filter(is_taken).exclude(pk=release.pk)
    return (taken.aggregate(last=Max("version"))["last"] or 0) + 1


def _start_build(release: Release, job_kind: str, by: User | None) -> Release:
    last = release.round.releases.aggregate(last=Max(Coalesce("build", "version")))["last"]
    release.build, release.version = (last or 0) + 1, _next_version(release)
    release.save()
    options = (f"{name} {value}" for name, value in release.options.items() if value is not None)
    how = ", ".join([release.method_label, *options])
    log.record(by, release.round, f"Started {release.title.lower()}: {how}. {release.note}".strip())
    enqueue(job_kind, release)
    tasks.dispatch()
    return release


def correct(
    release: Release,
    file: "File[Any]",
    note: str,
    format: str = "",
    *,
    by: User | None,
    scope: Scope | None = None,
) -> Release:
    """Start a new build: `release` with the file's corrections. Without a `scope`, the file shows it."""
    options = {"sha256": receiving.keep(file).sha256, "scope": scope.value if scope else ""}
    options |= {"format": format} if format else {}
    with transaction.atomic():
        return _start_correction(release.round.locked(), release, by, options=options, note=note)


@transaction.atomic
def apply_answers(release: Release, note: str = "", *, by: User | None) -> Release:
    """Start a new build: `release` with the answers that it lacks, as plain edits that teach nothing."""
    round = release.round.locked()
    if not (answers := _snapshot(newer_answers(release))):
        raise Refused("It has all the answers and edits already.", "no-new-answers")
    check_standing_concepts(round)
    note = note or f"With {answers['count']:,} more expert decision(s)."
    return _start_correction(round, release, by, answers=answers, note=note)


def _start_correction(round: Round, release: Release, by: User | None, **fields: Any) -> Release:
    release = _reload_built(release)
    if release.published_at and (later := release.successor):
        message = f"{later.title} has taken the place of this version. Correct that one instead."
        raise Refused(message, "corrects-old-version")
    kept = ("is_seed", "runs", "training_gold", "screening", "equivalents")
    fields |= {name: getattr(release, name) for name in kept}
    new = Release(round=round, method=Release.EDITED, corrects=release, **fields)
    return _same_unpublished_build(new) or _start_build(new, "edit", by)


def _reload_built(release: Release) -> Release:
    """The row as it is now. Call it under its round's lock."""
    if (built := Release.objects.filter(pk=release.pk, state=Release.State.BUILT).first()) is None:
        raise Refused("This silver standard is not built.", "not-built")
    return built


@transaction.atomic
def publish(release: Release, *, by: User | None, confirmed: Confirmation = None) -> Release:
    """It takes the place of earlier versions wherever one is the reference, and those runs are rescored."""
    round = release.round.locked()
    if (release := _reload_built(release)).published_at:
        return release
    if not release.is_seed:
        if round.state != Round.State.CLOSED:
            raise Refused("The round is open again. Close it first.", "round-not-closed")
        _require_settled(round, is_seed=False)
    if obstacle := publication_checks.obstacle(release):
        raise obstacle
    version = _next_version(release) if release.build else release.version
    require_confirmation("Publish", publication_checks.effects(release, version), confirmed)
    taking, old_title = list(publication_checks.rounds_taking(release)), release.title.lower()
    if round.state == Round.State.DRAFT:
        # Participants must never get a seed standard that was replaced before they came.
        release.published_versions.update(published_at=None)
    release.version, release.published_at = version, timezone.now()
    release.save(update_fields=["version", "published_at"])
    log.record(by, round, f"Published {old_title} as {release.title.lower()} (SHA-256 {release.sha256}).")
    for other in map(Round.locked, taking):
        other.reference = release
        other.save(update_fields=["reference"])
        log.record(by, other, f"Made {release} the reference.")
        enqueue_missing_scores(other)
        announce_reports(other)
    announce_reports(round)
    is_small = len({run["team"] for run in release.runs}) <= _OWN_VOTE_TEAMS
    if is_small and not release.is_seed and release.origin.method in METHODS:
        analyses.analyse(release.origin.round, Analysis.OWN_VOTE, release=release.origin, by=by)
    tasks.dispatch()
    return release


@transaction.atomic
def discard(release: Release, *, by: User | None, confirmed: Confirmation = None) -> Round:
    """Delete a build that is not published, with the corrections that were made from it."""
    round = locked_with_jobs(release.round)
    gone = [other for other in round.releases.order_by("id") if release in other.lineage]
    if published := next((other for other in gone if other.published_at), None):
        why = "It is published" if published == release else f"{published.title} was made from it"
        raise Refused(f"{why}, so it stays. To replace it, publish another version.", "published")
    require_confirmation("Discard the build", publication_checks.effects_of_discarding(gone), confirmed)
    analyses.drop_unfinished(gone)
    Report.objects.filter(release__in=gone).delete()
    for other in gone:
        log.record(by, round, f"Discarded {other.title.lower()} ({other.method_label}).")
    Release.objects.filter(pk__in=[other.pk for other in gone]).delete()
    return round


@transaction.atomic
def prepare_download(edition: Edition, format: str) -> Job:
    """Each format is written once, whoever asks and however often."""
    edition.release.round.locked()
    jobs = edition.release.jobs.of_kind("editions").filter(options__documents=edition.documents)
    if not (job := jobs.filter(options__format=format).first()):
        job = enqueue("editions", edition.release, documents=edition.documents, format=format)
        tasks.dispatch()
    return job


@transaction.atomic
def archive(release: Release, *, by: User | None) -> Release:
    round = release.round.locked()
    if release.is_seed or not release.published_at:
        raise Refused("Publish the round's silver standard first.", "not-published")
    if release.is_gold and round.state != Round.State.CLOSED:
        raise Refused("Close the round first.", "round-not-closed")
    if round.blind:
        raise Refused("The round is blind, and an archive shows its results. Turn that off first.", "blind")
    if release.jobs.unfinished().exclude(kind="notice").exists():
        raise Refused(
            "Work on this silver standard is still under way. Try again when it is done.", "work-under-way"
        )
    update(release, archive={})
    enqueue("archive", release)
    log.record(by, round, f"Made an archive with {release.title.lower()}.")
    tasks.dispatch()
    return release
