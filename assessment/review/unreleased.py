"""The experts' answers that have been given or taken back since a release was built."""

from assessment.models import Answer, Release
from assessment.models.reviews import AnswerQuerySet


def newer_answers(release: Release) -> AnswerQuerySet:
    return Answer.objects.of(release.round).filter(pk__gt=release.answered_through)


def taken_back(release: Release) -> int:
    """How many of the answers in it have been taken back since. Only a new build is without them."""
    answers, count = Answer.objects.given_for(release.round).filter(is_skip=False), 0
    for version in release.lineage:
        since = version.corrects.answered_through if version.corrects else 0
        added = answers.filter(pk__gt=since, pk__lte=version.answered_through)
        count += added.filter(undone_at__gt=version.created_at).count()
    return count
