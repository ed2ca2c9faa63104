"""Checking that every stored file is there and whole, and that each release follows from its manifest."""

import gzip
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

from assessment.jobs.building import build_of
from assessment.jobs.correcting import CorrectedRelease
from assessment.models import Analysis, Corpus, Edition, Gold, Handout, Release, Round, Submission
from assessment.models.loading import open_corpus
from assessment.storage import store
from harmonizer.plugins import FORMATS, METHODS, TextFormat
from harmonizer.tables import Progress, Shard, Spans, in_shard, mask_of


def _in_record(record: Mapping[str, Any]) -> list[str]:
    return [*record.get("shards", ()), *(record.get(key, "") for key in ("ids", "frequencies", "covered"))]


def _needed() -> Iterator[tuple[object, list[str]]]:
    for corpus in Corpus.objects.iterator():
        yield corpus, [corpus.sha256, corpus.download_sha256, corpus.keys_sha256, *_in_record(corpus.stored)]
    for uploads in (Gold.objects.all(), Submission.objects.select_related("team")):
        yield from ((upload, [upload.sha256, *_in_record(upload.stored)]) for upload in uploads.iterator())
    for release in Release.with_gold.iterator():
        own = [
            release.sha256,
            release.model_sha256,
            *(o.get("sha256", "") for o in (release.archive, release.options)),
        ]
        yield (
            release,
            own + [d for record in (release.stored, *release.training_gold) for d in _in_record(record)],
        )
    yield from (
        (corpus, [file["sha256"] for file in corpus.files.values()]) for corpus in Corpus.objects.all()
    )
    yield from ((handout, [handout.sha256]) for handout in Handout.objects.all())
    yield from ((round, [round.valid_ids]) for round in Round.objects.all())
    for edition in Edition.objects.iterator():
        yield edition.release, [file["sha256"] for file in edition.files.values()]
    for analysis in Analysis.objects.iterator():
        layers = (layer for key in analysis.inputs for layer in analysis.layers(key))
        gold = [digest for layer in layers for digest in _in_record(layer.get("stored", {}))]
        yield analysis, [analysis.sha256, analysis.phrases.get("sha256", ""), *gold]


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
            if _digest(file.chunks()) == digest:
                whole.append(digest)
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
    corpus, iexml, faults = open_corpus(release.round.corpus), cast(TextFormat, FORMATS.create("iexml")), []
    if release.method == Release.EDITED:
        corrected = CorrectedRelease(release)

        def spans_of(shard: Shard) -> Spans:
            return corrected.spans(shard.index)
    elif release.method not in METHODS:
        return [f"{release}: it cannot be built again, since the method {release.method} is not installed."]
    else:
        build = build_of(release, store.Files())
        spans_of, manifest, stored = build.spans, build.combine([]).manifest, dict(release.manifest)
        inputs = ("method", "settings", "stop_words", "corpus", "runs")
        differing = (key for key in inputs if manifest[key] != stored[key])
        faults += [f"{release}: the manifest's {key} is not what the server holds." for key in differing]

    def text() -> Iterator[str]:
        yield iexml.header
        for shard in corpus.shards(progress):
            documents = in_shard(shard, spans_of(shard), mask_of(corpus, range(len(corpus))))
            yield from (iexml.render(*document) for document in documents)
        yield iexml.footer

    with store.opened(release.sha256) as file, gzip.open(file) as unzipped:
        if hashlib.file_digest(unzipped, "sha256").hexdigest() != _digest(map(str.encode, text())):
            faults.append(
                f"{release}: version {release.manifest['version']} built other text than this one does."
            )
    return faults
