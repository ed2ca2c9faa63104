"""Handing an audit's sentences to reviewers, and taking their annotations.

None can be skipped: the hard ones would be, and the estimate would flatter the silver standard.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from assessment.common import log
from assessment.common.plans import Confirmation, require_confirmation
from assessment.jobs import tasks
from assessment.loading import open_document
from assessment.models import AuditSentence, Review, Round, User
from assessment.refusals import Refused
from assessment.review.actions import locked_review
from assessment.review.answers import HOLD
from assessment.review.jobs.estimate_quality import enqueue_estimate
from assessment.review.marked_spans import checked_mentions
from harmonizer.core.problems import quoted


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
        is_change = row.done_at is not None
        row.user, row.username, row.mentions = by, by.username, mentions
        row.done_at = row.done_at or timezone.now()
        row.save()
        if is_change or _is_worth_estimating(review):
            _estimate_again(review)
    return row


def _is_worth_estimating(review: Review) -> bool:
    """An estimate reads every shard with an audited sentence, so a large audit waits for 5% more."""
    done = review.sentences.exclude(done_at=None).count()
    is_finished = not review.sentences.filter(done_at=None, place__lt=review.audit_size).exists()
    return is_finished or done % max(done // 100 * 5, 1) == 0


def _estimate_again(review: Review) -> None:
    review.audit_revision += 1
    review.save(update_fields=["audit_revision"])
    enqueue_estimate(review.round)
    tasks.dispatch()


@transaction.atomic
def reopen(
    round: Round, sentences: QuerySet[AuditSentence], *, by: User | None, confirmed: Confirmation = None
) -> None:
    review = locked_review(round)
    if not (count := sentences.count()):
        return
    effect = f"The annotations of {count:,} sentence(s) are deleted, and the estimates are made without them."
    require_confirmation("Reopen", [effect], confirmed)
    sentences.update(user=None, username="", done_at=None, mentions=[])
    log.record(by, round, f"Reopened {count:,} sentence(s) of the audit.")
    _estimate_again(review)
