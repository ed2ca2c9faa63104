"""Checking the spans that a person has marked, before anything is stored."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

import harmonizer
from assessment.common.plugins import refusing_bad_input
from assessment.loading import open_annotations, open_corpus, open_equivalents
from assessment.models import Answer, Round
from assessment.models.records import Mention
from assessment.refusals import Refused
from assessment.review.verdicts import as_span, collect_answers, place_of
from assessment.storage import store
from harmonizer.core.corpus import Shard
from harmonizer.core.parts import text_of, tidy_parts
from harmonizer.core.problems import quoted
from harmonizer.core.spans import Spans
from harmonizer.ingest.lists.concepts import read_concept_ids
from harmonizer.review.concept_check import ConceptCheck
from harmonizer.review.concepts import unified_concept
from harmonizer.review.files import typed_concepts

_LONGEST = 10_000
_SHOWN_FAULTS = 10


def checked_mentions(
    round: Round, document: harmonizer.Document, given: Sequence[Mapping[str, Any]]
) -> list[Mention]:
    """Trimmed as runs are. Each has a `group`, `parts` or a `start` and an `end`, and perhaps `concepts`."""
    alone = harmonizer.Corpus([document])
    return [_mention(round, Shard(alone, 0), span) for span in given]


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
    concepts = [concept for text in given.get("concepts", ()) for concept in _concepts(text, group)]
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


def _concepts(text: str, group: str) -> list[str]:
    """In their standard spelling."""
    with refusing_bad_input():
        return [str(unified_concept(concept, group)) for concept in typed_concepts(text)]


@lru_cache(maxsize=1)
def _concept_check(valid_ids: str, equivalents: str) -> ConceptCheck:
    if not valid_ids:
        return ConceptCheck(None, open_equivalents(equivalents))
    with store.as_path(valid_ids) as path:
        return ConceptCheck(read_concept_ids(path), open_equivalents(equivalents))


def check_concepts(round: Round, number: int, document: str, mentions: Sequence[Mention]) -> None:
    """Against the round's list, and the ids of its runs and its reference near this document."""
    if spans := [as_span(document, mention) for mention in mentions if mention["concepts"]]:
        with refusing_bad_input():
            _concept_check(round.valid_ids, round.equivalents).check(spans, _tables_near(round, number))


def check_standing_concepts(round: Round) -> None:
    """The runs or the list may have changed since an id was given, or it was stored before any check."""
    rows = list(Answer.objects.of(round))
    numbers = {row.document: row.number for row in rows if any(v["concepts"] for v in row.verdicts)}
    if not numbers:
        return
    corpus, by_shard = open_corpus(round.corpus), defaultdict[int, list[harmonizer.Span]](list)
    linked = (row for row in rows if row.document in numbers)
    for span in collect_answers(linked, round, corpus, round.equivalents).accepted:
        by_shard[numbers[span.document] // corpus.shard_size].append(span)
    check, faults = _concept_check(round.valid_ids, round.equivalents), list[str]()
    for spans in by_shard.values():
        try:
            check.check(spans, _tables_near(round, numbers[spans[0].document]))
        except harmonizer.InputError as error:
            faults += (f"In {quoted(str(p.document))}, {p.message}" for p in error.problems)
    if faults:
        advice = "Some experts' ids cannot be released. Take those answers back, or edit their spans."
        more = ["There are more."] if faults[_SHOWN_FAULTS:] else []
        raise Refused(" ".join([advice, *faults[:_SHOWN_FAULTS], *more]), "bad-concept")


def _tables_near(round: Round, number: int) -> Iterator[Spans]:
    corpus, runs = open_corpus(round.corpus), round.submissions.counting().filter(exclusion="")
    reference = round.gold_standard or round.reference
    for stored in [*runs.values_list("stored", flat=True), *([reference.stored] if reference else [])]:
        tables = open_annotations(stored, corpus, round.equivalents).tables
        yield from (tables[index] for index in {0, number // corpus.shard_size})
