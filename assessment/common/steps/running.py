"""What a step's page and its API route share: checking its arguments, and calling its action."""

import inspect
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

from rest_framework import serializers

from assessment.common.plans import Confirmation
from assessment.common.steps import Argument, Step
from assessment.models import User

Action = Callable[..., Any]
_FIELDS = {str: serializers.CharField, int: serializers.IntegerField, bool: serializers.BooleanField}


def _field(argument: Argument) -> Any:
    default = {} if argument.is_required else {"default": argument.default}
    return _FIELDS[argument.type](help_text=argument.help, **default, **argument.limits)


def serializer_of(step: Step) -> type[serializers.Serializer[Any]]:
    fields = {argument.name: _field(argument) for argument in step.arguments}
    return type(step.url_name.title().replace("-", ""), (serializers.Serializer,), fields)


def action_of(step: Step) -> Action:
    return partial(resolve_name(step.action), **step.fixed)


def call(action: Action, *args: Any, by: User, confirmed: Confirmation, **kwargs: Any) -> Any:
    """Only an action that asks first takes `confirmed`."""
    if "confirmed" in inspect.signature(action).parameters:
        kwargs["confirmed"] = confirmed
    return action(*args, by=by, **kwargs)
