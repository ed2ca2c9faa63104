"""Checking the spans that a person has marked, before anything is stored."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import harmonizer
from assessment.actions.plugins import refusing_bad_input
from assessment.models import Round
from assessment.models.records import Mention
from assessment.models.verdicts import as_span, place_of
from assessment.refusals import Refused
from harmonizer.pipeline import parse_concepts
from harmonizer.problems import quoted
from harmonizer.tables import Shard, text_of, tidy_parts

_LONGEST = 10_000


def checked_mentions(
    round: Round, document: harmonizer.Document, given: Sequence[Mapping[str, Any]]
) -> list[Mention]:
    """Trimmed as runs are. Each has a `group`, `parts` or a `start` and an `end`, and perhaps `concepts`."""
    alone = harmonizer.Corpus([document])
    return [_mention(round, Shard(alone, 0), own) for own in given]


def _mention(round: Round, alone: Shard, given: Mapping[str, Any]) -> Mention:
    (group, parts), groups, (document,) = place_of(given), round.semantic_groups.names, alone.documents
    if group not in groups:
        raise Refused(f"{quoted(group)} is none of the groups {', '.join(groups)}.", "unknown-label")
    if not all(0 <= start < end <= len(document.text) for start, end in parts):
        message = f"A span ends after it starts, within the document's {len(document.text):,} characters."
        raise Refused(message, "bad-span")
    if sum(end - start for start, end in parts) > _LONGEST:
        raise Refused(f"A span has at most {_LONGEST:,} characters.", "bad-span")
    if not (parts := tidy_parts(document.text, parts)):
        raise Refused("The span has nothing but white space.", "bad-span")
    if len(parts) > 1 and not round.keep_parts:
        raise Refused(
            "This round takes a mention as one stretch, from its first word to its last.", "bad-span"
        )
    concepts = [concept for text in given.get("concepts", ()) for concept in _concepts(text)]
    whole = {"parts": parts, "group": group, "text": text_of(document.text, parts), "concepts": concepts}
    with refusing_bad_input():
        answers = harmonizer.collect_answers(
            alone.corpus, [harmonizer.Answer(as_span(document.id, whole), True)]
        )
    if not len(trimmed := answers.tables(alone, round.trimmed_words)[0]):
        raise Refused(f"{quoted(str(whole['text']))} is only stop words, which the round trims.", "bad-span")
    (parts,) = trimmed.parts_of(np.arange(1))
    text = text_of(document.text, parts)
    return {"parts": [list(part) for part in parts], "group": group, "text": text, "concepts": concepts}


def _concepts(text: str) -> list[str]:
    """An expert's concept is taken as certain, so a slip of the hand must not become one."""
    found = parse_concepts(text)
    ids = [own.identifier for own in found if own.namespace or any(map(str.isdigit, own.identifier))]
    if text.strip() and not (found and len(" ".join(ids).split()) == len(ids) == len(found)):
        message = f"{quoted(text)} is not a concept id. Write it as MESH:D001943, with | between several."
        raise Refused(message, "bad-concept")
    return [str(concept) for concept in found]
