"""What a silver standard says of a span beside its place: its teams, its concepts' votes, its confidence."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

from harmonizer.core.annotations import Named, Row
from harmonizer.core.concepts import encode, escaped, semantic_types, shortened
from harmonizer.core.notes import (
    EXPERT,
    concept_confidence,
    concept_confidence_note,
    is_by_expert,
    other_concept_note,
    other_concepts,
)
from harmonizer.formats.base.raw import LabelSet, Provenance
from harmonizer.formats.base.values import whole_number

SUPPORT_FIELDS = ("teams", "votes", "confidence")
NOTE_FIELDS = ("decided_by", "concept_confidence", "other_concepts")
FIELDS = (*SUPPORT_FIELDS, *NOTE_FIELDS)
_CACHED_LISTS = 2**12
_MAX_VOTES = 2**31 - 1


@lru_cache(_CACHED_LISTS)
def listed_teams(teams: Named) -> str:
    return ",".join(escaped(team) for team, _ in teams)


def provenance_fields(row: Row) -> dict[str, str]:
    """As text, which is empty where the span has none."""
    return {
        "teams": listed_teams(row.teams),
        "votes": "|".join(str(votes) for _, votes in row.concepts if votes),
        "confidence": "" if row.confidence is None else str(row.confidence),
    }


def note_fields(row: Row) -> dict[str, str]:
    """Those of `NOTE_FIELDS` that the span has."""
    if not (notes := row.notes):
        return {}
    values = (
        "expert" if is_by_expert(notes) else "",
        "" if (confidence := concept_confidence(notes)) is None else str(confidence),
        ";".join(f"{shortened(concept)}={votes}" for concept, votes in other_concepts(notes)),
    )
    return {name: value for name, value in zip(NOTE_FIELDS, values, strict=True) if value}


def parse_provenance(
    teams: str,
    votes: str,
    confidence: str,
    decided_by: str = "",
    concept_confidence: str = "",
    others: str = "",
) -> Provenance:
    """Other programs use these names in their own ways, so a value that is not like ours counts as none."""
    notes = [(EXPERT, 0)] if decided_by.strip() == "expert" else []
    if (share := _share(concept_confidence)) is not None:
        notes.append((concept_confidence_note(share), 0))
    return Provenance(
        tuple(unquote(team.strip()) for team in teams.split(",") if team.strip()),
        _votes(votes),
        _share(confidence),
        (*notes, *_other_concept_notes(others)),
    )


def _votes(text: str) -> int:
    return min(whole_number(text) or 0, _MAX_VOTES)


def _share(text: str) -> float | None:
    with suppress(ValueError):
        if text and 0 <= (share := float(text.replace(",", "."))) <= 1:
            return share
    return None


def _other_concept_notes(listed: str) -> Iterator[tuple[str, int]]:
    for item in filter(None, listed.split(";")):
        concept, _, votes = item.strip().rpartition("=")
        fields = concept.split(":")
        namespace, identifier, *types = ["", *fields] if len(fields) == 1 else fields
        if identifier and whole_number(votes) is not None:
            encoded = encode(unquote(namespace), unquote(identifier), semantic_types("".join(types)))
            yield other_concept_note(encoded), _votes(votes)


def with_provenance(label_set: LabelSet, fields: Mapping[str, str]) -> LabelSet:
    teams, votes, *rest = (fields.get(name, "") for name in FIELDS)
    if not (teams or votes or any(rest)):
        return label_set
    counts = votes.split("|")
    counts = counts if len(counts) == len(label_set.alternatives) else [""] * len(label_set.alternatives)
    first = parse_provenance(teams, "", *rest)
    # The notes are the span's, so each of its groups needs them only once.
    provenance, labels = [], set[str]()
    for alternative, count in zip(label_set.alternatives, counts, strict=True):
        provenance.append(
            first._replace(votes=_votes(count), notes=() if alternative.label in labels else first.notes)
        )
        labels.add(alternative.label)
    return LabelSet(label_set.alternatives, tuple(provenance))
