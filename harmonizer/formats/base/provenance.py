"""What a silver standard says of a span beside its place: its teams, its concepts' votes, its confidence."""

from collections.abc import Iterable, Iterator, Mapping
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
    """Those of `FIELDS` that the span has, as text."""
    fields = {
        "teams": listed_teams(row.teams),
        "votes": "|".join(str(votes) for _, votes in row.concepts if votes),
        "confidence": "" if row.confidence is None else str(row.confidence),
    }
    if notes := row.notes:
        fields["decided_by"] = "expert" if is_by_expert(notes) else ""
        fields["concept_confidence"] = "" if (share := concept_confidence(notes)) is None else str(share)
        fields["other_concepts"] = ";".join(f"{shortened(id)}={votes}" for id, votes in other_concepts(notes))
    return {name: value for name, value in fields.items() if value}


def parse_provenance(values: Iterable[str]) -> Provenance:
    """From the values of `FIELDS`. Other programs use these names too, so one unlike ours counts as none."""
    teams, votes, confidence, decided_by, concept_confidence, others = values
    notes = [(EXPERT, 0)] if decided_by.strip() == "expert" else []
    if (share := _share(concept_confidence)) is not None:
        notes.append((concept_confidence_note(share), 0))
    names = tuple(unquote(team.strip()) for team in teams.split(",") if team.strip())
    return Provenance(names, _votes(votes), _share(confidence), (*notes, *_other_concept_notes(others)))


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
    if not any(values := [fields.get(name, "") for name in FIELDS]):
        return label_set
    counts = fields.get("votes", "").split("|")
    counts = counts if len(counts) == len(label_set.alternatives) else [""] * len(label_set.alternatives)
    first = parse_provenance(values)
    # The notes are the span's, so each of its groups needs them only once.
    provenance, labels = [], set[str]()
    for alternative, count in zip(label_set.alternatives, counts, strict=True):
        notes = () if alternative.label in labels else first.notes
        provenance.append(first._replace(votes=_votes(count), notes=notes))
        labels.add(alternative.label)
    return LabelSet(label_set.alternatives, tuple(provenance))
