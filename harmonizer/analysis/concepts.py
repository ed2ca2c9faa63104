"""Moved."""

from harmonizer.analyses import concepts
from harmonizer.core.corpus import Shard
from harmonizer.metrics.shared.scores import Comparison, Score

concept_totals = concepts.concept_totals


def count_concepts(shard: Shard, comparison: Comparison) -> list[Score]:
    return concepts.count_concepts(shard, *comparison.tables(shard, bare=False))
