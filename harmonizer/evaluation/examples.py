"""The commonest differences between a run and its reference in one shard, shown in context."""

from collections import Counter
from typing import Any

import numpy as np

from harmonizer.arrays import Ints
from harmonizer.corpus import Shard
from harmonizer.evaluation.matching import Overlaps
from harmonizer.spans import Spans

_EXAMPLES = 8
_CONTEXT = 50
_LONGEST_MENTION = 200


def examples(shard: Shard, reference: Spans, run: Spans) -> dict[str, Any]:
    """Reference spans with no exact match (`missed`), and the run's with none (`extra`)."""
    overlaps = Overlaps(shard, reference, run)
    exact = overlaps.matches("exact")
    return {
        "documents": len(shard.texts),
        "missed": _commonest(shard, reference, overlaps.reference[exact]),
        "extra": _commonest(shard, run, overlaps.submitted[exact]),
    }


def _commonest(shard: Shard, spans: Spans, matched: Ints) -> list[dict[str, Any]]:
    unmatched = spans.take(np.delete(np.arange(len(spans)), matched))
    counts: Counter[tuple[int, str]] = Counter()
    first: dict[tuple[int, str], tuple[int, int, int]] = {}
    for number, group, start, end in zip(*(column.tolist() for column in unmatched.columns), strict=True):
        key = group, shard.texts[number - shard.first][start : min(end, start + _LONGEST_MENTION)]
        counts[key] += 1
        first.setdefault(key, (number, start, end))
    found = []
    for (group, text), count in counts.most_common(_EXAMPLES):
        number, start, end = first[group, text]
        document = shard.documents[number - shard.first]
        found.append(
            {
                "group": spans.groups[group],
                "count": count,
                "document": document.id,
                "before": document.text[max(start - _CONTEXT, 0) : start],
                "text": text + "…" * (end - start > _LONGEST_MENTION),
                "after": document.text[end : end + _CONTEXT],
            }
        )
    return found
