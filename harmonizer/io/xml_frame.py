"""What surrounds the documents of an XML file, so that some of them can be parsed without the others."""

import re
from typing import NamedTuple

from harmonizer.io.streams import Stream

# A DOCTYPE with declarations of its own does not match, since those can change what any later byte means.
_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:<\?xml\s(?P<declared>[^<>]*)\?>)?(?:\s|<!DOCTYPE[^<>\[]*>|<!--[^<>]*-->)*+"
    rb"(?P<tag><(?P<root>[A-Za-z][\w.-]*)(?:\s[^<>]*)?(?<!/)>)"
)
_OTHER_ENCODING = re.compile(rb"""encoding\s*=\s*["'](?!utf-8["'])""", re.IGNORECASE)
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
