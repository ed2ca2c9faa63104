"""The one thing that a round's organisers should do next."""

from collections.abc import Iterable
from typing import NamedTuple

from django.urls import reverse
from django.utils import timezone

from assessment.actions import analyses, transfers
from assessment.jobs.health import WorkerStatus
from assessment.jobs.queueing import jobs_of
from assessment.models import Analysis, Job, Release, Round, Upload
from assessment.policy import publication, round_effects


class Step(NamedTuple):
    """Without a label there is nothing to do but wait."""

    text: str
    label: str = ""
    url: str = ""
    is_post: bool = False
    look: str = ""


def _page(name: str, round: Round) -> str:
    return reverse(f"organise:{name}", args=[round.slug])


def _action(text: str, label: str, round: Round, step: str) -> Step:
    return Step(text, label, reverse("organise:step", args=[round.slug, step]), is_post=True)


def trouble(round: Round, workers: Iterable[WorkerStatus]) -> list[Step]:
    """What should be mended before the next step is taken."""
    found = []
    if failed := jobs_of(round).filter(state=Job.State.FAILED, parent=None).count():
        found.append(Step(f"{failed} job(s) of this round failed.", "See the cause and retry", "#faults"))
    if absent := [status.purpose.lower() for status in workers if not status.alive]:
        text = (
            f"No worker is running for: {'; '.join(absent)}. That work waits until the operator starts one."
        )
        found.append(Step(text))
    return found


def next_step(round: Round) -> Step:
    if round.state == Round.State.DRAFT:
        return _before_opening(round)
    if round.state == Round.State.CLOSED:
        return _after_closing(round)
    if not round.deadline:
        return _action("Teams are uploading, and there is no deadline.", "Close the round", round, "close")
    text = "Nothing: it closes by itself at the last deadline. Closing it sooner also ends every extension."
    return _action(text, "Close the round now", round, "close")._replace(look="secondary")


def _before_opening(round: Round) -> Step:
    if round.corpus.state == Upload.State.PENDING:
        return Step("The corpus is being loaded.")
    if round.corpus.state != Upload.State.ACCEPTED:
        return Step("The corpus could not be loaded.", "Upload another corpus", _page("files", round))
    if fault := round.fault_in_settings:
        return Step(fault, "Change the settings", _page("settings", round))
    usable_gold = round.gold.filter(state__in=(Upload.State.PENDING, Upload.State.ACCEPTED))
    if not round.groups.strip() and not usable_gold.exists():
        return Step("The round takes its groups from its first gold.", "Add the gold", _page("files", round))
    if any(rows.filter(state=Upload.State.PENDING).exists() for rows in (round.submissions, round.gold)):
        return Step("The seed runs and the gold are being checked.")
    if step := _mend_files(round) or _towards_a_reference(round):
        return step
    if (deadline := round.last_deadline) and deadline <= timezone.now():
        return Step("The deadline has passed already.", "Move the deadline", _page("settings", round))
    text = "Opening shows the round to participants, and fixes its corpus, hidden part, reference and metric."
    return _action(text, "Open the round", round, "open")


def _mend_files(round: Round) -> Step | None:
    """A file that has been sent again and accepted needs no mending."""
    seeds = round.submissions.filter(withdrawn_at=None).exclude(
        team__in=round.submissions.counting().values("team")
    )
    gold = round.gold.exclude(role__in=round.gold.filter(state=Upload.State.ACCEPTED).values("role"))
    if count := sum(files.filter(state=Upload.State.REJECTED).count() for files in (seeds, gold)):
        return Step(
            f"{count} seed or gold file(s) were rejected.", "Replace or remove them", _page("files", round)
        )
    return None


def _towards_a_reference(round: Round) -> Step | None:
    if round.ranks_by_gold:
        add = Step(
            "Runs are ranked against test gold, and the round has none.",
            "Add the gold",
            _page("files", round),
        )
        return None if round.gold_standard else add
    if round.reference and round.reference.round != round:
        return None
    if step := _review(round.releases.filter(is_seed=True).first()):
        return step
    build = "Build the seed standard", _page("build", round) + "?seed=1"
    if not round.submissions.counting().exists():
        return None
    if round.reference is None:
        return Step(
            "Harmonise the seed runs into a reference, so that teams get scores from their first upload.",
            *build,
        )
    if round_effects.has_stale_seed_standard(round):
        return Step("The seed runs have changed since the reference was built from them.", *build)
    return None


def _review(release: Release | None) -> Step | None:
    if release and release.state == Release.State.PENDING:
        return Step(f"{release.title} is under way.")
    is_ready = release and release.state == Release.State.BUILT and not release.published_at
    if release and is_ready and not publication.obstacle(release):
        url = reverse("organise:release", args=[release.pk])
        return Step(f"{release.title} is ready, and only organisers see it.", "Review and publish", url)
    return None


def _towards_a_build(round: Round) -> Step:
    def start(kind: str) -> str:
        return reverse("organise:analyse", args=[round.slug, kind])

    if not analyses.current(round, Analysis.SCREEN):
        text = "Look for spam and copies among the runs that count, before they vote."
        if round.ranks_by_gold:
            text = f"The ranking is final. The runs can also make a silver standard. {text}"
        return Step(text, "Screen the runs", start(Analysis.SCREEN), is_post=True)
    text = "See what each method would give, and build the best from its row."
    return Step(text, "Compare the methods", start(Analysis.COMPARE), is_post=True)


def _after_closing(round: Round) -> Step:
    arriving = transfers.transfers_in_progress(round).count()
    if waiting := arriving + round.submissions.filter(state=Upload.State.PENDING).count():
        text = f"Closing waits for {waiting} upload(s) that began in time to arrive and be checked."
        if arriving:
            minutes = transfers.grace().total_seconds() / 60
            text += f" It waits for their bytes for at most {minutes:.0f} minutes from the round's end."
        return Step(text)
    if round.ranks_by_gold and round.blind:
        return _action("The round is blind: no team has seen a score.", "Show the results", round, "unblind")
    # One from before the round was opened again lacks the later runs.
    releases = round.releases.filter(is_seed=False, created_at__gte=round.closed_at)
    if step := _review(releases.first()):
        return step
    if not round.releases.filter(is_seed=False, published_at__isnull=False).exists():
        if not round.submissions.counting().exists():
            return _action("No run counts, so there is nothing to harmonise.", "Open it again", round, "open")
        return _towards_a_build(round)
    if round.blind:
        return _action("The round is blind: no team has seen a score.", "Show the results", round, "unblind")
    if following := Round.objects.filter(previous=round).first():
        return Step("This round is finished.", f"Go to {following}", _page("round", following))
    text = "The results are out. A next round takes over the settings, and is scored against this one."
    return _action(text, "Open the next round", round, "next")
