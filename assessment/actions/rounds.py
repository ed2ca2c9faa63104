"""Opening and closing rounds."""

import re
from itertools import count

from django.db import transaction
from django.utils import timezone

from assessment.actions import Refused
from assessment.models import Round, Upload

_CARRIED_OVER = ("description", "public", "corpus", "groups", "labels", "default_group", "trim", "stop_words")


@transaction.atomic
def open_round(round: Round) -> Round:
    """A closed round can open again for as long as none of its silver standards is published."""
    round = round.locked()
    if round.state == Round.State.OPEN:
        raise Refused("The round is open already.")
    if round.releases.filter(published_at__isnull=False).exists():
        raise Refused("The round has a published silver standard. Open the next round instead.")
    if round.corpus.state != Upload.State.ACCEPTED:
        raise Refused("The round's corpus is not loaded yet.")
    round.state, round.opened_at, round.closed_at = Round.State.OPEN, round.opened_at or timezone.now(), None
    round.save()
    return round


@transaction.atomic
def close_round(round: Round) -> Round:
    """Uploads that were received by now are still checked, and count."""
    round = round.locked()
    if round.state != Round.State.OPEN:
        raise Refused("The round is not open.")
    round.state, round.closed_at = Round.State.CLOSED, timezone.now()
    round.save()
    return round


@transaction.atomic
def open_next_round(round: Round) -> Round:
    """The same corpus, settings and gold, with the silver standard published last as the reference."""
    round = round.locked()
    if Round.objects.filter(previous=round).exists():
        raise Refused("The next round exists already.")
    reference = round.releases.filter(published_at__isnull=False).order_by("-published_at").first()
    if reference is None:
        raise Refused("Publish a silver standard first: it becomes the next round's reference.")
    slugs = (_numbered(round.slug, "-", step) for step in count(1))
    following = Round.objects.create(
        title=_numbered(round.title, ", round ", 1),
        slug=next(slug for slug in slugs if not Round.objects.filter(slug=slug).exists()),
        previous=round,
        reference=reference,
        **{name: getattr(round, name) for name in _CARRIED_OVER},
    )
    for gold in round.gold.filter(state=Upload.State.ACCEPTED):
        gold.pk, gold.round = None, following
        gold.save(force_insert=True)
    return open_round(following)


def _numbered(name: str, separator: str, step: int) -> str:
    """`genes-1` is followed by `genes-2`, and so is `genes`. A year, as in `ner-2027`, is no round number."""
    found = re.fullmatch(r"(.*[- ])(\d{1,2})", name)
    stem, number = (found[1], int(found[2])) if found else (name + separator, 1)
    return f"{stem[: 76 if separator == '-' else 196]}{number + step}"
