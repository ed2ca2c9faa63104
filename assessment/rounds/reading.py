"""The job that loads a corpus, and how a round reads its other files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings

import harmonizer
from assessment.jobs.queueing import Commit, enqueue_missing_checks, update
from assessment.models import Corpus, Round, Upload
from assessment.models.loading import open_corpus
from assessment.models.read_as import NO_LABEL, ReadAs
from assessment.storage import store
from assessment.visibility.hiding import document_keys
from harmonizer.core.corpus import Progress, no_progress
from harmonizer.io.corpus_reader import corpus_documents
from harmonizer.io.stored import StoredCorpus, save_corpus
from harmonizer.io.writing import write_corpus
from harmonizer.pipeline.steps import run_locally
from harmonizer.pipeline.validate import Validated, Validation

ACCEPTED = Upload.State.ACCEPTED


def load_corpus(corpus: Corpus, progress: Progress) -> Commit:
    with store.as_path(corpus.sha256) as path, store.staged() as files, document_keys() as keys:
        documents = corpus_documents(
            path, format=corpus.format or None, language=corpus.language, progress=progress
        )
        record = save_corpus(map(keys.add, documents), files, shard_size=settings.SHARD_SIZE)
        keys_sha256 = keys.save()
    with store.scratch() as folder:
        write_corpus(StoredCorpus(record, store.Files()), folder / "corpus.xml.gz")
        sha256, size = store.keep(folder / "corpus.xml.gz")

    def commit() -> None:
        found = {
            "stored": record,
            "digest": record["digest"],
            "keys_sha256": keys_sha256,
            "download_sha256": sha256,
            "download_size": size,
        }
        update(corpus, state=ACCEPTED, **found)
        for round in corpus.rounds.order_by("id"):
            hide_half(round := round.locked())
            enqueue_missing_checks(round)

    return commit


def hide_half(round: Round) -> None:
    """For a draft that asked for it. It keeps to a part that another round hides already."""
    if round.hides_half and (size := round.corpus.documents):
        public = Round.objects.public_parts().get(round.corpus.digest, (size + 1) // 2)
        round.public_documents = round.public_documents or (public if 0 < public < size else None)
        round.hides_half = False
        round.save(update_fields=["public_documents", "hides_half"])


def reading_rules(round: Round, *, only_groups: Sequence[str] = (), format: str = "") -> dict[str, Any]:
    """The options with which the library reads a file for this round."""
    groups, read_as = round.semantic_groups, ReadAs.parse(format)
    # A draft's groups may have changed since the uploader chose among them.
    own = {label: group for label, group in read_as.labels.items() if group in groups.names}
    if own or (only_groups and set(only_groups) != set(groups.names)):
        default = own.pop(NO_LABEL, round.default_group)
        # The round's other groups stay known, so that the receipt does not call their labels unknown.
        labels = {name: name for name in groups.names} | own | groups.settings["labels"]
        groups = harmonizer.SemanticGroups(
            only_groups or groups.names, labels=labels, default=default or None, as_spelt=round.keeps_spelling
        )
    return {
        "groups": groups,
        "stop_words": round.trimmed_words,
        "format": read_as.format or None,
        "outer_extents": not round.keep_parts,
    }


@contextmanager
def validation_of(
    round: Round, digest: str, rules: dict[str, Any], progress: Progress
) -> Iterator[Validation]:
    """What it stores is kept if the block ends well."""
    with store.as_path(digest) as path, store.staged() as files:
        yield Validation(path, open_corpus(round.corpus), files, **rules, progress=progress)


def read_and_store(
    round: Round, digest: str, rules: dict[str, Any], progress: Progress = no_progress
) -> Validated:
    with validation_of(round, digest, rules, progress) as validation:
        return run_locally(validation)
