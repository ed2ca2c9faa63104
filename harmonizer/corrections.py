"""Applying an organiser's corrections to a silver standard."""

from dataclasses import replace

from harmonizer.annotations import Annotations
from harmonizer.spans import Spans, contained_rows


def amended(silver: Annotations, corrections: Annotations, index: int) -> Spans:
    """A shard in which the corrected documents replace the old. Spans that stay keep their supporters."""
    old, new = silver._tables[index], corrections._tables[index]
    is_corrected = corrections._covered[old.document]
    staying = replace(old.bare(), teams=old.teams, confidence=old.confidence)
    return Spans.stacked(
        [old.where(~is_corrected), staying.where(is_corrected & contained_rows(old, new)), new]
    ).merged()
