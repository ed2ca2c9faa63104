"""What would change for the teams if other gold ranked their runs."""

from collections.abc import Iterator

from django.conf import settings

from assessment.gold.effects import of_left_out
from assessment.loading import open_annotations, open_corpus
from assessment.models import Gold, Release, Round, Standing
from assessment.visibility import access
from harmonizer.metrics.shared.scores import ALL_GROUPS

_LISTED_RUNS = 20


def effects(round: Round, gold: Gold, standard: Release) -> Iterator[str]:
    old = round.gold_standard
    yield f"Runs are ranked against “{gold}” from now on. It has {_size(standard)}."
    if old:
        yield f"“{old.note}” has {_size(old)}. It is retired, and its leaderboard is kept."
        if lost := sorted(old.stored["counts"].keys() - standard.stored["counts"].keys()):
            yield f"The new gold has no mentions of {', '.join(lost)}, which the old one has."
    yield from of_left_out(gold)
    yield from _moves(round, old, standard)
    if old and old.sha256 != standard.sha256 and access.is_handed_out(old):
        yield "The old gold is handed out. The new one is handed out in its place."
    for later in later_rounds(round):
        yield f"“{later}” ranks against the old gold too. It gets the new one, for you to confirm there."
    yield f"The teams are told in an announcement{', and by mail' if settings.SENDS_MAIL else ''}."


def later_rounds(round: Round) -> Iterator[Round]:
    """Those that took its ranking gold over from it, and are still open."""
    sha256 = round.gold_standard.sha256 if round.gold_standard else ""
    later: Round | None = round
    while later := Round.objects.filter(previous=later, gold_standard__sha256=sha256).first():
        if later.state == Round.State.OPEN:
            yield later


def _size(standard: Release) -> str:
    covered = open_annotations(standard.stored, open_corpus(standard.round.corpus)).covered
    return f"{sum(standard.stored['counts'].values()):,} mention(s) in {covered.sum():,} document(s)"


def _places(round: Round, standard: Release | None) -> dict[str, tuple[int, float]]:
    """Each run's rank and F, best first."""
    board = Standing.objects.ranked().filter(round=round, release=standard, group=ALL_GROUPS)
    ranks, places = dict[float, int](), dict[str, tuple[int, float]]()
    for team, run, f1 in board.order_by("-f1", "submission").values_list(
        "submission__team__name", "submission__name", "f1"
    ):
        places[f"{team}/{run}"] = ranks.setdefault(f1, len(places) + 1), f1
    return places


def _moves(round: Round, old: Release | None, new: Release) -> Iterator[str]:
    before, after = _places(round, old), _places(round, new)
    changed = [run for run in after if run in before and before[run] != after[run]]
    moved = [run for run in changed if before[run][0] != after[run][0]]
    yield f"Of {len(after):,} run(s), {len(changed):,} get another score and {len(moved):,} another rank."
    for run in list(dict.fromkeys([*moved, *changed]))[:_LISTED_RUNS]:
        (old_rank, old_f1), (rank, f1) = before[run], after[run]
        yield f"{run}: from rank {old_rank} to {rank}, and from F {100 * old_f1:.2f} to {100 * f1:.2f}."
