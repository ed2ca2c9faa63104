"""Which test gold ranks a round's runs. Callers hold the round's lock."""

from django.utils import timezone

from assessment.jobs.queueing import enqueue_missing_scores, update
from assessment.models import Gold, Release, Report, Round


def delete_gold_standards(round: Round) -> None:
    Report.objects.filter(release__round=round, release__is_gold=True).delete()
    Release.with_gold.filter(round=round, is_gold=True).delete()
    round.gold_standard = None


def is_ranking(round: Round, gold: Gold) -> bool:
    current = round.gold_standard
    return gold.role == Gold.Role.TEST and current is not None and current.stored == gold.stored


def replaces_ranking_gold(round: Round, gold: Gold) -> bool:
    """Whether teams would see their scores change if this test gold took over."""
    return (
        round.state != Round.State.DRAFT and round.gold_standard is not None and not is_ranking(round, gold)
    )


def settle_gold_standard(round: Round) -> None:
    """In a draft the newest test gold ranks. Later the first stays, until another is sent to take over."""
    tests = round.gold.filter(role=Gold.Role.TEST, state=Gold.State.ACCEPTED).order_by("-takes_over", "-id")
    gold = tests.first() if round.ranks_by_gold else None
    is_draft, current = round.state == Round.State.DRAFT, round.gold_standard
    has_other_ids = is_draft and current is not None and current.equivalents != round.equivalents
    if gold and is_ranking(round, gold) and not has_other_ids:
        return
    if is_draft and current:
        delete_gold_standards(round)
    if gold is None or (round.gold_standard and not gold.takes_over):
        return
    round.gold_standard = Release.with_gold.create(
        round=round,
        is_gold=True,
        version=round.gold_standard.version + 1 if round.gold_standard else 1,
        method="gold",
        note=gold.name,
        options={"is_partial": gold.receipt["documents"] < round.corpus.documents},
        state=Release.State.BUILT,
        stored=gold.stored,
        equivalents=round.equivalents,
        sha256=gold.sha256,
        published_at=timezone.now(),
    )
    update(round, gold_standard=round.gold_standard)
    enqueue_missing_scores(round)
