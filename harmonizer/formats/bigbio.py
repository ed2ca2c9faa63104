"""BigBio's knowledge-base schema, as JSON Lines or as rows of Parquet."""

from collections.abc import Iterator
from typing import Any

from harmonizer.core.corpus import Section
from harmonizer.core.problems import refusal
from harmonizer.formats.base.format import FORMATS
from harmonizer.formats.base.raw import RawDocument, RawMention
from harmonizer.formats.shared.json.records import Record, objects, scalar
from harmonizer.formats.shared.json.shapes import ShapedJson, every, first, offset_at

_MAX_GAP = 1000


@FORMATS.register("bigbio")
class BigBio(ShapedJson):
    """A BigBio data set in its `bigbio_kb` schema."""

    label = "BigBio"
    position = 250
    keys = ("entities",)
    telltale_paths = ("passages.0.offsets", "entities.0.offsets")
    mentions = ("entities.*",)
    labels = ("type",)

    def fit(self, record: Record) -> int:
        # BioC has `passages` too.
        return self.CERTAIN if super().fit(record) else 0

    def set_text(self, document: RawDocument, record: Record) -> None:
        """Offsets count in the whole document, so each passage goes where its own offsets put it."""
        passages = []
        for passage in objects(record, "passages"):
            extents, texts = _extents(passage), every(passage, ("text.*",))
            if len(extents) != len(texts) or not all(isinstance(text, str) for text in texts):
                raise refusal("bad-json", "A passage needs a pair of offsets for each of its texts.")
            passages += [(start, text) for (start, _), text in zip(extents, texts, strict=True)]
        pieces, size = [], 0
        for start, text in sorted(passages):
            if not 0 <= start - size <= _MAX_GAP:
                message = f"A passage starts at {start}, and the one before it ends at {size}."
                raise refusal("bad-offsets", message)
            pieces.append(" " * (start - size) + text)
            size = start + len(text)
            document.sections.append(Section(start, size))
        if passages:
            # Mentions count from the first section's start.
            document.sections[0] = document.sections[0]._replace(start=0)
            document.text, document.lines = "".join(pieces), [0] * len(passages)

    def mention(self, item: Any, line: int | None) -> RawMention:
        if not (parts := _extents(item)):
            raise refusal("bad-offsets", "An entity has no offsets.")
        text = " ".join(map(scalar, every(item, ("text.*",))))
        return RawMention.in_parts(parts, text, self.label_set(item), line)

    def concepts_of(self, item: Any) -> Iterator[str]:
        for concept in every(item, ("normalized.*",)):
            name, id = (scalar(first(concept, (key,))) for key in ("db_name", "db_id"))
            if id:
                yield id if ":" in id or not name else f"{name}:{id}"


def _extents(item: Any) -> list[tuple[int, int]]:
    return [
        (offset_at(pair, ("start", "0")), offset_at(pair, ("end", "1")))
        for pair in every(item, ("offsets.*",))
    ]
