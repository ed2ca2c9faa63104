"""The job that finds the runs on a leaderboard that are significantly worse than its best."""

from django.db.models import QuerySet

from assessment.jobs.queueing import enqueue
from assessment.loading import open_annotations, open_corpus
from assessment.models import Job, Release, Round, Standing, Worker
from assessment.models.jobs import Commit, JobKind
from assessment.visibility.gold_in_use import open_reference
from harmonizer.metrics.shared.scores import ALL_GROUPS
from harmonizer.pipeline.level_with_best import against_best


def _board(round_id: int, release: Release) -> QuerySet[Standing]:
    ranked = Standing.objects.ranked().filter(round=round_id, release=release, group=ALL_GROUPS)
    return ranked.order_by("-f1", "submission_id")


def enqueue_rank_test(round: Round, release: Release) -> None:
    """Once a board's reports are made, if it has a run that has not been tested against its present best."""
    board = _board(round.pk, release)
    top = list(board.values_list("submission", flat=True)[:2])
    if len(top) < 2 or not board.exclude(tested_against=top[0]).exists():
        return
    scoring = release.jobs.of_kind("score").unfinished().filter(round=round)
    tests = release.jobs.of_kind("rank-test").filter(options__round=round.pk).exclude(state=Job.State.DONE)
    if not (scoring.exists() or tests.exists()):
        enqueue("rank-test", release, round=round.pk)


@JobKind("rank-test", "Test the runs against the best", Release, queue=Worker.MEDIUM)
def compare_with_best(job: Job, release: Release) -> Commit:
    round = Round.objects.get(pk=job.options["round"])
    board = list(_board(round.pk, release).select_related("submission"))
    if not board:
        return lambda: None
    best, corpus = board[0], open_corpus(round.corpus)
    # All of them again, since the correction for many tests depends on the whole board.
    verdicts = against_best(
        {row.pk: open_annotations(row.submission.stored, corpus, release.equivalents) for row in board},
        open_reference(release, corpus),
        best=best.pk,
        metric=round.metric,
        scored=round.scored_documents(against_gold=release.is_gold),
        stop_words=round.trimmed_words,
    )

    def commit() -> None:
        for verdict in verdicts:
            Standing.objects.filter(pk=verdict.run).update(
                tested_against=best.submission, is_worse=verdict.is_worse
            )
        enqueue_rank_test(round.locked(), release)

    return commit
