"""Checking that every stored file is there and whole, and that each release follows from its manifest."""

import gzip
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from assessment import store
from assessment.jobs.building import harmonization
from assessment.jobs.reading import read_for
from assessment.loading import open_annotations, open_corpus
from assessment.models import Analysis, Corpus, Edition, Gold, Release, Submission
from harmonizer.annotations import in_shard
from harmonizer.corpus import Progress, Shard
from harmonizer.evaluation.examples import amended, mask_of
from harmonizer.formats import inline_writer
from harmonizer.spans import Spans


def _in_record(record: Mapping[str, Any]) -> list[str]:
    return [*record.get("shards", ()), *(record.get(key, "") for key in ("ids", "frequencies", "covered"))]


def _needed() -> Iterator[tuple[object, list[str]]]:
    for corpus in Corpus.objects.iterator():
        yield corpus, [corpus.sha256, corpus.download_sha256, *_in_record(corpus.stored)]
    for uploads in (Gold.objects.all(), Submission.objects.select_related("team")):
        yield from ((upload, [upload.sha256, *_in_record(upload.stored)]) for upload in uploads.iterator())
    for release in Release.objects.iterator():
        own = [
            release.sha256,
            release.model_sha256,
            *(o.get("sha256", "") for o in (release.archive, release.options)),
        ]
        yield (
            release,
            own + [d for record in (release.stored, *release.training_gold) for d in _in_record(record)],
        )
    for edition in Edition.objects.iterator():
        yield edition.release, [file["sha256"] for file in edition.files.values()]
    yield from ((analysis, [analysis.sha256]) for analysis in Analysis.objects.iterator())


def check_files(progress: Progress) -> tuple[int, list[str]]:
    """The number of files that rows name, and what is wrong with them."""
    owners = {
        digest: f"{type(row).__name__} {row}" for row, digests in _needed() for digest in digests if digest
    }
    present, faults = set(store.digests()), []
    for done, (digest, owner) in enumerate(owners.items()):
        progress(done, len(owners))
        if digest not in present:
            faults.append(f"{owner}: the file {digest} is missing.")
            continue
        with store.opened(digest) as file:
            if _digest(file.chunks()) != digest:
                faults.append(f"{owner}: the file {digest} is damaged.")
    return len(owners), faults


def _digest(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def check_release(release: Release, progress: Progress) -> list[str]:
    """The text is compared and not the gzip, whose bytes depend on the machine's zlib."""
    corpus, faults = open_corpus(release.round.corpus), []
    if release.method == Release.Method.EDITED:
        old = open_annotations(release.round.releases.get(version=release.options["version"]).stored, corpus)
        corrections = read_for(release.round, release.options["sha256"])[0]

        def spans_of(shard: Shard) -> Spans:
            return amended(old, corrections, shard.index)
    else:
        job = harmonization(release)
        manifest = job.result([], {}, Counter()).manifest
        inputs = ("method", "settings", "stop_words", "corpus", "runs")
        differing = (key for key in inputs if manifest[key] != release.manifest[key])
        faults += [f"{release}: the manifest's {key} is not what the server holds." for key in differing]

        def spans_of(shard: Shard) -> Spans:
            return job.apply(shard)[0]

    def text() -> Iterator[str]:
        yield inline_writer.HEADER
        for shard in corpus._shards(progress):
            documents = in_shard(shard, spans_of(shard), mask_of(corpus, range(len(corpus))))
            yield from (inline_writer.render(*document) for document in documents)
        yield inline_writer.FOOTER

    with store.opened(release.sha256) as file, gzip.open(file) as unzipped:
        if hashlib.file_digest(unzipped, "sha256").hexdigest() != _digest(map(str.encode, text())):
            faults.append(
                f"{release}: version {release.manifest['version']} built other text than this one does."
            )
    return faults
