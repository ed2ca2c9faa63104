"""What a silver standard may say of a span beside its teams and confidence. Each note is `kind=value`."""

from collections.abc import Iterable

EXPERT = "decided_by=expert"
_CONCEPT_CONFIDENCE = "concept_confidence="
_OTHER_CONCEPT = "other_concept="

Notes = Iterable[tuple[str, int]]


def concept_confidence_note(confidence: float) -> str:
    return f"{_CONCEPT_CONFIDENCE}{confidence}"


def other_concept_note(encoded: str) -> str:
    """For a concept that was not chosen. The note's votes are the teams that gave it."""
    return _OTHER_CONCEPT + encoded


def is_by_expert(notes: Notes) -> bool:
    return any(note == EXPERT for note, _ in notes)


def concept_confidence(notes: Notes) -> float | None:
    stated = (note.partition("=")[2] for note, _ in notes if note.startswith(_CONCEPT_CONFIDENCE))
    return max(map(float, stated), default=None)


def other_concepts(notes: Notes) -> list[tuple[str, int]]:
    """Encoded, each with its votes."""
    return [(note.partition("=")[2], votes) for note, votes in notes if note.startswith(_OTHER_CONCEPT)]
