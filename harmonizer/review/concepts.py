"""The concepts that experts give, on the spans that they accepted and on the same names nearby."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harmonizer.core.annotations import Named
from harmonizer.core.arrays import Ints, Mask, distinct_rows, ints, kinds_of_rows, numbered
from harmonizer.core.concepts import has_identifier, identity
from harmonizer.core.corpus import Shard
from harmonizer.core.links import Links
from harmonizer.core.notes import concept_confidence_note, other_concept_note, other_concepts
from harmonizer.core.spans import Spans

# The confidence in an expert's concept for another mention of the name in that document.
_SAME_NAME = 0.95


def with_experts_concepts(shard: Shard, spans: Spans, accepted: Spans, rows: Ints, is_linked: bool) -> Spans:
    """`rows` are the places of the `accepted` among the `spans`. The concepts that lose keep their votes.

    If each span `is_linked` to one concept, the document's other mentions of the name get the expert's too.
    """
    stated = accepted.concepts
    stated = _only(
        stated, np.array([has_identifier(name) for name in stated.names], dtype=bool)[stated.value]
    )
    if not len(stated.span):
        return spans
    source = np.full(len(spans), -1)
    own = np.unique(stated.span)
    if is_linked:
        name = kinds_of_rows(spans.document, spans.group, numbered(map(str.lower, shard.mentions(spans)))[0])
        firsts = own[distinct_rows(name[rows[own]])[0]]
        source[name[rows[firsts]]] = firsts
        source = source[name]
    source[rows[own]] = own
    changed = np.flatnonzero(source >= 0)
    links, notes = (
        stated.of_rows(source[changed]).moved(changed).by_span(len(spans)),
        spans.notes.by_span(len(spans)),
    )
    concepts, is_answered = spans.concepts.by_span(len(spans)), set(rows[own].tolist())
    for row in changed.tolist():
        voted = [*concepts[row], *other_concepts(notes[row])]
        votes, chosen = (
            {identity(name): count for name, count in voted},
            {identity(name) for name, _ in links[row]},
        )
        concepts[row] = tuple((name, votes.get(identity(name), 0)) for name, _ in links[row])
        notes[row] = tuple(
            (other_concept_note(name), n) for name, n in voted if n and identity(name) not in chosen
        )
        notes[row] += ((concept_confidence_note(1.0 if row in is_answered else _SAME_NAME), 0),)
    return replace(spans, concepts=_links(concepts).pooled(identity), notes=_links(notes).pooled())


def _only(links: Links, keep: Mask) -> Links:
    return Links(links.span[keep], links.value[keep], links.votes[keep], links.names)


def _links(by_span: Sequence[Named]) -> Links:
    links = Links.from_lists([[name for name, _ in own] for own in by_span])
    return replace(links, votes=ints(votes for own in by_span for _, votes in own))
