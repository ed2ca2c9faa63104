"""A round's teams, and what organisers decide about them."""

from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from assessment import deadlines
from assessment.accounts import teams
from assessment.common.api import OrganisedRoundViewSet, checked, get_action
from assessment.common.plans import Confirmation
from assessment.common.serializers import RefusalSerializer
from assessment.common.steps.api import step_schema, take_step
from assessment.models import Team, User
from assessment.refusals import Refused
from harmonizer.core.problems import quoted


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
