"""The job that checks a submission and stores its spans."""

from assessment.jobs.queueing import Commit, enqueue_missing_scores
from assessment.jobs.reading import accept, read_for
from assessment.models import Round, Submission
from harmonizer.corpus import Progress


def validate_submission(submission: Submission, progress: Progress) -> Commit:
    round, format = submission.round, submission.format
    accepted = accept(
        submission, *read_for(round, submission.sha256, submission.groups, format=format, progress=progress)
    )

    def commit() -> None:
        round = submission.round.locked()
        accepted()
        _count_if_newest(round, submission)
        enqueue_missing_scores(round, submission)

    return commit


def _count_if_newest(round: Round, submission: Submission) -> None:
    """It takes the place of an earlier run of its name, or else of the oldest if too many would count."""
    own = round.submissions.filter(team=submission.team_id)
    own.usable().filter(pk=submission.pk).update(counts=True)
    newest = dict(own.counting().order_by("id").values_list("name", "pk"))
    staying = sorted(newest.values(), reverse=True)[: round.counted_runs]
    own.counting().exclude(pk__in=staying).update(counts=False)
