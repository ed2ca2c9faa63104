"""spaCy's DocBin. It needs the extra `calbc[spacy]`, which is imported only for a file of this format."""

import zlib
from collections.abc import Iterator
from importlib.util import find_spec
from typing import IO

from harmonizer.core.problems import ProblemLog, refusal
from harmonizer.disk.streams import Stream
from harmonizer.formats.base.format import FORMATS, PROVENANCE, Documents, Format
from harmonizer.formats.base.raw import RawDocument, ReadRequest

# A msgpack map, and its first key.
_FIRST_KEYS = (b"\xa7version", b"\xa5attrs")


def _has_spacy() -> bool:
    return find_spec("spacy") is not None


def _require_spacy() -> None:
    if not _has_spacy():
        raise refusal("missing-extra", "A DocBin needs spaCy, which the extra calbc[spacy] installs.")


@FORMATS.register("docbin")
class DocBin(Format):
    """spaCy's binary format, which `spacy train` reads."""

    label = "spaCy DocBin"
    position = 205
    priority = 94
    endings = (".spacy",)
    lacks = PROVENANCE
    is_compressed = True
    holds_trimming = True

    @classmethod
    def writes(cls) -> bool:
        """Without spaCy, a server does not offer it as a download."""
        return _has_spacy()

    @classmethod
    def recognises(cls, stream: Stream) -> bool:
        try:
            return zlib.decompressobj().decompress(stream.start, 16).startswith(_FIRST_KEYS, 1)
        except zlib.error:
            return False

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        if not self.recognises(stream):
            raise refusal("bad-docbin", "The file does not start as a DocBin does.")
        _require_spacy()
        from harmonizer.formats.docbin.reader import read_docbin

        return read_docbin(stream, log)

    def write(self, documents: Documents, file: IO[bytes]) -> None:
        _require_spacy()
        from harmonizer.formats.docbin.writer import write_docbin

        write_docbin(documents, file, self.trimming_of)
