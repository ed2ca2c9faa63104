"""Building, correcting and publishing silver standards."""

from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from assessment import store, tasks
from assessment.actions import Refused, analyses, audit, transfers, uploads
from assessment.jobs.queueing import announce_reports, enqueue, enqueue_build, enqueue_missing_scores
from assessment.models import Analysis, Edition, Gold, Job, Release, Round, Upload, User
from harmonizer import Consensus, InputError, Stacked, Weighted
from harmonizer.methods.candidates import check_min_confidence

_MIN_CONFIDENCE: dict[str, float] = {
    Release.Method.WEIGHTED: Weighted.min_confidence,
    Release.Method.STACKED: Stacked.min_confidence,
}
# It takes a build for each team, so with more teams it waits until an organiser asks for it.
_OWN_VOTE_TEAMS = 20


@transaction.atomic
def build(
    round: Round,
    method: str = Release.Method.CONSENSUS,
    *,
    by: User | None,
    is_seed: bool = False,
    note: str = "",
    min_confidence: float | None = None,
    silver_trained_vote: bool = False,
    **voting: Any,
) -> Release:
    """Start a build from the runs that count, or the seed runs. `voting` holds a consensus's settings."""
    round = round.locked()
    if fault := round.fault_in_settings:
        raise Refused(fault)
    _require_settled(round, is_seed)
    runs = _runs(round, is_seed, silver_trained_vote)
    release = Release(round=round, method=method, runs=runs, is_seed=is_seed, note=note)
    if not (teams := len({run["team"] for run in release.voting_runs})):
        raise Refused("Every run is excluded or was trained on the silver standard, so none has a vote.")
    if method in Release.TRAINED_METHODS:
        gold = round.gold.filter(role=Gold.Role.TRAIN, state=Upload.State.ACCEPTED)
        release.training_gold = list(gold.values_list("stored", flat=True))
        if not release.training_gold:
            raise Refused("This method learns from gold. Add training gold to the round first.")
    try:
        release.options = _options(method, min_confidence, voting, teams)
    except InputError as error:
        raise Refused(error.problems[0].message) from None
    release.screening = analyses.analyse_round(round, Analysis.Kind.SCREEN, by=by)
    if method in (Release.Method.CONSENSUS, Release.Method.UNION):
        enqueue_build(_saved(release, by))
    else:
        enqueue(Job.Kind.TRAIN, release=_saved(release, by))
    tasks.dispatch()
    return release


def _require_settled(round: Round, is_seed: bool) -> None:
    checked = round.submissions.filter(withdrawn_at=None)
    if is_seed:
        if round.reference and not (round.reference.is_seed and round.reference.round == round):
            raise Refused("The round has a reference from another round, so it needs no seed standard.")
        checked = checked.filter(team__is_seed=True)
    elif round.state != Round.State.CLOSED:
        raise Refused("Close the round first.")
    elif transfers.transfers_in_progress(round).exists():
        raise Refused("An upload that began in time is still arriving. Try again when it is checked.")
    else:
        # One that was given up for dead must not come back and count.
        round.transfers.all().delete()
    if any(rows.filter(state=Upload.State.PENDING).exists() for rows in (checked, round.gold)):
        raise Refused("Some uploads are still being checked. Try again when they are done.")


def _runs(round: Round, is_seed: bool, silver_trained_vote: bool) -> list[dict[str, Any]]:
    """Under their public names, since a release says who supports each span."""
    counting, runs = round.submissions.counting().select_related("team"), []
    for run in counting.filter(team__is_seed=True) if is_seed else counting:
        team, name = round.public_names(run.pk, run.name, run.team)
        abstains = run.trained_on_silver and not silver_trained_vote
        voting = {"trained_on_silver": abstains, "exclusion": run.exclusion}
        runs.append({"submission": run.pk, "team": team, "name": name, **voting})
    if not runs:
        raise Refused("Add seed runs first." if is_seed else "No run counts. You can open the round again.")
    return runs


def _saved(release: Release, by: User | None) -> Release:
    release.version = (release.round.releases.aggregate(last=Max("version"))["last"] or 0) + 1
    release.save()
    options = (f"{name} {value}" for name, value in release.options.items() if value is not None)
    how = ", ".join([release.get_method_display(), *options])
    audit.record(by, release.round, f"Started {release.title.lower()}: {how}. {release.note}".strip())
    return release


def _options(method: str, least: float | None, voting: dict[str, Any], teams: int) -> dict[str, Any]:
    if method in _MIN_CONFIDENCE:
        if method == Release.Method.WEIGHTED and teams < 2:
            raise Refused("Weights are learnt from agreement, which takes two teams or more.")
        check_min_confidence(least := _MIN_CONFIDENCE[method] if least is None else least)
        return {"min_confidence": least}
    if method in Release.TRAINED_METHODS:
        return {}
    consensus = Consensus.union() if method == Release.Method.UNION else Consensus(**voting)
    if consensus.votes > teams:
        raise Refused(f"No span can get {consensus.votes} votes from {teams} team(s). Ask for fewer votes.")
    return consensus.settings


def correct(release: Release, file: "File[Any]", note: str, format: str = "", *, by: User | None) -> Release:
    """Start a new version in which the file's documents replace those of `release`."""
    if release.state != Release.State.BUILT:
        raise Refused("This silver standard is not built.")
    with uploads.on_disk(file) as path:
        options = {"version": release.version, "sha256": store.keep(path).sha256}
    options |= {"format": format} if format else {}
    with transaction.atomic():
        kept = {name: getattr(release, name) for name in ("is_seed", "runs", "training_gold", "screening")}
        new = Release(
            round=release.round.locked(), method=Release.Method.EDITED, options=options, note=note, **kept
        )
        enqueue(Job.Kind.EDIT, release=_saved(new, by))
        tasks.dispatch()
    return new


def outdated(release: Release) -> str:
    """Why a built release must not be published any more, if there is a reason."""
    round, built = release.round, {run["submission"]: run for run in release.runs}
    runs = round.submissions.select_related("team").defer("stored", "receipt")
    for run in runs.filter(pk__in=built):
        if built[run.pk]["team"] == run.team.name != round.public_names(run.pk, run.name, run.team)[0]:
            return "It shows the true name of a team that now has a pseudonym. Build it again."
    # A correction keeps the runs of the version that is published.
    if release.is_seed or release.published_versions.exists():
        return ""
    now = {run.pk: bool(run.exclusion) for run in runs.counting()}
    if now != {pk: bool(run.get("exclusion")) for pk, run in built.items()}:
        return "The runs that count, or their exclusions, have changed since it was built. Build it again."
    return ""


@transaction.atomic
def publish(release: Release, *, by: User | None) -> Release:
    """It takes the place of earlier versions wherever one is the reference, and those runs are rescored."""
    round = release.round.locked()
    release.refresh_from_db()
    if release.published_at:
        return release
    if not release.is_seed and round.state != Round.State.CLOSED:
        raise Refused("The round is open again. Close it first.")
    if release.state != Release.State.BUILT:
        raise Refused("This silver standard is not built.")
    if not release.spans:
        raise Refused("This silver standard has no spans. Build another with fewer votes.")
    if release.published_versions.filter(version__gt=release.version).exists():
        raise Refused("A later version is published. Build this one again to publish it.")
    if not release.is_seed:
        _require_settled(round, is_seed=False)
    if reason := outdated(release):
        raise Refused(reason)
    using = set(Round.objects.filter(reference__in=release.published_versions).values_list("pk", flat=True))
    if release.is_seed and round.reference is None:
        using.add(round.pk)
    release.published_at = timezone.now()
    release.save(update_fields=["published_at"])
    audit.record(by, round, f"Published {release.title.lower()} (SHA-256 {release.sha256}).")
    for other in map(Round.locked, Round.objects.filter(pk__in=using).order_by("id")):
        other.reference = release
        other.save(update_fields=["reference"])
        audit.record(by, other, f"Made {release} the reference.")
        enqueue_missing_scores(other)
    announce_reports(round)
    is_built = not release.is_seed and release.method != Release.Method.EDITED
    if is_built and len({run["team"] for run in release.runs}) <= _OWN_VOTE_TEAMS:
        analyses.analyse_own_vote(release, by=by)
    tasks.dispatch()
    return release


@transaction.atomic
def prepare_download(edition: Edition, format: str) -> Job:
    """Each format is written once, whoever asks and however often."""
    edition.release.round.locked()
    options = {"documents": edition.documents, "format": format}
    jobs = edition.release.jobs.filter(kind=Job.Kind.EDITIONS, options__documents=edition.documents)
    if not (job := jobs.filter(options__format=format).first()):
        job = Job.objects.create(kind=Job.Kind.EDITIONS, release=edition.release, options=options)
        tasks.dispatch()
    return job


@transaction.atomic
def archive(release: Release, *, by: User | None) -> Release:
    round = release.round.locked()
    if release.is_seed or not release.published_at:
        raise Refused("Publish the round's silver standard first.")
    if round.blind:
        raise Refused("The round is blind, and an archive shows its results. Turn that off first.")
    if release.jobs.filter(state__in=Job.UNFINISHED).exclude(kind=Job.Kind.NOTICE).exists():
        raise Refused("Work on this silver standard is still under way. Try again when it is done.")
    release.archive = {}
    release.save(update_fields=["archive"])
    enqueue(Job.Kind.ARCHIVE, release=release)
    audit.record(by, round, f"Made an archive with {release.title.lower()}.")
    tasks.dispatch()
    return release
