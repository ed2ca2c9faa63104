"""Stored rows as the harmonizer's objects. They load a shard at a time, when it is needed."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache

import harmonizer
from assessment.models import Corpus, Release, Submission
from assessment.models.records import BuildRun
from assessment.storage import store
from harmonizer.core.corpus import Shard
from harmonizer.core.records import AnnotationsRecord
from harmonizer.core.runs import Screened
from harmonizer.methods.shared.model import Model, restore_model
from harmonizer.store.parquet import StoredCorpus, load_annotations


def open_corpus(corpus: Corpus) -> harmonizer.Corpus:
    return StoredCorpus(corpus.stored, store.Files())


def open_shard(corpus: Corpus, number: int) -> tuple[harmonizer.Corpus, Shard, harmonizer.Document]:
    """The corpus, the shard that has the document with this number, and that document."""
    opened = open_corpus(corpus)
    shard = Shard(opened, number // opened.shard_size)
    return opened, shard, shard.documents[number - shard.first]


def open_document(corpus: Corpus, number: int) -> harmonizer.Document:
    return open_shard(corpus, number)[2]


@lru_cache(maxsize=2)
def open_equivalents(digest: str) -> harmonizer.Equivalents | None:
    if not digest:
        return None
    with store.as_path(digest) as path:
        return harmonizer.read_equivalents(path)


def with_equivalents(layer: harmonizer.Annotations, equivalents: str) -> harmonizer.Annotations:
    """`equivalents` is the digest of a file of ids that count as one, or else empty."""
    return found.applied_to(layer) if (found := open_equivalents(equivalents)) else layer


def open_annotations(
    record: AnnotationsRecord, corpus: harmonizer.Corpus, equivalents: str = ""
) -> harmonizer.Annotations:
    return with_equivalents(load_annotations(record, corpus, store.Files()), equivalents)


def open_runs(
    listed: Sequence[BuildRun], corpus: harmonizer.Corpus, equivalents: str = ""
) -> list[harmonizer.Run]:
    """From the list that a release or an analysis keeps."""
    uploads = Submission.objects.only("stored").in_bulk([run["submission"] for run in listed])
    return [
        harmonizer.Run(
            run["team"],
            run["name"],
            open_annotations(uploads[run["submission"]].stored, corpus, equivalents),
            trained_on_silver=run.get("trained_on_silver", False),
            exclusion=run.get("exclusion", ""),
            admitted=run.get("admitted", False),
            screened=_screened(run),
        )
        for run in listed
    ]


def _screened(run: BuildRun) -> Screened | None:
    if "screening" not in run:
        return Screened()
    if not (outcome := run["screening"]):
        return None
    return Screened(outcome["reason"], tuple(outcome["groups"]), outcome.get("unseen_gap", 0))


def open_model(release: Release, runs: Sequence[harmonizer.Run]) -> Model:
    """The release's method, with what it has learnt. Raises `InputError` if its plug-in is gone."""
    with store.as_path(release.model_sha256) if release.model_sha256 else nullcontext() as path:
        return restore_model(release.method, release.options, runs, model_file=path)


def has_learnt_from(release: Release, gold: harmonizer.Annotations) -> bool:
    learnt = (open_annotations(record, gold.corpus) for record in release.training_gold)
    return any((layer.covered & gold.covered).any() for layer in learnt)
