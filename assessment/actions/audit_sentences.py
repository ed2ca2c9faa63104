"""Handing an audit's sentences to reviewers, and taking their annotations.

None can be skipped: the hard ones would be, and the estimate would flatter the silver standard.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from assessment import tasks
from assessment.actions.answers import HOLD
from assessment.actions.mentions import checked_mentions
from assessment.actions.reviews import locked_review
from assessment.jobs.audits import enqueue_estimate
from assessment.models import AuditSentence, Round, User
from assessment.models.loading import open_document
from assessment.refusals import Refused
from harmonizer.problems import quoted


@transaction.atomic
def next_sentence(round: Round, user: User) -> AuditSentence | None:
    """The one that the user holds already, or else the first that nobody does."""
    review, now = locked_review(round), timezone.now()
    open_ones = review.sentences.filter(done_at=None, place__lt=review.audit_size)
    found = (
        open_ones.filter(user=user).first() or open_ones.filter(Q(user=None) | Q(held_until__lt=now)).first()
    )
    if found:
        found.user, found.held_until = user, now + HOLD
        found.save(update_fields=["user", "held_until"])
    return found


def annotate(row: AuditSentence, given: Sequence[Mapping[str, Any]], *, by: User) -> AuditSentence:
    """`given` are all of its mentions. Whoever finished it can send them again, with changes."""
    round, sentence = row.review.round, row.sentence
    mentions = checked_mentions(round, open_document(round.corpus, sentence["number"]), given)
    for mention in mentions:
        if not sentence["start"] <= mention["parts"][0][0] < sentence["end"]:
            raise Refused(f"{quoted(mention['text'])} does not start in the sentence.", "bad-span")
    with transaction.atomic():
        review = locked_review(round)
        row.refresh_from_db()
        if row.done_at and row.user != by:
            raise Refused("Another reviewer has finished this sentence meanwhile.", "sentence-taken")
        row.user, row.username, row.mentions = by, by.username, mentions
        row.done_at = row.done_at or timezone.now()
        row.save()
        review.audit_revision += 1
        review.save(update_fields=["audit_revision"])
        enqueue_estimate(review.round)
        tasks.dispatch()
    return row
