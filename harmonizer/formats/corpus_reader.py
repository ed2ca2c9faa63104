"""Reading the documents of a corpus."""

import hashlib
import re
from collections.abc import Iterator

from harmonizer.corpus import SHARD_SIZE, Corpus, Document, Progress, Section, no_progress
from harmonizer.formats.collector import collector_paused
from harmonizer.formats.layout import united
from harmonizer.formats.source import SourceDocument
from harmonizer.formats.sources import source_documents
from harmonizer.formats.streams import StrPath, opened
from harmonizer.problems import InputError, Problem, ProblemLog, quoted, refusal
from harmonizer.spans import MAX_DOCUMENT_LENGTH

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_VALID_ID = re.compile(r"[^\s|#][^\s|]{0,199}")


def read_corpus(path: StrPath, *, shard_size: int = SHARD_SIZE, progress: Progress = no_progress) -> Corpus:
    """Read the texts and sentences of a file, ignoring its annotations. Raises `InputError`.

    `shard_size` bounds the memory of later steps and changes no result.
    """
    with collector_paused():
        return Corpus(corpus_documents(path, progress), shard_size=shard_size)


def corpus_documents(path: StrPath, progress: Progress = no_progress) -> Iterator[Document]:
    """The documents one by one. Errors are raised at the end, so keep nothing until then."""
    log = ProblemLog()
    seen: dict[str, bytes] = {}
    try:
        with opened(path, progress) as stream:
            for source in source_documents(stream, log):
                if fault := _fault(source):
                    log.error(Problem(*fault, source.line, source.id))
                    continue
                document = _tidied(source)
                text_digest = hashlib.sha256(document.text.encode()).digest()
                if document.id not in seen:
                    seen[document.id] = text_digest
                    yield document
                elif seen[document.id] != text_digest:
                    message = "This id was used before, with another text."
                    log.error(Problem("repeated-document", message, source.line, source.id))
    except InputError as error:
        log.raise_errors(error)
    log.raise_errors()
    if not seen:
        raise refusal("no-documents", "The file holds no document.")


def _fault(source: SourceDocument) -> tuple[str, str] | None:
    if source.text is None:
        return "missing-text", "The file lists spans of this document, but not its text."
    if not _VALID_ID.fullmatch(source.id) or NOT_XML.search(source.id):
        return "bad-id", f"{quoted(source.id)} cannot be written as an id in every format."
    if len(source.text) > MAX_DOCUMENT_LENGTH:
        return "too-large", f"The text has more than {MAX_DOCUMENT_LENGTH:,} characters."
    if found := NOT_XML.search(source.text):
        return "bad-character", f"Character {found.start()} of the text is U+{ord(found[0]):04X}."
    return None


def _tidied(source: SourceDocument) -> Document:
    """Sections lose the white space at their edges and are joined by one space; sentences follow suit."""
    raw, size = source.text or "", 0
    texts, sections, sentences = list[str](), list[Section](), list[tuple[int, int]]()
    extents = [_stripped(raw, start, end) for start, end in source.sentences.tolist()]
    waiting = united([extent for extent in extents if extent[0] < extent[1]])[::-1]
    for section in source.sections or [Section(0, 0)]:
        start, end = _stripped(raw, section.start, section.end)
        if start == end:
            sections = sections or [Section(0, 0)]
            continue
        size += bool(texts)
        sections.append(Section(size, size + end - start, " ".join(section.label.split())))
        while waiting and waiting[-1][0] < end:
            low, high = waiting.pop()
            sentences.append((low - start + size, high - start + size))
        texts.append(raw[start:end])
        size += end - start
    return Document(source.id, " ".join(texts), tuple(sections), tuple(sentences))


def _stripped(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end
