"""A run's report, and a round's leaderboards."""

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import RoundViewSet, checked, download_action, download_query, refusal
from assessment.common.downloads import attachment
from assessment.common.serializers import RefusalSerializer
from assessment.models import Job, Submission, Upload
from assessment.results import exports
from assessment.results.leaderboard import Leaderboard, default_release
from assessment.results.reports import ShownReport
from assessment.results.serializers import ReportSerializer
from assessment.submissions.api import SubmissionViewSet
from assessment.visibility import access

_RELEASE = serializers.IntegerField(
    required=False, min_value=1, max_value=2**53, help_text="A release's id. By default the current one."
)
_ReportQuery = download_query(["json", "csv", "html"], release=_RELEASE)
_ResultsQuery = download_query(exports.RESULTS, release=_RELEASE)


class Reports(SubmissionViewSet):
    @download_action({200: ReportSerializer, 404: RefusalSerializer}, _ReportQuery)
    def report(self, request: Request, pk: str) -> HttpResponseBase:
        """The scores against a silver standard. While there are none, 404 with a code that says why."""
        submission, asked = self.get_object(), checked(_ReportQuery, request.query_params)
        kind = asked.pop("as", None)
        # Jobs before reports, or one that ends in between would be missed.
        unfinished = access.unfinished_reports(request.user, submission)
        jobs = [job for job in unfinished if asked.get("release") in (None, job.against_id)]
        reports = access.reports(request.user).filter(submission=submission, **asked)
        if not asked and (official := submission.round.gold_standard):
            reports = reports.filter(release=official)
        if not (report := reports.first()):
            return refusal(*self._why_not(submission, jobs), 404)
        shown, name = ShownReport(report, request.user), f"{submission.round.slug}-report-{report.pk}.{kind}"
        if kind in ("csv", "html"):
            return attachment(shown.as_csv() if kind == "csv" else shown.as_html(), name, f"text/{kind}")
        headers = {"Content-Disposition": f'attachment; filename="{name}"'} if kind else {}
        return Response(ReportSerializer(report, context={"shown": shown}).data, headers=headers)

    def _why_not(self, submission: Submission, jobs: list[Job]) -> tuple[str, str]:
        if submission.state == Upload.State.REJECTED:
            return "rejected", "The upload was rejected, so it has no report."
        if submission.withdrawn_at:
            return "withdrawn", "The run was withdrawn before it had a report."
        if submission.state == Upload.State.PENDING or any(job.state in Job.UNFINISHED for job in jobs):
            return "report-pending", "The report is not ready yet."
        if jobs or submission.state == Upload.State.FAILED:
            return "server-fault", "A fault of ours stopped the report. An organiser can retry it."
        if not access.may_see_scores(self.request.user, submission.round):
            return "blind", "The round is blind: only organisers see its scores."
        return "no-reference", "There is no gold or silver standard to score this run against."


class Results(RoundViewSet):
    @download_action({200: OpenApiTypes.OBJECT, 404: RefusalSerializer}, _ResultsQuery)
    def results(self, request: Request, slug: str) -> HttpResponseBase:
        """The leaderboards of all groups, as JSON, CSV or LaTeX."""
        round, asked = self.get_object(), checked(_ResultsQuery, request.query_params)
        if not access.may_see_scores(request.user, round):
            return refusal("blind", "The round is blind: only organisers see its scores.", 404)
        releases = access.rankings(request.user, round)
        release = default_release(
            round, releases.filter(pk=asked["release"]) if "release" in asked else releases
        )
        if release is None:
            return refusal(
                "no-reference", "There is no gold or silver standard to rank the runs against.", 404
            )
        export = exports.RESULTS[kind := asked.get("as", "json")]
        text = export.render(Leaderboard(round, release, request.user))
        return attachment(text, f"{slug}-results.{kind}", export.media_type)
