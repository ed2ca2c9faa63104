"""The commands that follow from the steps which the app's features declare."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from assessment.common.steps import DELETE, ROUND, Argument, Step, declared_steps
from calbc.cli.commands.organise.shared import Asking, Slug, take_step
from calbc.cli.signatures import REQUIRED, parameter

if TYPE_CHECKING:
    from calbc.client import Client


def step_commands() -> list[Callable[..., None]]:
    return [_command(step) for step in declared_steps() if step.command and step.api]


def _command(step: Step) -> Callable[..., None]:
    method, ending = ("DELETE", "") if step.api == DELETE else ("POST", f"{step.api_name}/")

    def command(client: "Client", key: str | int, asking: Asking, **arguments: Any) -> None:
        path = f"{step.subject.api}/{key}/{ending}"
        take_step(client, path, asking, method=method, body=arguments or None)

    row_id = Annotated[int, typer.Argument(metavar="ID", help=f"The {step.subject.name}'s id.")]
    parameters = [
        parameter("client", "Client"),
        parameter("key", Slug if step.subject == ROUND else row_id, REQUIRED),
        *map(_parameter_for, step.arguments),
        parameter("asking", Asking),
    ]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__name__ = step.command if isinstance(step.command, str) else step.name
    command.__doc__ = step.help
    return command


def _parameter_for(argument: Argument) -> inspect.Parameter:
    flag = argument.flag or f"--{argument.name.replace('_', '-')}"
    if flag.startswith("-"):
        info = typer.Option(flag, help=argument.help)
    else:
        info = typer.Argument(metavar=flag, help=argument.help)
    return parameter(argument.name, Annotated[argument.type, info], argument.default)
