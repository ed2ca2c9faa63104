"""How far a review has come, and what a release's audit says."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

from django.db.models import Count

from assessment.models import Answer, Release, Review
from assessment.models.verdicts import place_of
from assessment.rendering import charts

_RECENT = 50
_MOST_POINTS = 200


@dataclass
class ReviewProgress:
    review: Review

    @cached_property
    def _overturns(self) -> list[bool]:
        return list(Answer.objects.of(self.review.round).values_list("overturns", flat=True))

    @property
    def answers(self) -> int:
        return len(self._overturns)

    @property
    def waiting(self) -> int:
        return self.review.questions.exclude(answers__in=Answer.objects.standing()).count()

    @property
    def recent(self) -> dict[str, int]:
        asked = self.review.round.answers.standing().exclude(question=None)
        last = list(asked.order_by("-id").values_list("overturns", flat=True)[:_RECENT])
        return {"answers": len(last), "overturned": sum(last)}

    @property
    def audited(self) -> int:
        return self.review.sentences.exclude(done_at=None).count()

    @cached_property
    def _asked_twice(self) -> list[list[Answer]]:
        answers, by_question = self.review.round.answers.standing().exclude(question=None), defaultdict(list)
        twice = answers.order_by().values("question").annotate(given=Count("pk")).filter(given__gt=1)
        for answer in answers.filter(question__in=twice.values("question")):
            by_question[answer.question_id].append(answer)
        return list(by_question.values())

    @property
    def asked_twice(self) -> int:
        return len(self._asked_twice)

    @cached_property
    def disagreements(self) -> list[list[Answer]]:
        """Reviewers agree if they accept the same spans. Newest first."""
        return [
            answers
            for answers in reversed(self._asked_twice)
            if len({frozenset(place_of(v) for v in own.verdicts if v["is_right"]) for own in answers}) > 1
        ]

    @property
    def agreed(self) -> int:
        return self.asked_twice - len(self.disagreements)

    @property
    def by_person(self) -> dict[str, int]:
        counted = self.review.round.answers.standing().values("username").annotate(given=Count("pk"))
        return dict(counted.order_by("username").values_list("username", "given"))

    def chart(self) -> charts.Lines:
        direct = list(enumerate(accumulate(self._overturns, initial=0)))
        # From the end, so that the last point is always there.
        thinned = direct[:: -(len(direct) // _MOST_POINTS + 1)][::-1]
        taught = tuple((point["answers"], point["changed"]) for point in self.review.history)
        series = (
            ("Spans changed, with what the answers taught", taught),
            ("Answers that changed a span", tuple(thinned)),
        )
        return charts.Lines("Answers", series)


def quality_rows(release: Release) -> list[dict[str, Any]]:
    """For each group, its estimates under the names of their measures."""
    rows = defaultdict[str, dict[str, Any]](dict)
    for estimate in release.quality.get("estimates", ()):
        rows[estimate["group"]][estimate["measure"]] = estimate
    return [{"group": group, **measures} for group, measures in rows.items()]
