"""Runs that are nearly copies of answers which their teams could download. They get no rank."""

from assessment.models import Release, Report, Round, Submission
from assessment.policy import access
from harmonizer.tables import ALL_GROUPS

# The thresholds are those of screening. A few spans can be the same by honest work.
_FEWEST_SPANS = 20
_F1_IN_ONE_GROUP, _F1_IN_SEVERAL = 0.985, 0.96
_PART_F1, _PART_PRECISION = 0.85, 0.995


def _could_be_copied(run: Submission, release: Release) -> bool:
    """Whether the run's team could have had the answers that it is scored on."""
    if run.team.is_seed or not release.published_at or release.published_at > run.received_at:
        return False
    if release.is_gold:
        return access.is_handed_out(release)
    return not run.round.hidden_documents and release.round.state != Round.State.DRAFT


def _is_near(report: Report) -> bool:
    scores = {score["group"]: score for score in report.scores if score["match"] == "exact"}
    total = scores.pop(ALL_GROUPS)
    f1, precision = total["f1"] or 0, total["precision"] or 0
    is_one_group = sum(bool(score["reference"]) for score in scores.values()) == 1
    is_whole = f1 >= (_F1_IN_ONE_GROUP if is_one_group else _F1_IN_SEVERAL)
    is_part = f1 >= _PART_F1 and precision >= _PART_PRECISION
    return total["submitted"] >= _FEWEST_SPANS and (is_whole or is_part)


def is_copy(report: Report) -> bool:
    run, release = report.submission, report.release
    if not ((run.sha256 == release.sha256 or _is_near(report)) and _could_be_copied(run, release)):
        return False
    # A file that voted in the release came before it.
    voters = Submission.objects.filter(pk__in=[voter["submission"] for voter in release.runs])
    return not voters.filter(sha256=run.sha256, team=run.team_id).exists()


def unmarked_copies(round: Round) -> list[Submission]:
    """Those of an open round that an earlier version ranked. They lose their rank if an organiser agrees."""
    if round.state != Round.State.OPEN or round.reference is None or round.hidden_documents:
        return []
    runs = round.submissions.counting().filter(is_copy=None, team__is_seed=False)
    reports = Report.objects.in_brief().filter(release=round.reference, submission__in=runs)
    return [
        report.submission
        for report in reports.select_related(
            "submission__team", "submission__round__corpus", "release__round"
        )
        if is_copy(report)
    ]
