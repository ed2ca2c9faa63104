"""The jobs that read an organiser's corpus or gold."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings

import harmonizer
from assessment.jobs.gold_standards import settle_gold_standard
from assessment.jobs.queueing import Commit, enqueue_missing_checks, update, updating
from assessment.models import Corpus, Gold, Round, Upload
from assessment.models.loading import open_annotations, open_corpus
from assessment.models.read_as import NO_LABEL, ReadAs
from assessment.policy.hiding import document_keys
from assessment.storage import store
from harmonizer.files import corpus_documents, parse_labels, write_corpus
from harmonizer.pipeline import Validated, Validation, run_locally
from harmonizer.problems import quoted, refusal
from harmonizer.storage import StoredCorpus, save_corpus
from harmonizer.tables import Progress, no_progress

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
            enqueue_missing_checks(round.locked())

    return commit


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


def _take_groups_from(gold: Gold) -> dict[str, Any]:
    """Gives the round in hand the gold's labels as its groups, and returns the changed settings."""
    round = gold.round
    with store.as_path(gold.sha256) as path:
        labels, default = parse_labels(round.labels.splitlines()), round.default_group or None
        groups = harmonizer.groups_in(
            path,
            open_corpus(round.corpus),
            as_spelt=True,
            labels=labels,
            default=default,
            format=ReadAs.parse(gold.format).format or None,
        )
    round.groups, round.groups_from_gold = ", ".join(groups.names), True
    known = {label.casefold() for label in labels}
    added = [
        f"{label}={group}"
        for label, group in groups.settings["labels"].items()
        if label.casefold() not in known
    ]
    round.labels = "\n".join([*round.labels.splitlines(), *added])
    return {name: getattr(round, name) for name in ("groups", "groups_from_gold", "labels")}


def load_gold(gold: Gold, progress: Progress) -> Commit:
    taken = {} if gold.round.groups.strip() else _take_groups_from(gold)
    record, receipt = read_and_store(
        gold.round, gold.sha256, reading_rules(gold.round, format=gold.format), progress
    )
    if not receipt["kept"]:
        # With its receipt, so that the organiser can be asked about the labels.
        problem = harmonizer.Problem("empty-gold", "The file has no mentions in the round's groups.")
        return updating(gold, state=Upload.State.REJECTED, problems=[problem.as_dict()], receipt=receipt)
    annotations = open_annotations(record, open_corpus(gold.round.corpus))

    def commit() -> None:
        # Under the lock, or a training file and a test file loaded at once would not see each other.
        round = gold.round.locked()
        for other in round.gold.filter(state=ACCEPTED).exclude(role=gold.role):
            shared = annotations.covered & open_annotations(other.stored, annotations.corpus).covered
            if shared.any():
                message = f"{shared.sum():,} of its documents are also in {quoted(other.name)}."
                raise refusal(
                    "gold-overlap", message, document=annotations.corpus.id_of(int(shared.argmax()))
                )
        update(gold, state=ACCEPTED, stored=record, receipt=receipt)
        if taken:
            update(round, **taken)
            enqueue_missing_checks(round := round.locked())
        settle_gold_standard(round)

    return commit
