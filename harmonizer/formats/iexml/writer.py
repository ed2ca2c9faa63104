"""Writing one document as inline IeXML. Spans that overlap share one `<e>` and name their words."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document, Infons, Section
from harmonizer.formats.base.layout import Cluster, clusters, sections_around, united, with_white_space
from harmonizer.formats.base.provenance import NOTE_FIELDS, listed_teams, provenance_fields
from harmonizer.formats.shared.xml.escaping import xml_attribute, xml_text

_WORD = re.compile(r"\S+")
NO_CONCEPT = "::"


def citation(document: Document, rows: list[Row]) -> str:
    text, mentions = document.text, clusters(rows)
    # Sentences that one span reaches across are joined, because XML elements cannot cross.
    extents = [*document.sentences, *((mention.start, mention.end) for mention in mentions)]
    sentences = deque(enumerate(united(extents) if document.sentences else []))
    waiting = deque(mentions)

    def tagged(start: int, end: int) -> str:
        written = ""
        while waiting and waiting[0].start < end:
            mention = waiting.popleft()
            written += xml_text(text[start : mention.start]) + element(text, mention)
            start = mention.end
        return written + xml_text(text[start:end])

    def content(section: Section) -> Iterator[str]:
        position = section.start
        while sentences and sentences[0][1][0] < section.end:
            number, (start, end) = sentences.popleft()
            yield f'{xml_text(text[position:start])}<s id="{number}">{tagged(start, end)}</s>'
            position = end
        yield tagged(position, section.end)

    sections, markup = frame(document, mentions)
    contents = ["".join(content(section)) for section in sections]
    return "".join(map(str.__add__, markup, [*contents, ""]))


def frame(document: Document, mentions: Sequence[Cluster]) -> tuple[list[Section], list[str]]:
    """The extents of the text's elements, and the markup before, between and after them."""
    widened = with_white_space(document.text, sections_around(document, mentions))
    sections, (title, *rest) = zip(*_elements(document.text, widened), strict=True)
    markup = [
        f"<PubmedArticle><MedlineCitation><PMID>{xml_text(document.id)}</PMID><Article>\n<ArticleTitle{title}>"
    ]
    closing = "</ArticleTitle>\n<Abstract>"
    for attributes in rest:
        markup.append(f"{closing}<AbstractText{attributes}>")
        closing = "</AbstractText>"
    closing = "</AbstractText></Abstract>" if rest else "</ArticleTitle>"
    markup.append(f"{closing}\n</Article>{_passage_list(document)}</MedlineCitation></PubmedArticle>\n")
    return list(sections), markup


def _elements(text: str, sections: list[Section]) -> Iterator[tuple[Section, str]]:
    """The extent and the attributes of each section's element.

    One character of white space stays between two elements, so that a program that joins their texts with a
    space gets the corpus's offsets.
    """
    previous_end = 0
    for number, (start, end, label) in enumerate(sections):
        touches_next = number + 1 < len(sections) and sections[number + 1].start == end
        if touches_next and text[start:end][-1:].isspace():
            end -= 1
        attributes = f" Label={xml_attribute(label)}" if label and number else ""
        if start and (separator := text[previous_end:start]) != " ":
            attributes += f" Separator={xml_attribute(separator)}"
        if start < end and (text[start].isspace() or text[end - 1].isspace()):
            attributes += ' xml:space="preserve"'
        yield Section(start, end), attributes
        previous_end = end


def _passage_list(document: Document) -> str:
    if not document.infons and not document.passages:
        return ""
    passages = "".join(
        f'<Passage offset="{start}" length="{end - start}">{_infons(infons)}</Passage>'
        for start, end, infons in document.passages
    )
    return f"\n<PassageList>{_infons(document.infons)}{passages}</PassageList>\n"


def _infons(infons: Infons) -> str:
    return "".join(f"<Infon key={xml_attribute(key)} value={xml_attribute(value)}/>" for key, value in infons)


def element(text: str, cluster: Cluster) -> str:
    start, end, rows = cluster
    if all(row.start == start and row.end == end and not row.parts for row in rows):
        lists, content = [""] * len(rows), xml_text(text[start:end])
    else:
        lists, content = _with_words(text, cluster)
    return f"{start_tag(_attributes(rows, lists))}{content}</e>"


def start_tag(attributes: dict[str, str]) -> str:
    """That of an `<e>`, without the attributes that are empty."""
    return f"<e {' '.join(f'{name}={xml_attribute(value)}' for name, value in attributes.items() if value)}>"


def _attributes(rows: list[Row], word_lists: list[str]) -> dict[str, str]:
    """Each lists an entry for each concept of each span, and one for a span that has none."""
    ids, votes, teams, confidences = [], [], [], []
    for row, words in zip(rows, word_lists, strict=True):
        for concept, count in row.concepts or [(NO_CONCEPT, 0)]:
            ids.append(f"{concept}:{row.group}{words}")
            votes.append(str(count or ""))
            teams.append(listed_teams(row.teams))
            confidences.append("" if row.confidence is None else str(row.confidence))
    entries = {"id": ids, "teams": teams, "votes": votes, "confidence": confidences}
    if any(row.notes for row in rows):
        notes = [provenance_fields(row) for row in rows for _ in row.concepts or [None]]
        entries |= {name: [fields.get(name, "") for fields in notes] for name in NOTE_FIELDS}
    return {name: "|".join(values) for name, values in entries.items() if any(values)}


def _with_words(text: str, cluster: Cluster) -> tuple[list[str], str]:
    """Each span's token list, and the text cut into `<w>` at white space and at every span's edges."""
    spans = [row.extents for row in cluster.rows]
    edges = sorted({edge for parts in spans for part in parts for edge in part})
    words = [word.span() for low, high in pairwise(edges) for word in _WORD.finditer(text, low, high)]
    first = {start: number for number, (start, _) in enumerate(words, start=1)}
    last = {end: number for number, (_, end) in enumerate(words, start=1)}
    lists = [
        ":" + ",".join(str(number) for start, end in parts for number in range(first[start], last[end] + 1))
        for parts in spans
    ]
    pieces, position = [], cluster.start
    for number, (start, end) in enumerate(words, start=1):
        pieces.append(f'{xml_text(text[position:start])}<w id="{number}">{xml_text(text[start:end])}</w>')
        position = end
    return lists, "".join(pieces)
