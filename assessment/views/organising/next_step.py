"""The one thing that a round's organisers should do next."""

from typing import NamedTuple

from django.urls import reverse
from django.utils import timezone

from assessment.actions import analyses, transfers
from assessment.actions.releases import outdated
from assessment.models import Analysis, Release, Round, Upload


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
    if any(rows.filter(state=Upload.State.PENDING).exists() for rows in (round.submissions, round.gold)):
        return Step("The seed runs and the gold are being checked.")
    if round.reference is None and round.submissions.counting().exists():
        if step := _review(round.releases.filter(is_seed=True).first()):
            return step
        text = "Harmonise the seed runs into a reference, so that teams get scores from their first upload."
        return Step(text, "Build the seed standard", _page("build", round) + "?seed=1")
    if (deadline := round.last_deadline) and deadline <= timezone.now():
        return Step("The deadline has passed already.", "Move the deadline", _page("settings", round))
    text = "Opening shows the round to participants, and fixes its corpus, hidden part, reference and metric."
    return _action(text, "Open the round", round, "open")


def _review(release: Release | None) -> Step | None:
    if release and release.state == Release.State.PENDING:
        return Step(f"{release.title} is being built.")
    if release and release.state == Release.State.BUILT and release.spans and not release.published_at:
        if outdated(release):
            return None
        url = reverse("organise:release", args=[release.pk])
        return Step(f"{release.title} is built, and only organisers see it.", "Review and publish", url)
    return None


def _towards_a_build(round: Round) -> Step:
    def start(kind: str) -> str:
        return reverse("organise:analyse", args=[round.slug, kind])

    if not analyses.current(round, Analysis.Kind.SCREEN):
        text = "Look for spam and copies among the runs that count, before they vote."
        return Step(text, "Screen the runs", start(Analysis.Kind.SCREEN), is_post=True)
    text = "See what each method would give, and build the best from its row."
    return Step(text, "Compare the methods", start(Analysis.Kind.COMPARE), is_post=True)


def _after_closing(round: Round) -> Step:
    arriving = transfers.transfers_in_progress(round).count()
    if waiting := arriving + round.submissions.filter(state=Upload.State.PENDING).count():
        return Step(f"Closing waits for {waiting} upload(s) that began in time to arrive and be checked.")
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
