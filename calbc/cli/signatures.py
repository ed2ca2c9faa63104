"""Commands whose parameters are put together at run time, from shared sets and from plug-ins' options."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Annotated, Any

import typer

from harmonizer.core.plugin import Option, Plugin

Parameters = list[inspect.Parameter]
Values = Mapping[str, Any]


def parameter(name: str, annotation: Any, *, required: bool = False) -> inspect.Parameter:
    default = inspect.Parameter.empty if required else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def parameters_of(function: Callable[..., Any]) -> Parameters:
    """Those of a function or a dataclass. A parameter that is itself a dataclass stands for its fields."""
    found: Parameters = []
    for own in inspect.signature(function).parameters.values():
        if is_dataclass(own.annotation):
            found += parameters_of(own.annotation)  # type: ignore[arg-type]
        else:
            found.append(own.replace(kind=own.KEYWORD_ONLY))
    return found


def call(function: Callable[..., Any], values: Values, **known: Any) -> Any:
    """The reverse of `parameters_of`: call the function with the values that the user gave."""
    for name, own in inspect.signature(function).parameters.items():
        if name not in known:
            known[name] = call(own.annotation, values) if is_dataclass(own.annotation) else values[name]  # type: ignore[arg-type]
    return function(**known)


def command(name: str, help: str | None, parameters: Parameters, run: Callable[[Values], None]) -> Any:
    def callback(**values: Any) -> None:
        run(values)

    vars(callback)["__signature__"] = inspect.Signature(parameters)
    callback.__annotations__ = {own.name: own.annotation for own in parameters}
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name, help=help)(callback)
    return typer.main.get_command(app)


def flags_in(parameters: Parameters) -> set[str]:
    built = command("flags", None, parameters, print)
    return {"--help", *(flag for own in built.params for flag in (*own.opts, *own.secondary_opts))}


class PluginFlags:
    """A flag for each option of some plug-ins. Options of the same name and type share one.

    If the command has that flag already, the plug-in's name goes before it, as in `--my-method-output`.
    """

    def __init__(self, offered: Iterable[tuple[type[Plugin], Option]], *, beside: Parameters) -> None:
        taken = flags_in(beside)
        self._uses = defaultdict[str, dict[str, Option]](dict)
        for plugin, option in offered:
            flag = f"--{option.name}".replace("_", "-")
            if flag in taken or any(own.type is not option.type for own in self._uses.get(flag, {}).values()):
                flag = f"--{plugin.name}{flag[1:]}"
            self._uses[flag][plugin.name] = option
        self._is_shared = len({name for uses in self._uses.values() for name in uses}) > 1

    @property
    def parameters(self) -> Parameters:
        return [self._parameter(flag, uses) for flag, uses in self._uses.items()]

    def _parameter(self, flag: str, uses: Mapping[str, Option]) -> inspect.Parameter:
        option = next(iter(uses.values()))
        names = f"{flag}/--no-{flag[2:]}" if option.type is bool and option.default else flag
        if self._is_shared:
            defaults = [
                name if own.default is None else f"{name} ({own.default})" for name, own in uses.items()
            ]
            ending = f"For {listed(defaults)}."
        else:
            ending = (
                "" if option.default is None or option.default is False else f"Default: {option.default}."
            )
        metavar = f"[{'|'.join(option.choices)}]" if option.choices else None
        info = typer.Option(names, metavar=metavar, help=f"{option.description} {ending}".strip())
        return parameter(_key(flag), Annotated[option.type | None, info])

    def options_for(self, plugin: type[Plugin], values: Values) -> dict[str, Any]:
        """The options that the user has set. A flag of another plug-in is bad usage."""
        options = {}
        for flag, uses in self._uses.items():
            if (value := values[_key(flag)]) not in (None, ""):
                if plugin.name not in uses:
                    raise typer.BadParameter(f"{flag} goes with {listed(list(uses))} only.")
                options[uses[plugin.name].name] = value
        return options


def _key(flag: str) -> str:
    return f"option{flag.replace('-', '_')}"


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
