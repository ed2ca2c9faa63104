"""The jobs that read an organiser's corpus or gold."""

from django.conf import settings

import harmonizer
from assessment import store
from assessment.hiding import DocumentKeys
from assessment.jobs.queueing import Commit, enqueue_missing_checks, updating
from assessment.loading import open_annotations, open_corpus
from assessment.models import Corpus, Gold, Round, Submission, Upload
from harmonizer import stored
from harmonizer.corpus import Progress, no_progress
from harmonizer.formats.corpus_reader import corpus_documents
from harmonizer.formats.writing import write_corpus
from harmonizer.problems import quoted, refusal

ACCEPTED = Upload.State.ACCEPTED


def load_corpus(corpus: Corpus, progress: Progress) -> Commit:
    keys = DocumentKeys()
    with store.as_path(corpus.sha256) as path, store.staged() as files:
        documents = corpus_documents(path, format=corpus.format or None, progress=progress)
        record = stored.save_corpus(map(keys.add, documents), files, shard_size=settings.SHARD_SIZE)
    keys_sha256 = keys.save()
    with store.scratch() as folder:
        write_corpus(stored.StoredCorpus(record, store.Files()), folder / "corpus.xml.gz")
        sha256, size = store.keep(folder / "corpus.xml.gz")

    def commit() -> None:
        found = {
            "stored": record,
            "digest": record["digest"],
            "keys_sha256": keys_sha256,
            "download_sha256": sha256,
            "download_size": size,
        }
        updating(corpus, state=ACCEPTED, **found)()
        for round in corpus.rounds.order_by("id"):
            enqueue_missing_checks(round.locked())

    return commit


def read_for(
    round: Round,
    digest: str,
    only_groups: list[str] | None = None,
    *,
    format: str = "",
    progress: Progress = no_progress,
    trim: bool = True,
) -> tuple[harmonizer.Annotations, harmonizer.Receipt]:
    groups = round.semantic_groups
    if only_groups and set(only_groups) != set(groups.names):
        # The round's other groups stay known, so that the receipt does not call their labels unknown.
        labels = {name: name for name in groups.names} | groups.settings["labels"]
        groups = harmonizer.SemanticGroups(only_groups, labels=labels, default=round.default_group or None)
    with store.as_path(digest) as path:
        corpus, words = open_corpus(round.corpus), round.trimmed_words if trim else ()
        return harmonizer.validate(
            path, corpus, groups=groups, stop_words=words, format=format or None, progress=progress
        )


def accept(
    upload: Gold | Submission, annotations: harmonizer.Annotations, receipt: harmonizer.Receipt
) -> Commit:
    with store.staged() as files:
        record = stored.save_annotations(annotations, files)
    return updating(upload, state=ACCEPTED, stored=record, receipt=receipt.as_dict())


def load_gold(gold: Gold, progress: Progress) -> Commit:
    annotations, receipt = read_for(gold.round, gold.sha256, format=gold.format, progress=progress)
    if not len(annotations):
        raise refusal("empty-gold", "The file has no mentions in the round's groups.")

    def commit() -> None:
        # Under the lock, or a training file and a test file loaded at once would not see each other.
        for other in gold.round.locked().gold.filter(state=ACCEPTED).exclude(role=gold.role):
            theirs = set(open_annotations(other.stored, annotations.corpus).documents)
            if shared := [id for id in annotations.documents if id in theirs]:
                message = f"{len(shared):,} of its documents are also in {quoted(other.name)}."
                raise refusal("gold-overlap", message, document=shared[0])
        accept(gold, annotations, receipt)()

    return commit
