"""The job that applies an organiser's file of corrections to a release."""

from collections.abc import Callable
from functools import partial

import harmonizer
from assessment.jobs.building import finish
from assessment.jobs.queueing import Commit
from assessment.jobs.reading import reading_rules
from assessment.models import Release
from assessment.models.loading import open_annotations, open_corpus
from assessment.storage import store
from harmonizer.pipeline import Correction, Scope, corrected_as_in_format_1
from harmonizer.storage import StoredTables, save_spans
from harmonizer.tables import Spans, count_spans


class CorrectedRelease:
    """A release's spans, worked out from the release that it corrects and from the file."""

    def __init__(self, release: Release) -> None:
        if release.corrects is None:
            raise ValueError(f"Release {release.pk} corrects no other.")
        self.earlier, options = release.corrects, release.options
        rules = reading_rules(release.round, format=options.get("format", ""))
        if "scope" not in options:
            # A correction of format 1 is read as it was then, so that it still gives the same bytes.
            rules |= {"standard_concepts": False, "outer_extents": True}
        with store.as_path(options["sha256"]) as path:
            self.file, self.receipt = harmonizer.validate(path, open_corpus(release.round.corpus), **rules)
        old = open_annotations(self.earlier.stored, self.file.corpus)
        self.correction = Correction(old, self.file, Scope(options.get("scope", Scope.DOCUMENTS)))
        self.spans: Callable[[int], Spans] = (
            self.correction.spans if "scope" in options else partial(corrected_as_in_format_1, old, self.file)
        )


def apply_corrections(release: Release) -> Commit:
    corrected = CorrectedRelease(release)
    earlier, receipt, corpus = corrected.earlier, corrected.receipt, corrected.file.corpus
    if lost := [problem for problem in receipt.warnings if problem.code in receipt.left_out]:
        raise harmonizer.InputError(lost)
    with store.staged() as files:
        digests = [save_spans(corrected.spans(index), files) for index in range(corpus.shard_count)]
    counts = count_spans(StoredTables(digests, store.Files()))
    edit = {
        "version": earlier.version,
        "corrects": earlier.sha256,
        "sha256": corrected.file.digest,
        "documents": receipt.documents,
        "scope": release.options.get("scope", Scope.DOCUMENTS),
    }
    manifest = earlier.manifest | {"spans": counts, "edits": [*earlier.manifest.get("edits", ()), edit]}
    annotations = open_annotations(earlier.stored | {"shards": digests, "counts": counts}, corpus)
    return finish(release, harmonizer.SilverStandard(annotations, manifest), notes=_notes(corrected))


def _notes(corrected: CorrectedRelease) -> list[str]:
    """Rows that were deleted from a table leave no trace in it, so say which documents it leaves alone."""
    left = corrected.correction.unmentioned()
    if not left["count"] or left["count"] > corrected.receipt.documents:
        return []
    ids = ", ".join(left["first"]) + (" and more" if left["count"] > len(left["first"]) else "")
    return [
        f"{left['count']:,} document(s) are not in the file, and keep all their spans: {ids}. "
        "To remove those spans, upload the file as the whole release."
    ]
