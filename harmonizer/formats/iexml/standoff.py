"""Stand-off IeXML, in the Mantra schema: units of text, each followed by its mentions."""

from collections import deque
from collections.abc import Collection
from itertools import count
from typing import Any

from harmonizer.core.annotations import Row
from harmonizer.core.concepts import semantic_types
from harmonizer.core.corpus import Corpus, Document, Section
from harmonizer.core.groups import SemanticGroups
from harmonizer.core.problems import Problem
from harmonizer.core.spans import MAX_DOCUMENT_LENGTH
from harmonizer.disk.streams import Stream
from harmonizer.formats.base.format import FORMATS, PROVENANCE, Format, TextFormat
from harmonizer.formats.base.layout import clusters, is_indented, sections_around, with_white_space
from harmonizer.formats.base.raw import Joint, RawDocument, RawMention
from harmonizer.formats.base.values import whole_number
from harmonizer.formats.iexml.attributes import parse_standoff
from harmonizer.formats.iexml.reader import add_inline
from harmonizer.formats.iexml.writer import NO_CONCEPT, start_tag
from harmonizer.formats.shared.xml.elements import is_document_in, line_of
from harmonizer.formats.shared.xml.escaping import XML_DECLARATION, xml_attribute, xml_text
from harmonizer.formats.shared.xml.format import Adder, XmlFormat, XmlReader
from harmonizer.formats.shared.xml.frame import split_trimming_instruction, with_trimming_instruction

_SCHEMA_NAMES = {"CHED": "CHEM", "SPE": "LIVB"}
_OUR_NAMES = {theirs: ours for ours, theirs in _SCHEMA_NAMES.items()}
# The root's id says whether the schema's names stand for ours, or are groups of their own.
_ID, _ID_AS_SPELT = "calbc", "calbc.labels"
_ATTRIBUTES = frozenset(["id", "grp", "src", "cui", "type", "offset", "len"])
_STANDARD_GROUPS = SemanticGroups()


@FORMATS.register("standoff")
class Standoff(XmlFormat, TextFormat):
    """IeXML with offsets after each unit of text, as in the Mantra project."""

    label = "Stand-off IeXML"
    position = 20
    endings = (".standoff.xml",)
    lacks = PROVENANCE
    can_omit_text = True
    holds_trimming = True
    # The schema demands a date. A fixed one keeps the same input giving the same bytes.
    header = (
        f'{XML_DECLARATION}<Corpus id="{_ID}" docType="Medline" lang="en" creationDate="1970-01-01" '
        'annotationType="standoff">\n'
    )
    footer = "</Corpus>\n"
    _is_as_spelt: bool = False

    @classmethod
    def is_own(cls, stream: Stream) -> bool:
        return split_trimming_instruction(stream.head)[1].replace(_ID_AS_SPELT, _ID, 1).startswith(cls.header)

    @classmethod
    def trimming_in(cls, stream: Stream) -> str:
        return split_trimming_instruction(stream.head)[0]

    def adapted(self, corpus: Corpus, groups: Collection[str]) -> Format:
        format = self.model_copy()
        format._is_as_spelt = any(group.upper() in _OUR_NAMES for group in groups)
        return format

    @property
    def opening(self) -> str:
        header = self.header.replace(_ID, _ID_AS_SPELT) if self._is_as_spelt else self.header
        return with_trimming_instruction(header, self.trimming)

    def adder(self, element: Any, *, is_named: bool) -> Adder | None:
        return standoff_adder(element)

    def render(self, document: Document, rows: list[Row]) -> str:
        """A document that has been stripped of its text is one empty unit, with offsets in the whole text."""
        lines = [f"<document id={xml_attribute(document.id)}>"]
        waiting = deque(rows)
        units = _units(document, rows) if document.text else [Section(0, MAX_DOCUMENT_LENGTH)]
        for number, unit in enumerate(units, start=1):
            unit_id = f"{document.id}.u{number}"
            lines += [f"<unit id={xml_attribute(unit_id)}>"]
            lines += [f"<text>{xml_text(document.text[unit.start : unit.end])}</text>"]
            numbers = count(1)
            while waiting and waiting[0].start < unit.end:
                row = waiting.popleft()
                for concept, _ in row.concepts or [(NO_CONCEPT, 0)]:
                    source, cui, types = concept.split(":")
                    attributes = {
                        "id": f"{unit_id}.e{next(numbers)}",
                        "src": source,
                        "cui": cui,
                        "type": types,
                        "grp": row.group if self._is_as_spelt else _group_name(row.group, types),
                        "offset": str(row.start - unit.start),
                        "len": str(row.end - row.start),
                    }
                    lines.append(f"{start_tag(attributes)}{xml_text(document.text[row.start : row.end])}</e>")
            lines.append("</unit>")
        return "\n".join([*lines, "</document>\n"])


def _units(document: Document, rows: list[Row]) -> list[Section]:
    """Sections that nothing separates share a unit, because a reader would put a space between them."""
    units: list[Section] = []
    for unit in with_white_space(document.text, sections_around(document, clusters(rows))):
        if units and 0 < units[-1].end == unit.start and not document.text[unit.start - 1].isspace():
            units[-1] = units[-1]._replace(end=unit.end)
        else:
            units.append(unit)
    return units


def _joints(elements: list[Any]) -> list[Joint]:
    """Offsets count a unit's white space, so it is kept. A space follows a unit that ends in none."""
    texts = ["".join(element.itertext()) for element in elements]
    if is_indented(texts):
        return [Joint()] * len(texts)
    joints, separator = [], " "
    for text in texts:
        joints.append(Joint(separator, keeps_space=True))
        if text:
            separator = "" if text[-1].isspace() else " "
    return joints


def standoff_adder(element: Any) -> Adder | None:
    return _add_document if is_document_in(element, parent="corpus", child="unit") else None


def _add_document(reader: XmlReader, element: Any) -> None:
    if not (id := element.get("id", "").strip()):
        reader.log.error(Problem("missing-id", "This <document> has no id.", line_of(element)))
        return
    document, texts = RawDocument(id, line_of(element), is_listed=True), list[Any]()
    # calbc writes both CHEM and CHED for one group, so there they are not two labels.
    names = _OUR_NAMES if (root := element.getparent()) is not None and root.get("id") == _ID else {}
    for unit in element.iterchildren("{*}unit"):
        if (text := unit.find("{*}text")) is None:
            reader.log.error(Problem("bad-xml", "This <unit> has no <text>.", line_of(unit), id))
            continue
        for mention in (e for child in unit if child is not text for e in child.iter("{*}e", "{*}E")):
            start, length = whole_number(mention.get("offset", "")), whole_number(mention.get("len", ""))
            if start is None or length is None:
                message = "This <e> needs whole numbers in offset and len."
                reader.log.error(Problem("bad-offsets", message, line_of(mention), id))
                continue
            group, *concept = (mention.get(name, "") for name in ("grp", "src", "cui", "type"))
            label_set = parse_standoff(group if concept[-1] else names.get(group, group), *concept)
            reader.log.skip("attributes", len(set(mention.attrib) - _ATTRIBUTES))
            content = "".join(mention.itertext())
            document.mentions.append(
                RawMention(start, start + length, content, label_set, line_of(mention), len(texts))
            )
        texts.append(text)
    for stray in element.iterchildren("{*}e", "{*}E"):
        reader.log.leave_out(Problem("outside-text", "This <e> is in no <unit>.", line_of(stray), id))
    is_blank = len(texts) == 1 and not len(texts[0]) and not (texts[0].text or "").strip()
    if is_blank and (document.mentions or not reader.request.is_corpus):
        reader.add(document)
    else:
        document.joints = _joints(texts) if reader.request.is_corpus else ()
        add_inline(reader, document, texts or [None])


def _group_name(group: str, types: str) -> str:
    """The schema's name for the group, unless the types would then be read as another group."""
    name = _SCHEMA_NAMES.get(group, group)
    return name if _STANDARD_GROUPS.resolve(label=name, types=semantic_types(types)) == (group,) else group
