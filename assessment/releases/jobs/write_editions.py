"""The job that writes a release's downloads: whole, and without the documents that a round hides."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, cast
from zipfile import ZipFile, ZipInfo

import numpy as np
from django.db import transaction

import harmonizer
from assessment.jobs.queueing import enqueue, update
from assessment.loading import open_annotations, open_corpus, open_runs
from assessment.models import Corpus, Edition, Job, Overlap, Release, Round, Submission, Worker
from assessment.models.jobs import Commit, JobKind
from assessment.models.records import EditionFile
from assessment.storage import store
from assessment.storage.formats import ALWAYS_WRITTEN, DOWNLOAD_FORMATS
from harmonizer.core.annotations import in_shard
from harmonizer.core.arrays import Mask
from harmonizer.core.corpus import Progress, Shard
from harmonizer.core.excerpts import within
from harmonizer.core.spans import Spans
from harmonizer.formats.base.format import FORMATS, TextFormat, without_text
from harmonizer.pipeline.examples import disputed, most_disputed

Voters = Mapping[str, Sequence[str]]
Editions = dict[int, dict[str, Any]]
_STORED, _DISPUTED = "downloads", "disputed"


def voters_of(release: Release) -> Voters:
    """For each group, the teams that had a vote in it."""
    runs, teams = release.voting_runs, defaultdict[str, set[str]](set)
    uploads = Submission.objects.only("stored", "groups").in_bulk([run["submission"] for run in runs])
    for run in runs:
        set_aside = screening["groups"] if (screening := run.get("screening")) else []
        for group in uploads[run["submission"]].entered_groups:
            if group not in set_aside:
                teams[group].add(run["team"])
    return {group: sorted(names) for group, names in teams.items()}


class Pieces:
    """Each shard's share of a release's downloads and of its disputed spans, as bytes by name."""

    def __init__(self, release: Release, corpus: harmonizer.Corpus, *, records_trimming: bool = True) -> None:
        self._release, self._corpus = release, corpus
        self.formats: dict[str, TextFormat] = {}
        for key, written in ALWAYS_WRITTEN.items():
            format = cast(TextFormat, FORMATS.create(written.plugin))
            if release.has_notes:
                format = cast(TextFormat, format.with_notes())
            if records_trimming:
                format = format.with_trimming(release.round.trimmed_words)
            self.formats[key] = format

    @cached_property
    def voters(self) -> Voters:
        return voters_of(self._release)

    @cached_property
    def _runs(self) -> list[harmonizer.Run]:
        return open_runs(self._release.voting_runs, self._corpus)

    def of(self, shard: Shard, spans: Spans, covered: Mask) -> dict[str, bytes]:
        """For an edition with the documents of the corpus that are `covered`."""
        spans, written = spans.where(covered[spans.document]), {}
        for key, format in self.formats.items():
            has_text = ALWAYS_WRITTEN[key].has_text
            if covered[shard.numbers].all():
                written[key] = format.shard_piece(shard, spans, text=has_text)
            else:
                rows = in_shard(shard, spans, covered)
                written[key] = format.piece(rows if has_text else without_text(rows))
        return written | {_DISPUTED: json.dumps(disputed(shard, spans, self.voters, self._runs)).encode()}

    def stored(self, shard: Shard, spans: Spans) -> dict[str, str]:
        """The keys for a shard's result. Its file is kept only until the release is put together.

        It has every document of the shard, and so is of use only if the release covers them all.
        """
        with store.scratch() as folder:
            with ZipFile(folder / "pieces", "w") as archive:
                # So that no other file in the store has the same digest, and removing this one is safe.
                archive.comment = secrets.token_bytes(16)
                for name, content in self.of(shard, spans, np.ones(len(self._corpus), bool)).items():
                    archive.writestr(ZipInfo(name), content)
            return {_STORED: store.keep(folder / "pieces").sha256}


def _loaded_pieces(result: Mapping[str, Any]) -> dict[str, bytes] | None:
    """None if they are gone, as they may be after a prune or a restore."""
    if _STORED not in result or (file := store.opened_if_there(result[_STORED])) is None:
        return None
    with file, ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def discard_pieces(results: Sequence[Mapping[str, Any]]) -> None:
    def discard() -> None:
        for result in results:
            if _STORED in result:
                store.remove(result[_STORED])

    transaction.on_commit(discard, robust=True)


def missing_editions(release: Release, silver: harmonizer.Annotations, built: Sequence[Any] = ()) -> Editions:
    """`built` holds each whole shard's result, if the build has written them."""
    # A release that was stored without a record of its trimming is handed out without one.
    pieces = Pieces(release, silver.corpus, records_trimming=silver.scored_groups is not None)

    def shares(size: int) -> Iterator[dict[str, bytes]]:
        covered = within(silver, range(size)).covered
        for shard in silver.corpus.shards():
            if covered[shard.numbers].any():
                is_built = built and covered[shard.numbers].all()
                loaded = _loaded_pieces(built[shard.index]) if is_built else None
                yield loaded or pieces.of(shard, silver.tables[shard.index], covered)

    written = set(
        release.editions.filter(files__has_keys=list(ALWAYS_WRITTEN)).values_list("documents", flat=True)
    )
    return {size: _edition(pieces, shares(size)) for size in edition_sizes(release.round.corpus) - written}


def _edition(pieces: Pieces, shares: Iterable[dict[str, bytes]]) -> dict[str, Any]:
    with store.scratch() as folder:

        def append(contents: Mapping[str, bytes]) -> None:
            for key in pieces.formats:
                with (folder / key).open("ab") as file:
                    file.write(contents[key])

        def disputed_while_writing() -> Iterator[list[dict[str, Any]]]:
            for share in shares:
                append(share)
                yield json.loads(share[_DISPUTED])

        frames = {key: list(format.framed([])) for key, format in pieces.formats.items()}
        append({key: header for key, (header, _) in frames.items()})
        found = most_disputed(disputed_while_writing())
        append({key: footer for key, (_, footer) in frames.items()})
        files = {key: store.keep(folder / key)._asdict() for key in pieces.formats}
    return {"files": files, "voters": pieces.voters, "disputed": found}


def save_editions(release: Release, editions: Editions) -> None:
    for size, fields in editions.items():
        edition = Edition.objects.select_for_update().get_or_create(release=release, documents=size)[0]
        # A file that may have been handed out stays as it is.
        update(edition, **fields | {"files": fields["files"] | edition.files})


@JobKind("editions", "Write a release's downloads", Release, queue=Worker.MEDIUM)
def write_editions(job: Job, release: Release) -> Commit:
    """Those that are always written or else, with options, one that a user has asked for."""
    if job.options:
        return _write_format(release, job.options["documents"], job.options["format"], job.note_progress)
    editions = missing_editions(release, open_annotations(release.stored, open_corpus(release.round.corpus)))
    return lambda: save_editions(release, editions)


def _write_format(release: Release, documents: int, format: str, progress: Progress) -> Commit:
    silver = open_annotations(release.stored, open_corpus(release.round.corpus))
    chosen, public = DOWNLOAD_FORMATS[format], within(silver, range(documents))
    with store.scratch() as folder:
        path = folder / f"release{chosen.suffix}"
        losses = harmonizer.write(public, path, format=chosen.plugin, text=chosen.has_text, progress=progress)
        sha256, size = store.keep(path)
    file: EditionFile = {"sha256": sha256, "size": size, "losses": losses, "suffix": chosen.suffix}

    def commit() -> None:
        edition = release.editions.select_for_update().get(documents=documents)
        edition.files.setdefault(format, file)
        edition.save(update_fields=["files"])

    return commit


def edition_sizes(corpus: Corpus) -> set[int]:
    """The whole, and each number of public documents that a round on these documents has or will have."""
    smaller = {"corpus__digest": corpus.digest, "public_documents__lt": corpus.documents}
    sizes = (model.objects.filter(**smaller).values_list("public_documents") for model in (Round, Overlap))
    return {corpus.documents, *(size for (size,) in chain(*sizes) if size is not None)}


def enqueue_missing_editions(corpus: Corpus) -> None:
    sizes = edition_sizes(corpus)
    for release in Release.objects.filter(round__corpus__digest=corpus.digest, state=Release.State.BUILT):
        if not sizes <= set(release.editions.values_list("documents", flat=True)):
            enqueue("editions", release)
