"""What surrounds the documents of an XML file, so that some of them can be parsed without the others."""

import re
from typing import NamedTuple

from harmonizer.disk.streams import Stream
from harmonizer.formats.base.trimming_record import TRIMMING_KEY

# A DOCTYPE with declarations of its own does not match, since those can change what any later byte means.
_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:<\?xml\s(?P<declared>[^<>]*)\?>)?(?:\s|<!DOCTYPE[^<>\[]*>|<!--[^<>]*-->"
    rb"|<\?calbc [^<>]*\?>)*+"
    rb"(?P<tag><(?P<root>[A-Za-z][\w.-]*)(?:\s[^<>]*)?(?<!/)>)"
)
_OTHER_ENCODING = re.compile(rb"""encoding\s*=\s*["'](?!utf-8["'])""", re.IGNORECASE)
_TRIMMING = re.compile(rf'\s*(?:<\?xml\s[^<>]*>\s*)?(<\?calbc {TRIMMING_KEY}="([^"<>]*)"\?>\s*)')
_RECORD = re.compile(rb"<(PubmedArticle|MedlineCitation|document)[\s>]")


class Frame(NamedTuple):
    """`opening` is the file up to the end of `root_tag`. `record_end` is the end tag of the root's children.

    That is a guess from the file's start, and may be empty. Only a parser can tell whether it holds.
    """

    opening: bytes
    root: str
    root_tag: bytes
    record_end: bytes

    @property
    def closing(self) -> bytes:
        return f"</{self.root}>".encode()


def frame_of(stream: Stream) -> Frame | None:
    """None unless the file is in UTF-8 and starts in the usual way."""
    found = _OPENING.match(stream.start)
    if found is None or _OTHER_ENCODING.search(found["declared"] or b""):
        return None
    record = _RECORD.search(stream.start, found.end())
    return Frame(found[0], found["root"].decode(), found["tag"], b"</%s>" % record[1] if record else b"")


def with_trimming_instruction(header: str, trimming: str) -> str:
    """The record stands before the root as a processing instruction, which every schema allows."""
    declaration, _, rest = header.partition("\n")
    return f'{declaration}\n<?calbc {TRIMMING_KEY}="{trimming}"?>\n{rest}' if trimming else header


def split_trimming_instruction(head: str) -> tuple[str, str]:
    """The record of trimming, and the start of the file without it."""
    found = _TRIMMING.match(head)
    return (found[2], head[: found.start(1)] + head[found.end(1) :]) if found else ("", head)
