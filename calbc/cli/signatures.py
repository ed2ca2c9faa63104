"""Making a command from a function, whose parameters may stand for shared sets or for plug-ins' options."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from calbc.cli.console import BadInput, print_json

Parameters = list[inspect.Parameter]
Values = Mapping[str, Any]
REQUIRED = inspect.Parameter.empty


def parameter(name: str, annotation: Any, default: Any = None) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def parameters_of(function: Any) -> Parameters:
    """Those of a function or a dataclass. A parameter that is itself a dataclass stands for its fields."""
    found: Parameters = []
    for declared in inspect.signature(function).parameters.values():
        if is_dataclass(declared.annotation):
            found += parameters_of(declared.annotation)
        else:
            found.append(declared.replace(kind=declared.KEYWORD_ONLY))
    return found


def call(function: Any, values: Values) -> Any:
    """The reverse of `parameters_of`: call the function with the values that the user gave."""
    arguments = {
        name: call(declared.annotation, values) if is_dataclass(declared.annotation) else values[name]
        for name, declared in inspect.signature(function).parameters.items()
    }
    return function(**arguments)


def command_of(source: Any, name: str, help: str | None) -> Any:
    """From a function, a list of functions, or a command that Typer has made.

    A parameter that is `Annotated` with a class, such as `MethodChoice`, gets its flags and value from that.
    """
    if isinstance(source, TyperCommand | TyperGroup):
        source.name, source.help = name, help
        return source
    if isinstance(source, list):
        commands = [command_of(function, function.__name__, function.__doc__) for function in source]
        return TyperGroup(
            name=name, commands=commands, help=help, no_args_is_help=True, rich_markup_mode=None
        )
    parameters, choices = parameters_of(source), {}
    for declared in list(parameters):
        if isinstance(choice := getattr(declared.annotation, "__metadata__", [None])[0], type):
            parameters.remove(declared)
            choices[declared.name] = choice(beside=parameters)
            parameters += choices[declared.name].parameters

    def run(values: Values) -> None:
        call(source, {**values, **{key: choice.chosen(values) for key, choice in choices.items()}})

    return command(name, help, parameters, run)


def command(name: str, help: str | None, parameters: Parameters, run: Callable[[Values], None]) -> Any:
    def callback(**values: Any) -> None:
        try:
            run(values)
        except BadInput as refused:
            if values.get("as_json"):
                print_json(refused.record)
            raise

    vars(callback)["__signature__"] = inspect.Signature(parameters)
    callback.__annotations__ = {declared.name: declared.annotation for declared in parameters}
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name, help=help)(callback)
    return typer.main.get_command(app)
