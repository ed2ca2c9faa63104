"""PubTator: `id|t|title`, `id|a|abstract`, then a tab-separated line for each mention."""

import re
from collections.abc import Iterator

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document, Section
from harmonizer.core.problems import Problem, ProblemLog, quoted
from harmonizer.io.format import FORMATS, PROVENANCE, Sign, TextFormat
from harmonizer.io.labels import listed_concepts, parse_columns
from harmonizer.io.offsets import on_one_line, whole_number
from harmonizer.io.raw import RawDocument, RawMention, ReadRequest
from harmonizer.io.streams import MAX_DOCUMENT_BYTES, Stream, oversized

_TEXT_LINE = re.compile(r"\s*([^\s|]+)\|([taTA])\|(.*)")
_MENTION_LINE = re.compile(r" *[^\s|]+ *\t *\d+ *\t *\d+ *\t")
# A relation's line has a word where a mention has its start. None, null and NaN are not such words: they are
# what a program prints for a missing offset.
_RELATION_TYPE = re.compile(r"(?!(?:none|null|nan?)$)[a-z][a-z_:. -]*", re.IGNORECASE)
_LABELS = {"PRGE": "Gene", "DISO": "Disease", "CHED": "Chemical", "SPE": "Species"}


@FORMATS.register("pubtator")
class PubTator(TextFormat):
    """A title, an abstract and a line for each mention, as NCBI's tools write them."""

    label = "PubTator"
    position = 100
    endings = (".pubtator",)
    lacks = PROVENANCE

    @classmethod
    def signs(cls) -> list[Sign]:
        return [
            Sign(70, lambda stream: any(map(_TEXT_LINE.match, stream.head_lines))),
            # Below CoNLL, whose lines with offsets also look like mentions.
            Sign(30, lambda stream: any(map(_MENTION_LINE.match, stream.head_lines))),
        ]

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        document, size = None, 0
        for number, line in enumerate(stream.lines(), start=1):
            if not line.strip() or (line.startswith("#") and not _is_content(line)):
                continue
            text_line = _TEXT_LINE.match(line)
            mention = None if text_line else _mention(line, number, log)
            if not text_line and not mention:
                continue
            id = text_line[1] if text_line else line.partition("\t")[0].strip()
            is_title = text_line is not None and text_line[2] in "tT"
            if document is None or document.id != id or (is_title and document.text is not None):
                if document is not None:
                    yield document
                document, size = RawDocument(id, number), 0
            size += len(line)
            if size > MAX_DOCUMENT_BYTES:
                raise oversized(number, id)
            if mention:
                document.mentions.append(mention)
            elif text_line:
                if not is_title and document.text is None:
                    document.sections, document.lines = [Section(0, 0)], [0]
                before = "" if document.text is None else f"{document.text} "
                # A spreadsheet pads each line with tabs, which offsets do not count.
                document.text = before + text_line[3].rstrip("\t")
                document.sections.append(Section(len(before), len(document.text)))
                document.lines.append(number)
        if document is not None:
            yield document

    def render(self, document: Document, rows: list[Row]) -> str:
        text, title_end = on_one_line(document.text), document.sections[0].end
        # Offsets count the space after the title even when the title is empty.
        shift = 1 if title_end == 0 else 0
        lines = [f"{document.id}|t|{text[:title_end]}", f"{document.id}|a|{text[title_end + 1 - shift :]}"]
        for start, end, group, concepts, *_ in rows:
            # Other readers strip an empty last field, and then take the line for a relation.
            listed = listed_concepts(concepts) or "-1"
            fields = (
                document.id,
                start + shift,
                end + shift,
                text[start:end],
                _LABELS.get(group, group),
                listed,
            )
            lines.append("\t".join(map(str, fields)))
        return "\n".join([*lines, "\n"])


def _is_content(line: str) -> bool:
    return bool(_TEXT_LINE.match(line) or _MENTION_LINE.match(line))


def _mention(line: str, number: int, log: ProblemLog) -> RawMention | None:
    fields = line.rstrip("\n").split("\t")
    id, first, second, text, label, concepts = (*fields, "", "", "", "", "")[:6]
    start, end = whole_number(first), whole_number(second)
    if start is not None and end is not None and len(fields) >= 4:
        return RawMention(start, end, text, parse_columns(label, concepts), number)
    if len(fields) < 4 or not _RELATION_TYPE.fullmatch(first.strip()):
        message = f"{quoted(line)} is not a title, an abstract, or a mention with tabs between its fields."
        log.error(Problem("bad-line", message, number, id.strip() if len(fields) > 1 else None))
    return None
