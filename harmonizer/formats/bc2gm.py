"""BioCreative II gene mention: a file of `id sentence` lines, and one of `id|first last|mention` lines."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from harmonizer.core.problems import Problem, ProblemLog, quoted
from harmonizer.disk.archives import stem_and_ending
from harmonizer.disk.streams import Stream
from harmonizer.formats.base.format import FORMATS, Format, Sign
from harmonizer.formats.base.labels import parse_columns
from harmonizer.formats.base.raw import RawDocument, RawMention, ReadRequest

_MENTION = re.compile(r"\s*([^\s|]+) *\| *([0-9]{1,12}) +([0-9]{1,12}) *(?:\|(.*))?$")
_SENTENCE = re.compile(r"\s*([^\s|]+)[ \t]+(\S.*)")
_TASK_ID = re.compile(r"\s*(?:BC2GM[0-9]{9}|P[0-9]{8}[AT][0-9]{4})[ \t]+\S")
_OTHER_ID = re.compile(r"\s*([A-Z][A-Z0-9]{0,20}[0-9]{4})[ \t]+\S")
_FEWEST_OTHER_IDS = 5
_MENTIONS_AT_ONCE = 1000


@FORMATS.register("bc2gm")
class Bc2gm(Format):
    """The sentences and gene mentions of BioCreative II, whose offsets skip white space."""

    label = "BioCreative II gene mention"
    position = 130

    @classmethod
    def signs(cls) -> list[Sign]:
        return [Sign(50, _has_mentions), Sign(20, _has_sentences)]

    @classmethod
    def files_to_skip(cls, names: Sequence[str]) -> Mapping[str, str]:
        """BioCreative II ships other acceptable boundaries beside its gold, in the same format."""
        found = [name for name in names if stem_and_ending(name) == ("ALTGENE", ".eval")]
        if found and any(stem_and_ending(name) == ("GENE", ".eval") for name in names):
            return dict.fromkeys(found, "It holds only alternatives to GENE.eval.")
        return {}

    def read(self, stream: Stream, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
        lists_mentions, document = _has_mentions(stream), None
        for number, line in enumerate(stream.lines(), start=1):
            if not line.strip() or line.startswith("#"):
                continue
            if not (found := (_MENTION if lists_mentions else _SENTENCE).match(line)):
                form = "id|first last|mention" if lists_mentions else "an id, a space and a sentence"
                log.error(Problem("bad-line", f"{quoted(line)} is not {form}.", number))
            elif lists_mentions:
                if document is None or document.id != found[1] or len(document.mentions) == _MENTIONS_AT_ONCE:
                    yield from filter(None, [document])
                    document = RawDocument(found[1], number, offsets_skip_spaces=True)
                label_set = parse_columns("PRGE", "")
                document.mentions.append(
                    RawMention(int(found[2]), int(found[3]) + 1, found[4] or "", label_set, number)
                )
            else:
                sentence = RawDocument(found[1], number, sentences=np.array([[0, len(found[2])]]))
                sentence.set_plain_text(found[2])
                yield sentence
        yield from filter(None, [document])


def _has_mentions(stream: Stream) -> bool:
    return any(map(_MENTION.match, stream.head_lines))


def _has_sentences(stream: Stream) -> bool:
    content = [line for line in stream.head_lines if line.strip() and not line.startswith("#")]
    if 2 * sum(bool(_TASK_ID.match(line)) for line in content) > len(content):
        return True
    # Prose starts with such a word too, as in "AZD1152 inhibits", so only a whole list of them tells.
    ids = [found[1] for line in content if (found := _OTHER_ID.match(line))]
    return len(set(ids)) >= max(len(content) - 1, _FEWEST_OTHER_IDS) and len(set(map(len, ids))) == 1
