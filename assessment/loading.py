"""Stored rows as the harmonizer's objects. They load a shard at a time, when it is needed."""

from collections.abc import Sequence
from typing import Any

import harmonizer
from assessment import store
from assessment.models import Corpus, Release, Submission
from harmonizer import stored


def open_corpus(corpus: Corpus) -> harmonizer.Corpus:
    return stored.StoredCorpus(corpus.stored, store.Files())


def open_annotations(record: stored.Record, corpus: harmonizer.Corpus) -> harmonizer.Annotations:
    return stored.load_annotations(record, corpus, store.Files())


def open_runs(listed: Sequence[dict[str, Any]], corpus: harmonizer.Corpus) -> list[harmonizer.Run]:
    """From the list that a release or an analysis keeps."""
    uploads = Submission.objects.only("stored").in_bulk([run["submission"] for run in listed])
    return [
        harmonizer.Run(
            run["team"],
            run["name"],
            open_annotations(uploads[run["submission"]].stored, corpus),
            trained_on_silver=run.get("trained_on_silver", False),
            exclusion=run.get("exclusion", ""),
        )
        for run in listed
    ]


def has_learnt_from(release: Release, gold: harmonizer.Annotations) -> bool:
    learnt = (open_annotations(record, gold.corpus) for record in release.training_gold)
    return any((layer._covered & gold._covered).any() for layer in learnt)
