"""Where reviewers agree, and which of their differences an organiser has yet to settle."""

from collections import defaultdict
from collections.abc import Sequence

from assessment.models import Answer, Round
from assessment.models.loading import open_equivalents
from assessment.models.verdicts import Place, as_span, place_of
from harmonizer import Concept
from harmonizer.pipeline import unified_concept


def asked_twice(answers: Sequence[Answer]) -> list[list[Answer]]:
    by_question = defaultdict[int | None, list[Answer]](list)
    for answer in answers:
        by_question[answer.question_id].append(answer)
    return [given for question, given in by_question.items() if question and len(given) > 1]


def differ(answers: Sequence[Answer], round: Round) -> bool:
    """Reviewers agree if they accept the same spans, and those who checked a span's ids gave the same."""
    accepted = {frozenset(place_of(v) for v in answer.verdicts if v["is_right"]) for answer in answers}
    return len(accepted) > 1 or bool(_with_different_ids(answers, round))


def _with_different_ids(answers: Sequence[Answer], round: Round) -> list[list[Answer]]:
    """The answers on each such span. Two questions can lead to one span."""
    by_span = defaultdict[tuple[int, Place], dict[Answer, frozenset[Concept]]](dict)
    for answer in answers:
        for verdict in (verdict for verdict in answer.verdicts if verdict["concepts"]):
            span, equivalents = as_span(answer.document, verdict), open_equivalents(round.equivalents)
            ids = frozenset(unified_concept(concept, span.group, equivalents) for concept in span.concepts)
            by_span[answer.number, place_of(verdict)][answer] = ids
    return [list(given) for given in by_span.values() if len(set(given.values())) > 1]


def open_disagreements(round: Round) -> list[list[Answer]]:
    """Newest first. Taking an answer back settles one, and so does a later edit of its spans."""
    answers, edits = list[Answer](), defaultdict[int, list[Answer]](list)
    for answer in Answer.objects.of(round):
        (answers if answer.question_id else edits[answer.number]).append(answer)
    found = [given for given in asked_twice(answers) if differ(given, round)]
    found += [given for given in _with_different_ids(answers, round) if given not in found]
    unsettled = (
        given for given in found if not any(_settles(edit, given) for edit in edits[given[0].number])
    )
    return sorted(unsettled, key=lambda given: -given[-1].pk)


def _settles(edit: Answer, answers: Sequence[Answer]) -> bool:
    places = {place_of(verdict) for answer in answers for verdict in answer.verdicts}
    linked = {place_of(verdict) for answer in answers for verdict in answer.verdicts if verdict["concepts"]}
    # To confirm a span says nothing about its ids.
    decided = (v for v in edit.verdicts if v["concepts"] or not v["is_right"] or place_of(v) not in linked)
    return edit.pk > answers[-1].pk and not places.isdisjoint(map(place_of, decided))
