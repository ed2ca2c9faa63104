"""Building and publishing silver standards."""

from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from assessment import tasks
from assessment.actions import Refused
from assessment.jobs.queueing import enqueue, enqueue_build
from assessment.models import Gold, Job, Release, Round, Upload
from harmonizer import Consensus, InputError


@transaction.atomic
def build(round: Round, method: str = Release.Method.CONSENSUS, **voting: Any) -> Release:
    """Start a build from the runs that count. `voting` holds the settings of a consensus."""
    round = round.locked()
    if round.state != Round.State.CLOSED:
        raise Refused("Close the round first.")
    if any(
        uploads.filter(state=Upload.State.PENDING).exists() for uploads in (round.submissions, round.gold)
    ):
        raise Refused("Some uploads are still being checked. Try again when they are done.")
    runs = [
        {"submission": run.pk, "team": run.team.name, "name": run.name}
        for run in round.submissions.counting().select_related("team")
    ]
    if not runs:
        raise Refused("The round has no accepted runs. You can open it again.")
    version = (round.releases.aggregate(last=Max("version"))["last"] or 0) + 1
    release = Release(round=round, version=version, method=method, runs=runs)
    if method in Release.TRAINED_METHODS:
        gold = round.gold.filter(role=Gold.Role.TRAIN, state=Upload.State.ACCEPTED)
        release.training_gold = list(gold.values_list("stored", flat=True))
        if not release.training_gold:
            raise Refused("This method learns from gold. Add training gold to the round first.")
        release.save()
        enqueue(Job.Kind.TRAIN, release=release)
    else:
        release.options = _consensus(method, voting, teams=len({run["team"] for run in runs})).settings
        release.save()
        enqueue_build(release)
    tasks.dispatch()
    return release


def _consensus(method: str, voting: dict[str, Any], *, teams: int) -> Consensus:
    try:
        consensus = Consensus.union() if method == Release.Method.UNION else Consensus(**voting)
    except InputError as error:
        raise Refused(error.problems[0].message) from None
    if consensus.votes > teams:
        raise Refused(f"No span can get {consensus.votes} votes from {teams} team(s). Ask for fewer votes.")
    return consensus


@transaction.atomic
def publish(release: Release) -> Release:
    """From now on it downloads, and each team sees its reports against it."""
    if release.round.locked().state != Round.State.CLOSED:
        raise Refused("The round is open again. Close it first.")
    release.refresh_from_db()
    if release.state != Release.State.BUILT:
        raise Refused("This silver standard is not built.")
    if not release.spans:
        raise Refused("This silver standard has no spans. Build another with fewer votes.")
    if release.published_at is None:
        release.published_at = timezone.now()
        release.save(update_fields=["published_at"])
    return release
