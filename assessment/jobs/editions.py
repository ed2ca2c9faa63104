"""Writing a release's downloads: whole, and for each public part of its corpus."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, cast

import harmonizer
from assessment.jobs.queueing import Commit, edition_sizes, update
from assessment.models import Edition, Release, Submission
from assessment.models.loading import open_annotations, open_corpus
from assessment.models.records import EditionFile
from assessment.storage import store
from assessment.storage.formats import ALWAYS_WRITTEN, DOWNLOAD_FORMATS
from harmonizer.pipeline import disputed, most_disputed
from harmonizer.plugins import FORMATS, TextFormat
from harmonizer.tables import Progress, Shard, Spans, in_shard, mask_of, within, without_text

Voters = Mapping[str, Sequence[str]]
Editions = dict[int, dict[str, Any]]


def voters_of(release: Release) -> Voters:
    """For each group, the teams that had a vote in it."""
    runs, teams = release.voting_runs, defaultdict[str, set[str]](set)
    uploads = Submission.objects.only("stored", "groups").in_bulk([run["submission"] for run in runs])
    for run in runs:
        for group in uploads[run["submission"]].entered_groups:
            teams[group].add(run["team"])
    return {group: sorted(names) for group, names in teams.items()}


def _text_format(key: str) -> TextFormat:
    return cast(TextFormat, FORMATS.create(ALWAYS_WRITTEN[key].plugin))


def shard_part(shard: Shard, spans: Spans, documents: int, voters: Voters) -> dict[str, Any]:
    """A shard's share of the edition of the corpus's first `documents`."""
    spans, covered = spans.where(spans.document < documents), mask_of(shard.corpus, range(documents))
    documents_in_shard, written = list(in_shard(shard, spans, covered)), {}
    with store.staged() as files:
        for key, format in ALWAYS_WRITTEN.items():
            shown = documents_in_shard if format.has_text else without_text(documents_in_shard)
            written[key] = files.put(_text_format(key).piece(shown))
    return {"pieces": written, "disputed": disputed(shard, spans, voters)}


def missing_editions(release: Release, silver: harmonizer.Annotations, built: Sequence[Any] = ()) -> Editions:
    """`built` holds each whole shard's part, if the build has written them."""
    corpus, voters, editions = silver.corpus, voters_of(release), {}
    written = set(
        release.editions.filter(files__has_keys=list(ALWAYS_WRITTEN)).values_list("documents", flat=True)
    )
    for size in edition_sizes(release.round.corpus) - written:
        parts = [
            built[shard.index]
            if built and shard.numbers.stop <= size
            else shard_part(shard, silver.tables[shard.index], size, voters)
            for shard in corpus.shards()
            if shard.first < size
        ]
        files = {key: _joined([part["pieces"][key] for part in parts], key) for key in ALWAYS_WRITTEN}
        found = most_disputed(part["disputed"] for part in parts)
        editions[size] = {"files": files, "voters": voters, "disputed": found}
    return editions


def _joined(digests: Sequence[str], key: str) -> dict[str, Any]:
    with store.scratch() as folder:
        with (folder / key).open("wb") as file:
            file.writelines(_text_format(key).framed(map(store.Files().get, digests)))
        return store.keep(folder / key)._asdict()


def save_editions(release: Release, editions: Editions) -> None:
    for size, fields in editions.items():
        edition = Edition.objects.select_for_update().get_or_create(release=release, documents=size)[0]
        # A file that may have been handed out stays as it is.
        update(edition, **fields | {"files": fields["files"] | edition.files})


def write_editions(release: Release) -> Commit:
    editions = missing_editions(release, open_annotations(release.stored, open_corpus(release.round.corpus)))
    return lambda: save_editions(release, editions)


def write_format(release: Release, documents: int, format: str, progress: Progress) -> Commit:
    silver = open_annotations(release.stored, open_corpus(release.round.corpus))
    chosen, part = DOWNLOAD_FORMATS[format], within(silver, range(documents))
    with store.scratch() as folder:
        path = folder / f"release{chosen.suffix}"
        losses = harmonizer.write(part, path, format=chosen.plugin, text=chosen.has_text, progress=progress)
        sha256, size = store.keep(path)
    file: EditionFile = {"sha256": sha256, "size": size, "losses": losses, "suffix": chosen.suffix}

    def commit() -> None:
        edition = release.editions.select_for_update().get(documents=documents)
        edition.files.setdefault(format, file)
        edition.save(update_fields=["files"])

    return commit
