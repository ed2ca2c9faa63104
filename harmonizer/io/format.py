"""A text format, and its gzipped form in pieces that several processes can write.

Gzip members may follow one another, so the file is a member for each shard, between its header and footer.
"""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document

Documents = Iterable[tuple[Document, list[Row]]]


def compressed(file: IO[bytes]) -> Any:
    # No name and no time in the header, so that equal content gives equal bytes.
    return gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0)


def _member(text: str) -> bytes:
    with compressed(content := io.BytesIO()) as file:
        file.write(text.encode())
    return content.getvalue()


@dataclass(frozen=True)
class TextFormat:
    render: Callable[[Document, list[Row]], str]
    header: str = ""
    footer: str = ""
    separator: str = ""

    def __call__(self, documents: Documents, file: IO[bytes]) -> None:
        file.write(self.header.encode())
        for number, (document, rows) in enumerate(documents):
            file.write((self.separator * bool(number) + self.render(document, rows)).encode())
        file.write(self.footer.encode())

    def piece(self, documents: Documents) -> bytes:
        """Only for a format without a separator."""
        return _member("".join(self.render(document, rows) for document, rows in documents))

    def framed(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        yield _member(self.header)
        yield from pieces
        yield _member(self.footer)


def without_text(documents: Documents) -> Documents:
    return ((Document(document.id, "", ()), rows) for document, rows in documents)
