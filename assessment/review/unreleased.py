from assessment.models import Answer, Release
from assessment.models.reviews import AnswerQuerySet


def newer_answers(release: Release) -> AnswerQuerySet:
    return Answer.objects.of(release.round).filter(pk__gt=release.answered_through)


def taken_back(release: Release) -> int:
    """How many of the answers in it have been taken back since. Only a new build is without them."""
    said, found = Answer.objects.given_for(release.round).filter(is_skip=False), 0
    for own in release.lineage:
        since = own.corrects.answered_through if own.corrects else 0
        found += said.filter(pk__gt=since, pk__lte=own.answered_through, undone_at__gt=own.created_at).count()
    return found
