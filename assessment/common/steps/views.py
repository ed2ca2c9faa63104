"""A step's page: a POST that asks first if the action has a plan, and then says what came of it."""

from typing import Any

from django.apps import apps
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_POST

from assessment.common.confirming import confirmation
from assessment.common.pages import showing_outcome, user_of
from assessment.common.steps import Step, declared_steps
from assessment.common.steps.running import action_of, call, serializer_of
from assessment.models import Round
from assessment.refusals import Refused


def step_pages() -> list[URLPattern]:
    return [
        path(_route(step), _take_step, {"step": step}, name=step.url_name)
        for step in declared_steps()
        if step.page
    ]


def _route(step: Step) -> str:
    return step.page if isinstance(step.page, str) else f"{step.subject.page}{step.name}/"


def offered_steps(subject: str, row: Any) -> list[tuple[Step, str]]:
    """Those whose buttons are shown for this row, with their addresses."""
    key = row.slug if isinstance(row, Round) else row.pk
    return [
        (step, reverse(f"organise:{step.url_name}", args=[key]))
        for step in declared_steps()
        if step.subject.name == subject and step.button and step.button.when(row)
    ]


@require_POST
def _take_step(request: HttpRequest, step: Step, **key: Any) -> HttpResponse:
    model = apps.get_model("assessment", step.subject.model)
    row = get_object_or_404(model, **key, **step.subject.only)
    name = str(row)
    with showing_outcome(request):
        given = _arguments(request, step)
        result = call(action_of(step), row, **given, by=user_of(request), confirmed=confirmation(request))
        row = result if isinstance(result, model) else row
        if step.done:
            messages.success(request, step.done.format(name=name, row=row))
    return _next_page(step.back_to or step.subject.back_to, row)


def _arguments(request: HttpRequest, step: Step) -> dict[str, Any]:
    if not (given := serializer_of(step)(data=request.POST)).is_valid():
        faults = (f"{name.capitalize()}: {errors[0]}" for name, errors in given.errors.items())
        raise Refused(" ".join(faults), "bad-arguments")
    return dict(given.validated_data)


def _next_page(name: str, row: Any) -> HttpResponse:
    if not name:
        return redirect(row)
    round = row if isinstance(row, Round) else row.round
    return redirect(f"organise:{name}", round.slug) if round and name != "home" else redirect("organise:home")
