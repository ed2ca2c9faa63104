"""Choosing a method and its options on the command line."""

from pathlib import Path
from typing import Annotated, Any

import typer

import harmonizer
from calbc.cli.console import checked_usage, step
from calbc.cli.plugin_flags import PluginFlags, join_names
from calbc.cli.signatures import Parameters, Values, parameter
from harmonizer.core.problems import refusal
from harmonizer.methods.shared.method import DEFAULT_METHOD, DEFAULT_TRAINED_METHOD, METHODS, Method
from harmonizer.methods.shared.model import Model

_MODEL = parameter("model", Annotated[Path | None, typer.Option(help="A model from `calbc train`.")])


def _trained() -> dict[str, type[Method[Any]]]:
    return {name: kind for name, kind in METHODS.items() if kind.needs_gold}


class MethodChoice:
    """`--method`, `--model`, and a flag for each option of every installed method."""

    def __init__(self, *, beside: Parameters) -> None:
        info = typer.Option(
            metavar=f"[{'|'.join(METHODS)}]", help=f"Default: {DEFAULT_METHOD}, or the model's method."
        )
        common = [parameter("method", Annotated[str | None, info]), _MODEL]
        offered = ((kind, option) for kind in METHODS.values() for option in kind.deciding_options())
        self._flags = PluginFlags(offered, beside=[*beside, *common])
        self.parameters = [*common, *self._flags.parameters]

    def chosen(self, values: Values) -> Method[Any] | Model:
        path, named = values["model"], values["method"]
        with checked_usage():
            method = METHODS.create(named or DEFAULT_METHOD)
            if named and method.needs_gold != bool(path):
                raise typer.BadParameter(
                    f"{join_names(list(_trained()))} need --model; the other methods take none."
                )
            if path is None:
                return method.with_options(**self._flags.options_for(type(method), values))
            with step("Reading", path):
                model = harmonizer.load_model(path)
                if named and method.name != model.name:
                    raise refusal("bad-model", f"The model was trained for {model.name}, not for {named}.")
            flagged = self._flags.options_for(type(model.method), values)
            return model.with_options(**method.model_dump(exclude_unset=True) | flagged)


class TrainedMethodChoice:
    """`--method`, and a flag for each option that is set in training."""

    def __init__(self, *, beside: Parameters) -> None:
        info = typer.Option(metavar=f"[{'|'.join(_trained())}]", help=f"Default: {DEFAULT_TRAINED_METHOD}.")
        method = parameter("method", Annotated[str | None, info])
        offered = (
            (kind, option)
            for kind in _trained().values()
            for option in kind.options()
            if option.name in kind.training_options
        )
        self._flags = PluginFlags(offered, beside=[*beside, method])
        self.parameters = [method, *self._flags.parameters]

    def chosen(self, values: Values) -> Method[Any]:
        with checked_usage():
            method = METHODS.create(values["method"] or DEFAULT_TRAINED_METHOD)
            if not method.needs_gold:
                raise typer.BadParameter(f"Only {join_names(list(_trained()))} are trained.")
            return method.with_options(**self._flags.options_for(type(method), values))
