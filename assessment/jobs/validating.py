"""The job that checks a submission and stores its spans."""

from typing import Any

from assessment import counting
from assessment.jobs.queueing import Commit, enqueue_missing_scores, updating
from assessment.jobs.reading import accept, read_for
from assessment.models import Submission, Upload
from harmonizer import Receipt
from harmonizer.corpus import Progress


def validate_submission(submission: Submission, progress: Progress) -> Commit:
    annotations, receipt = read_for(
        submission.round, submission.sha256, submission.groups, format=submission.format, progress=progress
    )
    if not receipt.kept:
        # Accepted, it would use a slot and take the place of a good run, to score zero.
        reasons = [warning.as_dict() for warning in receipt.warnings if warning.code in receipt.left_out]
        problems = [_nothing_kept(submission, receipt), *reasons]
        return updating(submission, state=Upload.State.REJECTED, problems=problems)
    accepted = accept(submission, annotations, receipt)

    def commit() -> None:
        round = submission.round.locked()
        accepted()
        if round.submissions.usable().filter(pk=submission.pk).exists():
            counting.count_new(round, submission)
        enqueue_missing_scores(round, submission)

    return commit


def _nothing_kept(submission: Submission, receipt: Receipt) -> dict[str, Any]:
    if receipt.mentions:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in receipt.left_out.items())
        message = f"Every mention in the file was left out: {reasons}."
    else:
        message = "The file has no mentions."
    groups = " or ".join(submission.groups or submission.round.semantic_groups.names)
    advice = f"Upload your system's output, with its mentions labelled {groups}."
    return {"code": "nothing-kept", "line": None, "document": None, "message": message, "advice": advice}
