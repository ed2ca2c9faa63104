"""The job that corrects a release, with an organiser's file or with experts' answers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import harmonizer
from assessment.loading import open_annotations, open_corpus
from assessment.models import Job, Release, Worker
from assessment.models.jobs import Commit, JobKind
from assessment.releases.jobs.build_release import finish
from assessment.review.verdicts import amender, open_answers, snapshot_answers
from assessment.rounds.validation import reading_rules
from assessment.storage import store
from harmonizer.core.arrays import Mask
from harmonizer.core.corpus import Shard
from harmonizer.core.layers import count_items
from harmonizer.core.spans import Spans
from harmonizer.ingest.reading import read_by_rules
from harmonizer.ingest.rules import ReadingRules
from harmonizer.pipeline.corrections import Correction, Scope, corrected_as_in_format_1, scope_of
from harmonizer.store.parquet import StoredTables, save_spans


class CorrectedRelease:
    """A release's spans, worked out from the release that it corrects and from the file."""

    def __init__(self, release: Release) -> None:
        if release.corrects is None:
            raise ValueError(f"Release {release.pk} corrects no other.")
        self.earlier, options = release.corrects, release.options
        rules = reading_rules(release.round, format=options.get("format", ""))
        if "scope" not in options:
            # A correction of format 1 is read as it was then, so that it still gives the same bytes.
            rules |= {"spells_as_format_1": True, "outer_extents": True}
        corpus = open_corpus(release.round.corpus)
        with store.as_path(options["sha256"]) as path:
            self.file, self.receipt = read_by_rules(path, corpus, ReadingRules(**rules))
        old = open_annotations(self.earlier.stored, corpus)
        self.scope = Scope(options.get("scope", Scope.DOCUMENTS) or scope_of(old, self.file))
        self.correction = Correction(old, self.file, self.scope)
        self.spans: Callable[[int], Spans] = (
            self.correction.spans if "scope" in options else partial(corrected_as_in_format_1, old, self.file)
        )


def corrected_spans(release: Release) -> Callable[[int], Spans]:
    """Works out any shard of a correction."""
    if not (release.answers and release.corrects):
        return CorrectedRelease(release).spans
    corpus = open_corpus(release.round.corpus)
    old = open_annotations(release.corrects.stored, corpus)
    amend = amender(release.corrects, open_answers(release.answers, corpus))
    return lambda index: amend(Shard(corpus, index), old.tables[index])


@JobKind(
    "edit",
    "Apply corrections to a silver standard",
    Release,
    queue=Worker.LONG,
    shows_outcome=True,
    rejects_bad_input=True,
)
def apply_corrections(job: Job, release: Release) -> Commit:
    corpus = open_corpus(release.round.corpus)
    if release.answers:
        release.answers = snapshot_answers(release, corpus)
        answers = open_answers(release.answers, corpus)
        edit = {"sha256": answers.digest, "documents": int(answers.documents.sum()), "scope": "answers"}
        return _build(release, corpus, corrected_spans(release), edit)
    corrected = CorrectedRelease(release)
    receipt, scope = corrected.receipt, corrected.scope.value
    if "scope" in release.options:
        release.options["scope"] = scope
    if lost := [problem for problem in receipt.warnings if problem.code in receipt.left_out]:
        raise harmonizer.InputError(lost)
    edit = {"sha256": corrected.file.digest, "documents": receipt.documents, "scope": scope}
    return _build(release, corpus, corrected.spans, edit, _notes(corrected), corrected.correction.covered)


def _build(
    release: Release,
    corpus: harmonizer.Corpus,
    spans: Callable[[int], Spans],
    edit: dict[str, Any],
    notes: Sequence[str] = (),
    covered: Mask | None = None,
) -> Commit:
    earlier = release.lineage[1]
    old, digests, outside = open_annotations(earlier.stored, corpus), [], 0
    covered = old.covered if covered is None else covered
    with store.staged() as files:
        for table in map(spans, range(corpus.shard_count)):
            digests.append(save_spans(table.where(covered[table.document]), files))
            outside += int((~covered[table.document]).sum())
    if outside:
        notes = [*notes, f"{outside:,} added span(s) are left out, since their documents are not covered."]
    counts = count_items(StoredTables(digests, store.Files()))
    edit = {"version": earlier.version, "corrects": earlier.sha256, **edit}
    manifest = earlier.manifest | {"spans": counts, "edits": [*earlier.manifest.get("edits", ()), edit]}
    if "uncovered" in manifest:
        groups = [group for group in manifest["uncovered"]["groups"] if group not in counts]
        manifest["uncovered"] = {"documents": int((~covered).sum()), "groups": groups}
    annotations = old.with_mentions(StoredTables(digests, store.Files()), counts, covered=covered)
    return finish(release, harmonizer.SilverStandard(annotations, manifest), notes=notes)


def _notes(corrected: CorrectedRelease) -> list[str]:
    """Rows that were deleted from a table leave no trace in it, so say which documents it leaves alone."""
    left = corrected.correction.unmentioned()
    if corrected.scope != Scope.DOCUMENTS or not 0 < left["count"] <= corrected.receipt.documents:
        return []
    ids = ", ".join(left["first"]) + (" and more" if left["count"] > len(left["first"]) else "")
    return [
        f"{left['count']:,} document(s) are not in the file, and keep all their spans: {ids}. "
        "To remove those spans, upload the file as the whole release."
    ]
