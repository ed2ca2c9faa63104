"""The documents that rounds rank on in secret, and what would give their answers away.

Drafts count too, since their turn will come.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from django.db.models import Exists, OuterRef, Q
from numpy.typing import NDArray

from assessment.models import Corpus, Handout, Release, Round, Upload
from assessment.models.loading import open_annotations, open_corpus
from assessment.policy.hiding import ensure_keys, load_keys
from harmonizer.storage import AnnotationsRecord


@dataclass(frozen=True)
class Documents:
    """Those with the `keys` from the `first` on, or those of them that a record's file marks as `covered`."""

    keys: str
    corpus: Corpus
    first: int = 0
    covered: str = ""
    record: AnnotationsRecord | None = field(default=None, compare=False)

    @staticmethod
    def covered_by(record: AnnotationsRecord, corpus: Corpus) -> "Documents":
        return Documents(ensure_keys(corpus), corpus, covered=record["covered"], record=record)

    def load(self) -> NDArray[np.uint64]:
        keys = load_keys(self.keys)
        if self.record:
            return keys[open_annotations(self.record, open_corpus(self.corpus)).covered]
        return keys[self.first :]


@lru_cache(maxsize=1024)
def count_shared(secret: Documents, other: Documents) -> int:
    """Within one corpus, the same text under two ids is two documents."""
    hidden, given = secret.load(), other.load()
    is_shared = np.isin(hidden[:, 0], given[:, 0])
    if secret.corpus.digest != other.corpus.digest:
        is_shared |= np.isin(hidden[:, 1], given[:, 1])
    return int(is_shared.sum())


def gold_documents(standard: Release) -> Documents:
    return Documents.covered_by(standard.stored, standard.round.corpus)


def secrets() -> Iterator[tuple[Round, Documents]]:
    """A hidden part is secret until it is released. Gold is until its round closes or hands it out."""
    is_handed_out = Exists(
        Handout.objects.filter(round=OuterRef("pk"), sha256=OuterRef("gold_standard__sha256"))
    )
    has_gold = Q(gold_standard__isnull=False) & ~Q(state=Round.State.CLOSED) & ~is_handed_out
    has_part = Q(public_documents__isnull=False, revealed_at=None) & ~Q(rank_against=Round.RankAgainst.GOLD)
    rounds = Round.objects.filter(has_gold | has_part, corpus__state=Upload.State.ACCEPTED)
    listed = rounds.annotate(has_gold=has_gold, has_part=has_part).select_related("corpus", "gold_standard")
    for round in listed.order_by("id"):
        if round.has_gold and round.gold_standard:
            yield round, Documents.covered_by(round.gold_standard.stored, round.corpus)
        if round.has_part:
            yield round, Documents(ensure_keys(round.corpus), round.corpus, round.public_documents or 0)


def round_ranking_on(standard: Release) -> Round | None:
    """Another round whose secret gold has some of this gold's documents, so that scores tell of both."""
    documents = gold_documents(standard)
    others = ((round, secret) for round, secret in secrets() if secret.record and round != standard.round)
    return next((round for round, secret in others if count_shared(secret, documents)), None)
