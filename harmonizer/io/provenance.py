"""What a silver standard says of a span beside its place: its teams, its concepts' votes, its confidence."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

from harmonizer.core.annotations import Named, Row
from harmonizer.core.concepts import escaped, shortened
from harmonizer.core.notes import concept_confidence, is_by_expert, other_concepts
from harmonizer.io.offsets import whole_number
from harmonizer.io.raw import LabelSet, Provenance

FIELDS = ("teams", "votes", "confidence")
NOTE_FIELDS = ("decided_by", "concept_confidence", "other_concepts")
_CACHED_LISTS = 2**12
_MAX_VOTES = 2**31 - 1


@lru_cache(_CACHED_LISTS)
def listed_teams(teams: Named) -> str:
    return ",".join(escaped(team) for team, _ in teams)


def provenance_fields(row: Row) -> dict[str, str]:
    """As text, which is empty where the span has none."""
    concepts, teams, confidence = row[3:6]
    return {
        "teams": listed_teams(teams),
        "votes": "|".join(str(votes) for _, votes in concepts if votes),
        "confidence": "" if confidence is None else str(confidence),
    }


def note_fields(row: Row) -> dict[str, str]:
    """Those of `NOTE_FIELDS` that the span has. They are written, and never read back."""
    if not (notes := row[7]):
        return {}
    values = (
        "expert" if is_by_expert(notes) else "",
        str(concept_confidence(notes) or ""),
        ";".join(f"{shortened(concept)}={votes}" for concept, votes in other_concepts(notes)),
    )
    return {name: value for name, value in zip(NOTE_FIELDS, values, strict=True) if value}


def parse_provenance(teams: str, votes: str, confidence: str) -> Provenance:
    """Other programs use these names in their own ways, so a value that is not like ours counts as none."""
    share = None
    with suppress(ValueError):
        share = float(confidence.replace(",", "."))
    return Provenance(
        tuple(unquote(team.strip()) for team in teams.split(",") if team.strip()),
        min(whole_number(votes) or 0, _MAX_VOTES),
        share if share is not None and 0 <= share <= 1 else None,
    )


def with_provenance(label_set: LabelSet, fields: Mapping[str, str]) -> LabelSet:
    teams, votes, confidence = (fields.get(name, "") for name in FIELDS)
    if not (teams or votes or confidence):
        return label_set
    counts = votes.split("|")
    counts = counts if len(counts) == len(label_set.alternatives) else [""] * len(label_set.alternatives)
    return LabelSet(
        label_set.alternatives, tuple(parse_provenance(teams, count, confidence) for count in counts)
    )
