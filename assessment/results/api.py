from typing import Any, cast

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import generics, mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import IsOrganiser, checked, download_action, query, refusal
from assessment.common.downloads import attachment
from assessment.common.serializers import RefusalSerializer
from assessment.common.steps.api import step_schema, take_step
from assessment.handouts import actions as handouts
from assessment.models import Job, Submission, Upload, User
from assessment.results import rescoring
from assessment.results.reports import ShownReport
from assessment.results.serializers import ReportSerializer
from assessment.submissions import exclusions, runs
from assessment.submissions.serializers import ChoiceSerializer, SubmissionSerializer
from assessment.visibility import access

_ReportQuery = query(["json", "csv", "html"])


class ChangedSubmissionSerializer(SubmissionSerializer):
    effects = serializers.SerializerMethodField(help_text="What the request did, in sentences.")

    class Meta(SubmissionSerializer.Meta):
        fields = [*SubmissionSerializer.Meta.fields, "effects"]

    def get_effects(self, run: Submission) -> list[str]:
        return list(self.context["effects"])


class AdmissionSerializer(serializers.Serializer[Any]):
    admitted = serializers.BooleanField(default=True, help_text="False leaves the run to screening again.")


class ExclusionSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(
        max_length=500, allow_blank=True, help_text="Empty lets the run vote again."
    )


class RankSerializer(serializers.Serializer[Any]):
    ranked = serializers.BooleanField()


_CHANGED = {200: ChangedSubmissionSerializer, 409: RefusalSerializer}


class Submissions(mixins.RetrieveModelMixin, viewsets.GenericViewSet[Submission]):
    """One of your team's uploads, with its state, its problems and its receipt."""

    serializer_class = SubmissionSerializer
    permission_classes = [IsAuthenticated]

    def get_queryset(self) -> QuerySet[Submission]:
        return access.submissions(self.request.user)

    def _own(self, pk: str) -> Submission:
        return generics.get_object_or_404(access.own_submissions(self.request.user), pk=pk)

    def _changed(self, effects: list[str]) -> Response:
        context = {**self.get_serializer_context(), "effects": effects}
        return Response(ChangedSubmissionSerializer(self.get_object(), context=context).data)

    @extend_schema(request=None, responses=_CHANGED)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Withdraw the run for good. Its slot returns unless you could see a score of it.

        A run whose place it took counts again.
        """
        return self._changed(runs.withdraw(self._own(pk), by=cast(User, request.user)))

    @extend_schema(request=ChoiceSerializer, responses=_CHANGED)
    @action(detail=True, methods=["post"])
    def choose(self, request: Request, pk: str) -> Response:
        """Say whether the run counts: whether it is ranked and harmonised."""
        run, choice = self._own(pk), checked(ChoiceSerializer, request.data)
        return self._changed(runs.choose(run, **choice, by=cast(User, request.user)))

    @step_schema(ExclusionSerializer)
    @action(detail=True, methods=["post"], permission_classes=[IsOrganiser])
    def exclude(self, request: Request, pk: str) -> Response:
        """For organisers: keep the run out of the vote. It is still scored and ranked."""
        run, by = self.get_object(), cast(User, request.user)
        if reason := checked(ExclusionSerializer, request.data)["reason"]:
            return take_step(request, lambda _: exclusions.exclude(run, reason, by=by))
        return take_step(request, lambda _: exclusions.restore_vote(run, by=by))

    @step_schema(RankSerializer)
    @action(detail=True, methods=["post"], permission_classes=[IsOrganiser])
    def rank(self, request: Request, pk: str) -> Response:
        """For organisers: give a rank to a run that was taken for a copy of the answers, or take it."""
        run, is_ranked = self.get_object(), checked(RankSerializer, request.data)["ranked"]
        return take_step(request, lambda _: rescoring.set_ranked(run, is_ranked, by=cast(User, request.user)))

    @step_schema(AdmissionSerializer)
    @action(detail=True, methods=["post"], permission_classes=[IsOrganiser])
    def admit(self, request: Request, pk: str) -> Response:
        """For organisers: let the run vote although screening flags it as spam or a copy."""
        run, given = self.get_object(), checked(AdmissionSerializer, request.data)
        return take_step(request, lambda _: exclusions.admit(run, by=cast(User, request.user), **given))

    @step_schema()
    @action(detail=True, methods=["post"], permission_classes=[IsOrganiser], url_path="hand-out")
    def hand_out(self, request: Request, pk: str) -> Response:
        """For organisers: let teams download a seed run."""
        run, by = self.get_object(), cast(User, request.user)
        return take_step(request, lambda confirmed: handouts.hand_out(run, by=by, confirmed=confirmed))

    @extend_schema(parameters=[_ReportQuery], responses={200: ReportSerializer, 404: RefusalSerializer})
    @download_action
    def report(self, request: Request, pk: str) -> HttpResponseBase:
        """The scores against a silver standard. While there are none, 404 with a code that says why."""
        submission, asked = self.get_object(), checked(_ReportQuery, request.query_params)
        kind = asked.pop("as", None)
        # Jobs before reports, or one that ends in between would be missed.
        jobs = list(access.unfinished_reports(request.user, submission).filter(**asked))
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
