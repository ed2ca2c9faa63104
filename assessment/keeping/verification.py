"""Checking that every stored file is there and whole, and that each release follows from its manifest."""

import gzip
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from assessment import store
from assessment.jobs.building import harmonization
from assessment.jobs.correcting import CorrectedRelease
from assessment.loading import open_corpus
from assessment.models import Analysis, Corpus, Edition, Gold, Release, Submission
from harmonizer.annotations import in_shard
from harmonizer.corpus import Progress, Shard
from harmonizer.evaluation.examples import mask_of
from harmonizer.formats import inline_writer
from harmonizer.spans import Spans


def _in_record(record: Mapping[str, Any]) -> list[str]:
    return [*record.get("shards", ()), *(record.get(key, "") for key in ("ids", "frequencies", "covered"))]


def _needed() -> Iterator[tuple[object, list[str]]]:
    for corpus in Corpus.objects.iterator():
        yield corpus, [corpus.sha256, corpus.download_sha256, corpus.keys_sha256, *_in_record(corpus.stored)]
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
    for analysis in Analysis.objects.iterator():
        layers = (
            layer for listed in analysis.inputs.values() if isinstance(listed, list) for layer in listed
        )
        gold = [digest for layer in layers for digest in _in_record(layer.get("stored", {}))]
        yield analysis, [analysis.sha256, analysis.inputs.get("phrases", {}).get("sha256", ""), *gold]


def owners() -> dict[str, str]:
    """For each file that a row names, such a row."""
    return {
        digest: f"{type(row).__name__} {row}" for row, digests in _needed() for digest in digests if digest
    }


def whole_files(
    owners: Mapping[str, str], stored: Iterable[str], progress: Progress
) -> tuple[list[str], list[str]]:
    """The `stored` files that have their digest, and what is wrong with the rest of those with owners."""
    present, whole = sorted(stored), []
    for done, digest in enumerate(present):
        progress(done, len(present))
        with store.opened(digest) as file:
            whole += [digest] * (_digest(file.chunks()) == digest)
    faults = dict.fromkeys(owners.keys() - whole, "missing") | dict.fromkeys(
        set(present) - set(whole), "damaged"
    )
    return whole, [
        f"{owner}: the file {digest} is {faults[digest]}."
        for digest, owner in owners.items()
        if digest in faults
    ]


def check_files(progress: Progress) -> tuple[int, list[str]]:
    """The number of files that rows name, and what is wrong with them."""
    needed = owners()
    return len(needed), whole_files(needed, needed.keys() & store.digests(), progress)[1]


def _digest(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def check_release(release: Release, progress: Progress) -> list[str]:
    """The text is compared and not the gzip, whose bytes depend on the machine's zlib."""
    corpus, faults = open_corpus(release.round.corpus), []
    if release.method == Release.Method.EDITED:
        corrected = CorrectedRelease(release)

        def spans_of(shard: Shard) -> Spans:
            return corrected.spans(shard.index)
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
