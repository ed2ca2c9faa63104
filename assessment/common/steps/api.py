"""An organiser's step through the API. It says what it did, or in a dry run what it would do."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Max
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.plans import Confirmation, Unconfirmed
from assessment.common.serializers import RefusalSerializer
from assessment.models import AuditEntry, Round
from assessment.storage import store

Act = Callable[[Confirmation], Any]


class DryRunQuery(serializers.Serializer[Any]):
    dry_run = serializers.BooleanField(default=False, help_text="Say what would happen, and change nothing.")


class OutcomeSerializer(serializers.Serializer[Any]):
    done = serializers.BooleanField(help_text="False after a dry run.")
    round = serializers.CharField(allow_null=True, help_text="The slug of the round that the step gave.")
    changes = serializers.ListField(child=serializers.CharField(), help_text="As the audit log has them.")
    effects = serializers.ListField(
        child=serializers.CharField(), help_text="What a page would ask you to confirm."
    )
    reply = serializers.JSONField(
        required=False,
        help_text="After a dry run of a route that has another reply: that, without addresses.",
    )


def step_schema(request: Any = None) -> Any:
    return extend_schema(
        request=request, parameters=[DryRunQuery], responses={200: OutcomeSerializer, 409: RefusalSerializer}
    )


def last_change() -> int:
    return int(AuditEntry.objects.aggregate(last=Max("pk", default=0))["last"])


def changes_since(last: int, actor: str) -> list[str]:
    logged = AuditEntry.objects.filter(pk__gt=last, actor=actor).order_by("pk")
    return list(logged.values_list("text", flat=True))


def take_step(request: Request, act: Act) -> Response:
    """`act` takes `confirmed`. A script has nobody to ask, so the plan is reported instead."""
    effects = list[str]()
    with transaction.atomic():
        last = last_change()
        try:
            with transaction.atomic():
                result = act("")
        except Unconfirmed as unconfirmed:
            effects, result = list(unconfirmed.plan.effects), act(None)
        changes = changes_since(last, request.user.get_username())
    slug = result.slug if isinstance(result, Round) else None
    return Response({"done": not store.is_dry_run(), "round": slug, "changes": changes, "effects": effects})
