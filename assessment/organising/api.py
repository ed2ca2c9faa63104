"""Creating, changing and running a round, which only organisers may do."""

from typing import Any, cast

from django.core.exceptions import ValidationError
from django.db.models import Count
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from assessment import deadlines
from assessment.accounts import teams
from assessment.common.api import IsOrganiser, checked, download_action, refusal
from assessment.common.downloads import download
from assessment.common.plans import Confirmation
from assessment.common.serializers import FileUploadSerializer, RefusalSerializer
from assessment.common.steps.api import step_schema, take_step
from assessment.handouts import actions as handouts
from assessment.handouts.effects import handout_warnings
from assessment.jobs.queueing import jobs_of
from assessment.models import Entry, Job, Round, Submission, Team, User
from assessment.organising import actions, drafts, effects, round_file, round_toml
from assessment.organising.next_round import open_next_round
from assessment.organising.settings_changes import update_settings
from assessment.refusals import Refused
from assessment.releases import actions as releases
from assessment.results import rescoring
from assessment.results.jobs.write_archive import archived_release, is_archive_outdated
from assessment.rounds import uploads
from assessment.visibility.gold import is_ranking, outdated_gold, waiting_gold
from harmonizer.core.problems import quoted


class RoundFileSerializer(serializers.Serializer[Any]):
    toml = serializers.FileField(help_text="The round's TOML file.")
    files = serializers.ListField(
        child=serializers.FileField(), default=list, help_text="The files that it names."
    )
    paths = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        help_text="How it names each of them. By default, by the file's own name.",
    )


class SeedSerializer(FileUploadSerializer):
    system = serializers.CharField(max_length=80)
    name = serializers.CharField(max_length=100, default="", allow_blank=True)


class HandoutFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    name = serializers.CharField(max_length=200, default="", allow_blank=True)


class NewAnnouncementSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=200)
    text = serializers.CharField(max_length=20_000, default="", allow_blank=True, help_text="Markdown.")
    mail = serializers.BooleanField(default=False)


class DecisionSerializer(serializers.Serializer[Any]):
    team = serializers.CharField(max_length=200, help_text="Its name.")
    approved = serializers.BooleanField(default=None, allow_null=True)
    extension = serializers.CharField(
        required=False, allow_blank=True, help_text="Its own deadline. Empty: none."
    )


class TeamSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    approval = serializers.CharField(help_text="none, requested, approved or declined.")
    extension = serializers.DateTimeField(allow_null=True)
    runs = serializers.IntegerField(help_text="Those that count.")


class StatusSerializer(serializers.Serializer[Any]):
    warnings = serializers.ListField(child=serializers.CharField())
    slug = serializers.CharField()
    state = serializers.CharField()
    unfinished_jobs = serializers.IntegerField(
        help_text="0 once every file is checked and every report is made."
    )
    failed_jobs = serializers.ListField(child=serializers.IntegerField(), help_text="Their ids.")
    faults = serializers.ListField(
        child=serializers.CharField(), help_text="What is wrong with its files or settings."
    )
    gold = serializers.ListField(
        child=serializers.DictField(),
        help_text="Each file's id, name, role and state, whether it ranks, whether it waits to, and whether "
        "an earlier version scored against it.",
    )


class OrganisedRounds(viewsets.GenericViewSet[Round]):
    """For organisers."""

    queryset = Round.objects.select_related("corpus")
    serializer_class = StatusSerializer
    permission_classes = [IsOrganiser]
    pagination_class = None
    lookup_field = "slug"
    lookup_value_regex = "[-a-zA-Z0-9_]+"

    @property
    def _by(self) -> User:
        return cast(User, self.request.user)

    @step_schema({"multipart/form-data": RoundFileSerializer})
    def create(self, request: Request) -> Response:
        """Create or update a round from a TOML file. Then poll it until no job is unfinished."""
        given = checked(RoundFileSerializer, request.data)
        paths = given["paths"] or [file.name for file in given["files"]]
        files = dict(zip(paths, given["files"], strict=False))
        described = round_file.RoundFile(given["toml"].read(round_toml.MAX_BYTES + 1), files.get)

        def apply(confirmed: Confirmation) -> Round:
            if round := described.existing_round():
                return described.update(round, by=self._by, confirmed=confirmed)
            return described.create(by=self._by)

        return take_step(request, apply)

    def retrieve(self, request: Request, slug: str) -> Response:
        """Whether the round's files are checked, and what is wrong with them."""
        round = self.get_object()
        jobs = jobs_of(round).filter(parent=None)
        # Jobs first, and the round again, so that no job ends unseen in between.
        unfinished = jobs.filter(state__in=Job.UNFINISHED).count()
        round = self.get_object()
        waiting, outdated = waiting_gold(round), outdated_gold(round)
        status = {
            "slug": slug,
            "state": round.state,
            "unfinished_jobs": unfinished,
            "failed_jobs": list(jobs.filter(state=Job.State.FAILED).values_list("pk", flat=True)),
            "faults": round_file.faults(round),
            "gold": [
                {
                    "id": gold.pk,
                    "name": gold.name,
                    "role": gold.role,
                    "state": gold.state,
                    "ranks": is_ranking(round, gold),
                    "waits": gold == waiting,
                    "is_outdated": gold == outdated,
                }
                for gold in round.gold.all()
            ],
            "warnings": [*effects.gold_warnings(round), *handout_warnings(round)],
        }
        return Response(status)

    @step_schema({"application/json": OpenApiTypes.OBJECT})
    def partial_update(self, request: Request, slug: str) -> Response:
        """Change some settings, which have the names and types that they have in the TOML file."""
        round, settings = self.get_object(), round_toml.read_settings(request.data)
        return take_step(
            request, lambda confirmed: update_settings(round, settings, by=self._by, confirmed=confirmed)
        )

    def _step(self, act: Any) -> Response:
        round = self.get_object()
        return take_step(self.request, lambda confirmed: act(round, by=self._by, confirmed=confirmed))

    @step_schema()
    def destroy(self, request: Request, slug: str) -> Response:
        """Delete a draft."""
        return self._step(drafts.delete_draft)

    @step_schema()
    @action(detail=True, methods=["post"])
    def open(self, request: Request, slug: str) -> Response:
        """Open the round, or open it again."""
        return self._step(actions.open_round)

    @step_schema()
    @action(detail=True, methods=["post"])
    def close(self, request: Request, slug: str) -> Response:
        """Close the round. Uploads that have begun still count."""
        return self._step(actions.close_round)

    @step_schema()
    @action(detail=True, methods=["post"])
    def next(self, request: Request, slug: str) -> Response:
        """Open the next round, with this one's silver standard as its reference."""
        return self._step(open_next_round)

    @step_schema()
    @action(detail=True, methods=["post"])
    def reveal(self, request: Request, slug: str) -> Response:
        """Release the hidden part of the corpus's silver standards."""
        return self._step(actions.reveal)

    @step_schema()
    @action(detail=True, methods=["post"])
    def rescore(self, request: Request, slug: str) -> Response:
        """Rank against the test gold that waits. A dry run says how the ranks would move."""
        return self._step(rescoring.rescore)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY, 404: RefusalSerializer})
    @download_action
    def archive(self, request: Request, slug: str) -> HttpResponseBase:
        """The round's static archive, once a POST has had it written."""
        release = archived_release(self.get_object())
        if not (release and release.archive) or is_archive_outdated(release):
            return refusal("no-archive", "There is no current archive. A POST has one written.", 404)
        return download(request._request, release.archive["sha256"], f"{slug}-archive.zip", "application/zip")

    @step_schema()
    @archive.mapping.post
    def make_archive(self, request: Request, slug: str) -> Response:
        """Have the static archive of a finished round written."""
        if (release := archived_release(self.get_object())) is None:
            raise Refused(
                "Publish a silver standard first, or close a round that gold ranks.", "not-published"
            )
        return take_step(request, lambda _: releases.archive(release, by=self._by))

    @step_schema()
    @action(detail=True, methods=["post"])
    def baseline(self, request: Request, slug: str) -> Response:
        """Train a tagger on the training gold, and add its output as a seed run."""
        round = self.get_object()
        return take_step(request, lambda _: uploads.add_baseline(round, by=self._by))

    @step_schema(SeedSerializer)
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def seeds(self, request: Request, slug: str) -> Response:
        """Add a seed run."""
        given = checked(SeedSerializer, request.data)
        run = Submission(round=self.get_object(), name=given["name"], format=given.get("format", ""))
        uploads.receive(run, given["file"])
        return take_step(request, lambda _: uploads.add_seed(run, given["system"], by=self._by))

    @step_schema(HandoutFileSerializer)
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def handouts(self, request: Request, slug: str) -> Response:
        """Hand a file out to the teams."""
        round, given = self.get_object(), checked(HandoutFileSerializer, request.data)
        file = uploads.keep(given["file"])
        name = given["name"] or file.file_name
        return take_step(
            request,
            lambda confirmed: handouts.add_file(round, name, file, by=self._by, confirmed=confirmed),
        )

    @step_schema(NewAnnouncementSerializer)
    @action(detail=True, methods=["post"])
    def announcements(self, request: Request, slug: str) -> Response:
        """Post an announcement, and perhaps mail it."""
        round, given = self.get_object(), checked(NewAnnouncementSerializer, request.data)
        return take_step(
            request, lambda confirmed: handouts.announce(round, **given, by=self._by, confirmed=confirmed)
        )

    @extend_schema(responses={200: TeamSerializer(many=True), 409: RefusalSerializer})
    @action(detail=True)
    def teams(self, request: Request, slug: str) -> Response:
        """Every team, with what was decided about it in this round."""
        round = self.get_object()
        entries = {entry.team_id: entry for entry in round.entries.all()}
        counts = dict(round.submissions.counting().order_by().values_list("team").annotate(Count("pk")))
        listed = []
        for team in Team.objects.filter(is_seed=False):
            entry = entries.get(team.pk, Entry())
            listed.append(
                {
                    "name": team.name,
                    "approval": entry.state,
                    "extension": entry.extension,
                    "runs": counts.get(team.pk, 0),
                }
            )
        return Response(TeamSerializer(listed, many=True).data)

    @step_schema(DecisionSerializer)
    @teams.mapping.post
    def decide(self, request: Request, slug: str) -> Response:
        """Approve or decline a team, in the whole challenge, or extend its deadline in this round."""
        round, given = self.get_object(), checked(DecisionSerializer, request.data)
        if (team := Team.objects.named(given["team"]).filter(is_seed=False).first()) is None:
            raise Refused(f"There is no team {quoted(given['team'], 80)}.", "no-such-team")
        try:
            until = (
                deadlines.parse(text, deadlines.zone(round.time_zone))
                if (text := given.get("extension"))
                else None
            )
        except ValidationError as error:
            raise serializers.ValidationError({"extension": error.messages}) from None

        def act(confirmed: Confirmation) -> None:
            if given["approved"] is not None:
                teams.decide(round, team, given["approved"], by=self._by)
            if "extension" in given:
                teams.extend(round, team, until, by=self._by, confirmed=confirmed)

        return take_step(request, act)
