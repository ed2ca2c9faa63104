"""brat's stand-off format: for each document, a `.txt` with its text and an `.ann` with its annotations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from harmonizer.core.annotations import Row
from harmonizer.core.concepts import shortened
from harmonizer.core.corpus import Document
from harmonizer.core.problems import Problem, ProblemLog, quoted
from harmonizer.io.format import FORMATS, FileSetFormat
from harmonizer.io.labels import parse_label
from harmonizer.io.offsets import on_one_line
from harmonizer.io.provenance import provenance_fields, with_provenance
from harmonizer.io.raw import RawDocument, RawMention, ReadRequest
from harmonizer.io.streams import Stream, within_limit

# brat demands a database in every reference.
_NO_NAMESPACE = "none:"
_EXTENT = r"[0-9]{1,12} +[0-9]{1,12}"
_MENTION = re.compile(rf"\s*(T\S*)\s+([^\s\d]\S*) +({_EXTENT}(?: *; *{_EXTENT})*+)(?:\s(.*))?$")
_REFERENCE = re.compile(r"\s*N\S*\s+\S+ +(?:Annotation:)?(\S+) +(?:Referent:)?([^\t\n]+)")
_NOTE = re.compile(r"#\S*\tAnnotatorNotes (\S+)\t(.*)")
_OTHER_LINE = re.compile(r"\s*(?:#|(?:[REAM][\w-]*\d|\*)\s)")


@FORMATS.register("brat")
class Brat(FileSetFormat):
    """A `.txt` and an `.ann` file for each document, in a folder or an archive."""

    label = "brat"
    position = 110
    priority = 55
    endings = (".brat.tar", ".tar", ".zip")
    # The BioNLP shared tasks keep entities in .a1, and events in .a2.
    annotation_endings = (".ann", ".a1")
    ignored_endings = {".a2": "It holds events."}

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        return any(line.startswith("T") and "\t" in line and _is_mention(line) for line in stream.head_lines)

    def add_mentions(
        self, document: RawDocument, stream: Stream, log: ProblemLog, request: ReadRequest
    ) -> None:
        mentions, notes = list[tuple[re.Match[str], int]](), dict[str, dict[str, str]]()
        concepts: defaultdict[str, list[str]] = defaultdict(list)
        for number, line in enumerate(within_limit(stream.lines()), start=1):
            if found := _MENTION.match(line):
                mentions.append((found, number))
            elif found := _REFERENCE.match(line):
                concept = found[2].strip()
                concepts[found[1]].append(
                    ":" + concept.removeprefix(_NO_NAMESPACE)
                    if concept.startswith(_NO_NAMESPACE)
                    else concept
                )
            elif found := _NOTE.match(line):
                notes[found[1]] = dict(pair.partition("=")[::2] for pair in found[2].split())
            elif line.strip() and not _OTHER_LINE.match(line):
                example = "T1, a tab, Gene 0 4, a tab and the text"
                message = f"{quoted(line)} is not a brat annotation, such as {example}."
                log.error(Problem("bad-line", message, number))
        for found, number in mentions:
            id, label, extents, text = found.groups("")
            edges = [int(edge) for edge in extents.replace(";", " ").split()]
            label_set = parse_label(label, "|".join(concepts.pop(id, ())))
            label_set = with_provenance(label_set, notes.get(id, {})) if request.provenance else label_set
            start, end = min(edges[::2]), max(edges[1::2])
            document.mentions.append(RawMention(start, end, text, label_set, number, has_gaps=len(edges) > 2))
        _undo_added_returns(document)

    def files(self, documents: Iterable[tuple[Document, list[Row]]]) -> Iterator[tuple[str, str]]:
        """The name and the content of each file of a brat collection."""
        groups = set[str]()
        for document, rows in documents:
            # Escaped, so that no id gives a hidden file or a path outside the collection.
            stem = re.sub(r"^\.", "%2E", quote(document.id, safe=""))
            text, title_end = on_one_line(document.text), document.sections[0].end
            if 0 < title_end < len(text) and not any(row[0] < title_end < row[1] for row in rows):
                text = f"{text[:title_end]}\n{text[title_end + 1 :]}"
            yield f"{stem}.txt", f"{text}\n"
            yield f"{stem}.ann", "".join(_lines(text, rows))
            groups.update(row[2] for row in rows)
        yield (
            "annotation.conf",
            "\n".join(["[entities]", *sorted(groups), "[relations]", "[events]", "[attributes]\n"]),
        )


def _is_mention(line: str) -> bool:
    return bool((found := _MENTION.match(line)) and found[1][1:].isdigit())


def _undo_added_returns(document: RawDocument) -> None:
    """Windows tools turn line feeds into CRLF, after the offsets were counted."""
    if document.text and "\r\n" in document.text:

        def fits(text: str) -> int:
            return sum(text.startswith(m.text.strip(), m.start) for m in document.mentions)

        document.set_plain_text(max(document.text, document.text.replace("\r\n", "\n"), key=fits))


def _lines(text: str, rows: list[Row]) -> Iterator[str]:
    references = 0
    for number, row in enumerate(rows, start=1):
        start, end, group, concepts, *_ = row
        yield f"T{number}\t{group} {start} {end}\t{text[start:end]}\n"
        for concept, _ in concepts:
            references += 1
            named = shortened(_NO_NAMESPACE + concept[1:] if concept.startswith(":") else concept)
            yield f"N{references}\tReference T{number} {named}\t{text[start:end]}\n"
        if note := " ".join(f"{key}={value}" for key, value in provenance_fields(row).items() if value):
            yield f"#{number}\tAnnotatorNotes T{number}\t{note}\n"
