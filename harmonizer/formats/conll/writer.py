"""Writing CoNLL: a token, its offsets and its BIO tag on each line."""

import re
from itertools import pairwise

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document

_TOKEN = re.compile(r"[^\W_]+|\S")


def render(document: Document, rows: list[Row]) -> str:
    """Tokens are cut at the edges of spans, and a sentence break inside a span gives way."""
    extents = [*document.sentences, *(section[:2] for section in document.sections)]
    breaks = {edge for extent in extents for edge in extent}
    starts = {row[0]: row for row in rows}
    edges = sorted({0, len(document.text), *breaks, *(edge for row in rows for edge in row[:2])})
    lines, group, span_end, is_break = [f"# doc_id = {document.id}"], "", 0, False
    for low, high in pairwise(edges):
        is_break |= low in breaks and low >= span_end and len(lines) > 1
        if low in starts:
            _, span_end, group, *_ = starts[low]
        for token in _TOKEN.finditer(document.text, low, high):
            start, end = token.span()
            tag = "O" if start >= span_end else f"B-{group}" if start in starts else f"I-{group}"
            if is_break:
                lines.append("")
            lines.append(f"{token[0]}\t{start}\t{end}\t{tag}")
            is_break = False
    return "\n".join([*lines, "\n"])
