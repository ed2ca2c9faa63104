"""Creating and changing a round, asking how far its work has come, and deciding about its teams."""

from typing import Any

from django.core.exceptions import ValidationError
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from assessment import deadlines
from assessment.accounts import teams
from assessment.common import receiving
from assessment.common.api import OrganisedRoundViewSet, checked, get_action
from assessment.common.plans import Confirmation
from assessment.common.serializers import FileUploadSerializer, RefusalSerializer
from assessment.common.steps.api import file_step_action, step_schema, take_step
from assessment.handouts.effects import handout_warnings
from assessment.models import Job, Round, Submission, Team, User
from assessment.organising import effects
from assessment.organising.settings import round_file, round_toml
from assessment.organising.settings.changes import update_settings
from assessment.refusals import Refused
from assessment.rounds.follow_up import jobs_of
from assessment.rounds.seed_runs import add_seed
from assessment.visibility.gold_in_use import is_ranking, outdated_gold, waiting_gold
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


class OrganisedRounds(OrganisedRoundViewSet):
    """For organisers."""

    serializer_class = StatusSerializer

    @step_schema({"multipart/form-data": RoundFileSerializer})
    def create(self, request: Request) -> Response:
        """Create or update a round from a TOML file. Then poll it until no job is unfinished."""
        given = checked(RoundFileSerializer, request.data)
        paths = given["paths"] or [sent.name for sent in given["files"]]
        files = dict(zip(paths, given["files"], strict=False))
        file = round_file.RoundFile(given["toml"].read(round_toml.MAX_BYTES + 1), files.get)

        def apply(*, by: User, confirmed: Confirmation) -> Round:
            if round := file.existing_round():
                return file.update(round, by=by, confirmed=confirmed)
            return file.create(by=by)

        return take_step(request, apply)

    def retrieve(self, request: Request, slug: str) -> Response:
        """Whether the round's files are checked, and what is wrong with them."""
        round = self.get_object()
        jobs = jobs_of(round).filter(parent=None)
        # Jobs first, and the round again, so that no job ends unseen in between.
        unfinished = jobs.unfinished().count()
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
        return take_step(request, update_settings, round, settings)

    @file_step_action(SeedSerializer)
    def seeds(self, request: Request, slug: str) -> Response:
        """Add a seed run."""
        given = checked(SeedSerializer, request.data)
        run = Submission(round=self.get_object(), name=given["name"], format=given.get("format", ""))
        receiving.receive(run, given["file"])
        return take_step(request, add_seed, run, given["system"])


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


class RoundTeams(OrganisedRoundViewSet):
    @get_action({200: TeamSerializer(many=True), 409: RefusalSerializer})
    def teams(self, request: Request, slug: str) -> Response:
        """Every team, with what was decided about it in this round."""
        return Response(TeamSerializer(teams.with_entries(self.get_object()), many=True).data)

    @step_schema(DecisionSerializer)
    @teams.mapping.post
    def decide(self, request: Request, slug: str) -> Response:
        """Approve or decline a team, in the whole challenge, or extend its deadline in this round."""
        round, given = self.get_object(), checked(DecisionSerializer, request.data)
        if (team := Team.objects.named(given["team"]).filter(is_seed=False).first()) is None:
            raise Refused(f"There is no team {quoted(given['team'], 80)}.", "no-such-team")
        zone, extension = deadlines.zone(round.time_zone), given.get("extension")
        try:
            until = deadlines.parse(extension, zone) if extension else None
        except ValidationError as error:
            raise serializers.ValidationError({"extension": error.messages}) from None

        def act(*, by: User, confirmed: Confirmation) -> None:
            if given["approved"] is not None:
                teams.decide(round, team, given["approved"], by=by)
            if "extension" in given:
                teams.extend(round, team, until, by=by, confirmed=confirmed)

        return take_step(request, act)
