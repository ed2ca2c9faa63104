"""The lines of a whole shard at once, without its texts."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from harmonizer.core.arrays import order_by
from harmonizer.core.concepts import shortened
from harmonizer.core.corpus import Shard
from harmonizer.core.spans import Spans
from harmonizer.formats.shared.text_columns import (
    as_text,
    column,
    confidences,
    either,
    joined,
    joined_lists,
    team_lists,
)


def shard_lines(shard: Shard, spans: Spans, cell: Callable[[str], str]) -> list[str]:
    """`cell` quotes a text."""

    def cells(texts: pa.Array) -> pa.Array:
        distinct = texts.dictionary_encode()
        return column(map(cell, distinct.dictionary.to_pylist()), distinct.indices.to_numpy())

    spans = spans.take(order_by(spans.document, spans.start, spans.end))
    links, size = spans.concepts, len(spans)
    names = column(map(shortened, links.names), links.value)
    has_bar = pc.match_substring(joined_lists(names, links.span, size, ""), "|")
    is_voted = links.votes > 0
    lines = joined(
        column((cell(document.id) for document in shard.documents), spans.document - shard.first),
        as_text(spans.start),
        as_text(spans.end),
        column(map(cell, spans.groups), spans.group),
        "",
        cells(either(has_bar, *(joined_lists(names, links.span, size, between) for between in ";|"))),
        cells(team_lists(spans)),
        joined_lists(as_text(links.votes[is_voted]), links.span[is_voted], size, "|"),
        cells(confidences(spans)),
        separator="\t",
    )
    return list(lines.to_pylist())
