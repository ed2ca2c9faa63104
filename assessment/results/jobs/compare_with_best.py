"""The job that finds the runs on a leaderboard that are significantly worse than its best."""

from django.db.models import QuerySet

from assessment.jobs.queueing import Commit, enqueue
from assessment.models import Job, Release, Round, Standing
from assessment.models.loading import open_annotations, open_corpus
from assessment.visibility.gold import open_reference
from harmonizer.metrics.shared.scores import ALL_GROUPS
from harmonizer.pipeline.ranking import against_best


def _board(round_id: int, release: Release) -> QuerySet[Standing]:
    ranked = Standing.objects.ranked().filter(round=round_id, release=release, group=ALL_GROUPS)
    return ranked.order_by("-f1", "submission_id")


def enqueue_rank_test(round: Round, release: Release) -> None:
    """Once a board's reports are made, if it has a run that has not been tested against its present best."""
    board = _board(round.pk, release)
    top = list(board.values_list("submission", flat=True)[:2])
    if len(top) < 2 or not board.exclude(tested_against=top[0]).exists():
        return
    scoring = release.jobs.filter(kind=Job.Kind.SCORE, submission__round=round, state__in=Job.UNFINISHED)
    waiting = (Job.State.QUEUED, Job.State.RUNNING, Job.State.FAILED)
    tests = release.jobs.filter(kind=Job.Kind.RANK_TEST, options__round=round.pk, state__in=waiting)
    if not (scoring.exists() or tests.exists()):
        enqueue(Job.Kind.RANK_TEST, release=release, options={"round": round.pk})


def compare_with_best(round_id: int, release: Release) -> Commit:
    round, board = (
        Round.objects.get(pk=round_id),
        list(_board(round_id, release).select_related("submission")),
    )
    if not board:
        return lambda: None
    best, corpus = board[0], open_corpus(round.corpus)
    # All of them again, since the correction for many tests depends on the whole board.
    verdicts = against_best(
        {row.pk: open_annotations(row.submission.stored, corpus, release.equivalents) for row in board},
        open_reference(release, corpus),
        best=best.pk,
        metric=round.metric,
        scored=round.scored_documents(release),
        stop_words=round.trimmed_words,
    )

    def commit() -> None:
        for verdict in verdicts:
            Standing.objects.filter(pk=verdict.run).update(
                tested_against=best.submission, is_worse=verdict.is_worse
            )
        enqueue_rank_test(round.locked(), release)

    return commit
