"""Experts' verdicts on spans. They name no run and no method, so they hold for any build."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from harmonizer.core.annotations import Annotations, Span
from harmonizer.core.arrays import Mask
from harmonizer.core.corpus import Corpus, Shard
from harmonizer.core.groups import SemanticGroups
from harmonizer.core.signature import digest_of
from harmonizer.core.spans import Spans, contained_rows
from harmonizer.core.trimming import trim_spans
from harmonizer.io.reading import annotate


class Answer(NamedTuple):
    """An expert's verdict on a span. If it `is_right` and has concepts, those replace the voted ones."""

    span: Span
    is_right: bool


@dataclass(frozen=True, eq=False)
class Answers:
    """The spans that experts accepted and those that they rejected. Get them from `collect_answers`."""

    accepted: Annotations
    rejected: Annotations

    def __len__(self) -> int:
        return len(self.accepted) + len(self.rejected)

    @property
    def digest(self) -> str:
        """Of the verdicts that hold, whatever their order and the file that they came from."""
        return digest_of([self.accepted.digest, self.rejected.digest])

    @property
    def documents(self) -> Mask:
        return self.accepted.covered | self.rejected.covered

    def tables(self, shard: Shard, stop_words: Collection[str]) -> tuple[Spans, Spans]:
        """The accepted and the rejected spans, trimmed. Two that become one are accepted if either is."""
        layers = self.accepted, self.rejected
        yes, no = (trim_spans(shard, layer.tables[shard.index], stop_words) for layer in layers)
        return yes, no.where(~contained_rows(no, yes))


def collect_answers(corpus: Corpus, answers: Iterable[Answer]) -> Answers:
    """Of several answers on one span the last holds. Raises `InputError` if a span is not in the corpus.

    A rejection that names only other concepts than an acceptance does not undo it: together they correct the
    span's concept. Nor does an acceptance without concepts undo the concepts of an earlier one.
    """
    latest: dict[object, Answer] = {}
    for span, is_right in answers:
        earlier = latest.get(place := (span.document, span.start, span.end, span.group, span.parts))
        if earlier and earlier.is_right and not is_right and _name_other_concepts(earlier.span, span):
            continue
        if earlier and is_right and not span.concepts:
            span = replace(span, concepts=earlier.span.concepts)
        latest[place] = Answer(span if is_right else replace(span, concepts=()), is_right)
    names = sorted({span.group for span, _ in latest.values()})
    groups = SemanticGroups(names or None, as_spelt=True)
    ordered = sorted(latest.values(), key=lambda answer: answer.span.document)
    accepted, rejected = (
        annotate(corpus, (span for span, own in ordered if own == is_right), groups=groups, documents=())
        for is_right in (True, False)
    )
    return Answers(accepted, rejected)


def _name_other_concepts(one: Span, other: Span) -> bool:
    return bool(one.concepts and other.concepts) and set(one.concepts) != set(other.concepts)
