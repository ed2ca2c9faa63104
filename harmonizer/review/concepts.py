"""The concepts that experts give, on the spans that they accepted and on the same names nearby."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harmonizer.core.annotations import Named
from harmonizer.core.arrays import Ints, distinct_rows, ints, kinds_of_rows, numbered
from harmonizer.core.concepts import Concept, decode, encode, has_identifier, identity
from harmonizer.core.corpus import Shard
from harmonizer.core.name_lists import NameLists
from harmonizer.core.namespaces import standard
from harmonizer.core.notes import concept_confidence_note, other_concept_note, other_concepts
from harmonizer.core.spans import Spans
from harmonizer.ingest.lists.equivalents import Equivalents

# The confidence in an expert's concept for another mention of the name in that document.
_SAME_NAME = 0.95

NO_CONCEPT = Concept("", "NIL")
"""As an answer's only concept, it says that the span is right and its voted concepts are not."""
HOW_TO_WRITE = "Write it as MESH:D001943, with | between several, or NIL if no id is right."
_NIL = identity(encode(NO_CONCEPT.namespace, NO_CONCEPT.identifier, ()))


def unified_concept(concept: Concept, group: str, equivalents: Equivalents | None = None) -> Concept:
    """In its standard spelling, or the concept that stands for it."""
    encoded = encode(*standard(concept.namespace, concept.identifier, group), concept.semantic_types)
    return decode(equivalents.standing_for(encoded) if equivalents else encoded)


def with_experts_concepts(shard: Shard, spans: Spans, accepted: Spans, rows: Ints, is_linked: bool) -> Spans:
    """`rows` are the places of the `accepted` among the `spans`. The concepts that lose keep their votes.

    If each span `is_linked` to one concept, the document's other mentions of the name get the expert's too.
    After `NO_CONCEPT` they lose theirs only if it is one that the expert has turned down.
    """
    stated = accepted.concepts.whose_name(has_identifier)
    if not len(stated.span):
        return spans
    source = np.full(len(spans), -1)
    with_id = np.unique(stated.span)
    if is_linked:
        name = kinds_of_rows(spans.document, spans.group, numbered(map(str.lower, shard.mentions(spans)))[0])
        firsts = with_id[distinct_rows(name[rows[with_id]])[0]]
        source[name[rows[firsts]]] = firsts
        source = source[name]
    source[rows[with_id]] = with_id
    changed = np.flatnonzero(source >= 0)
    links = stated.of_rows(source[changed]).moved(changed).by_span(len(spans))
    notes = spans.notes.by_span(len(spans))
    before, is_answered = spans.concepts.by_span(len(spans)), set(rows[with_id].tolist())
    concepts = list(before)
    for row in changed.tolist():
        given = [name for name, _ in links[row] if identity(name) != _NIL]
        if not given and _identities(before[row]).isdisjoint(_identities(before[rows[source[row]]])):
            continue
        voted = [*before[row], *other_concepts(notes[row])]
        votes, chosen = {identity(name): count for name, count in voted}, set(map(identity, given))
        concepts[row] = tuple((name, votes.get(identity(name), 0)) for name in given)
        notes[row] = tuple(
            (other_concept_note(name), n) for name, n in voted if n and identity(name) not in chosen
        )
        if given:
            notes[row] += ((concept_confidence_note(1.0 if row in is_answered else _SAME_NAME), 0),)
    return replace(spans, concepts=_name_lists(concepts).pooled(identity), notes=_name_lists(notes).pooled())


def with_concepts_of(spans: Spans, rows: Ints, others: Spans) -> Spans:
    """The `rows` get the concepts of as many `others`, with their votes and their confidence."""
    concepts, notes = spans.concepts.by_span(len(spans)), spans.notes.by_span(len(spans))
    taken = zip(others.concepts.by_span(len(others)), others.notes.by_span(len(others)), strict=True)
    for row, pair in zip(rows.tolist(), taken, strict=True):
        concepts[row], notes[row] = pair
    return replace(spans, concepts=_name_lists(concepts).pooled(identity), notes=_name_lists(notes).pooled())


def _identities(concepts: Named) -> set[str]:
    return {identity(name) for name, _ in concepts}


def _name_lists(by_span: Sequence[Named]) -> NameLists:
    links = NameLists.from_lists([[name for name, _ in pairs] for pairs in by_span])
    return replace(links, votes=ints(votes for pairs in by_span for _, votes in pairs))
