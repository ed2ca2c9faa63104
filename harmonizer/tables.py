"""Spans as columns, a shard at a time: what plug-ins and servers compute with. Public."""

from harmonizer.core.annotations import Row, count_spans, in_shard
from harmonizer.core.arrays import Floats, Ints, Mask
from harmonizer.core.concepts import decode
from harmonizer.core.corpus import SHARD_SIZE, Progress, Section, Shard, no_progress
from harmonizer.core.excerpts import Excerpt, in_document, mask_of, only_documents, within
from harmonizer.core.links import Links
from harmonizer.core.notes import is_by_expert
from harmonizer.core.parts import Parts, text_of, tidy_parts
from harmonizer.core.references import require_stated_documents
from harmonizer.core.renaming import label_warnings, with_shared_groups
from harmonizer.core.spans import Spans, contained_rows
from harmonizer.core.trimming import trim_spans
from harmonizer.io.format import without_text
from harmonizer.metrics.shared.scores import ALL_GROUPS

__all__ = [
    "ALL_GROUPS",
    "SHARD_SIZE",
    "Excerpt",
    "Floats",
    "Ints",
    "Links",
    "Mask",
    "Parts",
    "Progress",
    "Row",
    "Section",
    "Shard",
    "Spans",
    "contained_rows",
    "count_spans",
    "decode",
    "in_document",
    "in_shard",
    "is_by_expert",
    "label_warnings",
    "mask_of",
    "no_progress",
    "only_documents",
    "require_stated_documents",
    "text_of",
    "tidy_parts",
    "trim_spans",
    "with_shared_groups",
    "within",
    "without_text",
]
