"""The jobs that read an uploaded file: a corpus, gold or a submission."""

from pathlib import Path

from django.conf import settings

import harmonizer
from assessment import store
from assessment.jobs.queueing import Commit, enqueue_scoring, updating
from assessment.models import Corpus, Gold, Release, Submission, Upload
from harmonizer import stored
from harmonizer.formats.corpus_reader import corpus_documents
from harmonizer.formats.writing import write_corpus
from harmonizer.problems import quoted, refusal

ACCEPTED = Upload.State.ACCEPTED


def open_corpus(corpus: Corpus) -> harmonizer.Corpus:
    return stored.StoredCorpus(corpus.stored, store.Files())


def open_annotations(record: stored.Record, corpus: harmonizer.Corpus) -> harmonizer.Annotations:
    return stored.load_annotations(record, corpus, store.Files())


def file_to_read(digest: str) -> Path:
    """A file that the store has lost is our fault, so it must fail here and not in a reader."""
    path = store.path_of(digest)
    path.open("rb").close()
    return path


def load_corpus(corpus: Corpus) -> Commit:
    with store.staged() as files:
        documents = corpus_documents(file_to_read(corpus.sha256))
        record = stored.save_corpus(documents, files, shard_size=settings.SHARD_SIZE)
    with store.scratch() as folder:
        write_corpus(stored.StoredCorpus(record, store.Files()), folder / "corpus.xml.gz")
        download = store.keep(folder / "corpus.xml.gz")
    return updating(
        corpus, state=ACCEPTED, stored=record, download_sha256=download.sha256, download_size=download.size
    )


def _read(upload: Gold | Submission) -> tuple[harmonizer.Annotations, harmonizer.Receipt]:
    round = upload.round
    path, corpus = file_to_read(upload.sha256), open_corpus(round.corpus)
    return harmonizer.validate(path, corpus, groups=round.semantic_groups, stop_words=round.trimmed_words)


def _store(
    upload: Gold | Submission, annotations: harmonizer.Annotations, receipt: harmonizer.Receipt
) -> Commit:
    with store.staged() as files:
        record = stored.save_annotations(annotations, files)
    return updating(upload, state=ACCEPTED, stored=record, receipt=receipt.as_dict())


def validate_submission(submission: Submission) -> Commit:
    accept = _store(submission, *_read(submission))

    def commit() -> None:
        round = submission.round.locked()
        accept()
        # The round has releases already only if this upload is being retried after a fault of ours.
        for release in filter(None, [round.reference, *round.releases.filter(state=Release.State.BUILT)]):
            enqueue_scoring(submission, release)

    return commit


def load_gold(gold: Gold) -> Commit:
    annotations, receipt = _read(gold)
    if not len(annotations):
        raise refusal("empty-gold", "The file has no mentions in the round's groups.")

    def commit() -> None:
        # Under the lock, or a training file and a test file loaded at once would not see each other.
        for other in gold.round.locked().gold.filter(state=ACCEPTED).exclude(role=gold.role):
            theirs = set(open_annotations(other.stored, annotations.corpus).documents)
            if shared := [id for id in annotations.documents if id in theirs]:
                message = f"{len(shared):,} of its documents are also in {quoted(other.name)}."
                raise refusal("gold-overlap", message, document=shared[0])
        _store(gold, annotations, receipt)()

    return commit
