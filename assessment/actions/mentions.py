"""Checking the spans that a person has marked, before anything is stored."""

from collections.abc import Mapping, Sequence
from typing import Any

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
    """Each has a `group`, and `parts` or a `start` and an `end`. It may have `concepts` and its `text`."""
    alone = harmonizer.Corpus([document])
    found = [_mention(round, document, own) for own in given]
    for mention in found:
        with refusing_bad_input():
            answers = harmonizer.collect_answers(
                alone, [harmonizer.Answer(as_span(document.id, mention), True)]
            )
        if not len(answers.tables(Shard(alone, 0), round.trimmed_words)[0]):
            raise Refused(f"{quoted(mention['text'])} is only stop words, which the round trims.", "bad-span")
    return found


def _mention(round: Round, document: harmonizer.Document, given: Mapping[str, Any]) -> Mention:
    (group, parts), groups, length = place_of(given), round.semantic_groups.names, len(document.text)
    if group not in groups:
        raise Refused(f"{quoted(group)} is none of the groups {', '.join(groups)}.", "unknown-label")
    if not all(0 <= start < end <= length for start, end in parts):
        raise Refused(
            f"A span ends after it starts, within the document's {length:,} characters.", "bad-span"
        )
    if sum(end - start for start, end in parts) > _LONGEST:
        raise Refused(f"A span has at most {_LONGEST:,} characters.", "bad-span")
    if not (parts := tidy_parts(document.text, parts)):
        raise Refused("The span has nothing but white space.", "bad-span")
    if (text := text_of(document.text, parts)) != (given.get("text") or text):
        raise Refused(f"The document has {quoted(text)} there, not {quoted(given['text'])}.", "bad-span")
    concepts = [str(concept) for own in given.get("concepts", ()) for concept in parse_concepts(own)]
    return {"parts": [list(part) for part in parts], "group": group, "text": text, "concepts": concepts}
