"""What people said about spans, as the harmonizer's objects."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import harmonizer
from assessment.models import Answer, Release, Round
from assessment.models.loading import open_annotations, with_equivalents
from assessment.models.records import AppliedAnswers
from assessment.storage import store
from harmonizer.pipeline import Lessons, parse_concepts
from harmonizer.storage import save_annotations
from harmonizer.tables import Parts

Place = tuple[str, Parts]


def place_of(mention: Mapping[str, Any]) -> Place:
    """The group and the parts of a `Mention`, or of a question's reading."""
    parts = mention.get("parts") or [(mention["start"], mention["end"])]
    return mention["group"], tuple((start, end) for start, end in parts)


def as_span(document: str, mention: Mapping[str, Any]) -> harmonizer.Span:
    group, parts = place_of(mention)
    concepts = tuple(concept for text in mention["concepts"] for concept in parse_concepts(text))
    return harmonizer.Span(
        document,
        parts[0][0],
        parts[-1][1],
        group,
        mention["text"],
        concepts,
        parts=parts if parts[1:] else (),
    )


def verdicts_of(answers: Iterable[Answer], round: Round) -> Iterator[harmonizer.Answer]:
    """Of two answers to one question the later holds. The earlier only lends its concepts to the same span.

    An earlier round may have had other groups.
    """
    answers, groups = list(answers), round.semantic_groups.names
    last = {answer.question_id: answer for answer in answers}
    for answer in answers:
        verdicts = answer.verdicts
        if answer.question_id and (final := last[answer.question_id]) is not answer:
            accepted = {place_of(verdict) for verdict in final.verdicts if verdict["is_right"]}
            verdicts = [
                verdict for verdict in verdicts if verdict["is_right"] and place_of(verdict) in accepted
            ]
        for verdict in verdicts:
            if verdict["group"] in groups:
                yield harmonizer.Answer(as_span(answer.document, verdict), verdict["is_right"])


def collected(
    answers: Iterable[Answer], round: Round, corpus: harmonizer.Corpus, equivalents: str = ""
) -> harmonizer.Answers:
    found = harmonizer.collect_answers(corpus, verdicts_of(answers, round))
    return harmonizer.Answers(with_equivalents(found.accepted, equivalents), found.rejected)


def store_answers(release: Release, corpus: harmonizer.Corpus) -> AppliedAnswers:
    """Those that it was asked for with. They are copied, since one may be taken back later."""
    since = release.corrects.answered_through if release.corrects else 0
    rows = Answer.objects.of(release.round).filter(pk__gt=since, pk__lte=release.answers["through"])
    answers = collected(rows, release.round, corpus, release.equivalents)
    with store.staged() as files:
        accepted, rejected = (save_annotations(own, files) for own in (answers.accepted, answers.rejected))
    return {
        "through": release.answers["through"],
        "count": len(rows),
        "accepted": accepted,
        "rejected": rejected,
    }


def open_answers(stored: AppliedAnswers, corpus: harmonizer.Corpus) -> harmonizer.Answers:
    return harmonizer.Answers(
        open_annotations(stored["accepted"], corpus), open_annotations(stored["rejected"], corpus)
    )


def store_lessons(lessons: Lessons) -> str:
    with store.staged() as files:
        return files.put(json.dumps(lessons.as_dict()).encode())


def open_lessons(digest: str) -> Lessons:
    return Lessons.from_dict(json.loads(store.Files().get(digest)))
