"""The `calbc` command. Exit status: 0 fine, 1 bad input, 2 bad usage.

A command's code is imported when it runs, since NumPy, pydantic or Django would each slow every start.
"""

import atexit
import gc
import os
from contextlib import ExitStack
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from calbc.cli.commands import COMMANDS
from calbc.cli.installed import analysis_summaries, broken_plugins

GC_THRESHOLD = 200_000

at_exit = ExitStack()
"""Closed when the command ends, in whatever way."""


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        # Typer suggests these names after a slip of the keyboard.
        settings["commands"] = [TyperCommand(name) for name in COMMANDS]
        super().__init__(**settings)

    def get_help_option(self, ctx: Any) -> Any:
        # Its default is None, which Typer would load pydantic to check.
        if option := super().get_help_option(ctx):
            option.default = False
        return option

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_summaries())

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        stand_ins = [TyperCommand(name, help=help) for name, help in _summaries().items()]
        TyperGroup(commands=stand_ins).format_commands(ctx, formatter)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        from calbc.cli.signatures import command_of

        if cmd_name not in COMMANDS:
            return import_module("calbc.cli.commands.analyses").analysis_command(cmd_name)
        module, help = COMMANDS[cmd_name]
        return command_of(getattr(import_module(f"calbc.cli.commands.{module}"), cmd_name), cmd_name, help)

    def invoke(self, ctx: Any) -> Any:
        try:
            with at_exit:
                return super().invoke(ctx)
        finally:
            # At the end, because a format may turn out to be broken only when it is shown a file.
            for broken in broken_plugins():
                typer.secho(f"warning: {broken}", fg="yellow", err=True)


def _summaries() -> dict[str, str]:
    built_in = {name: help for name, (_, help) in COMMANDS.items()}
    return built_in | {name: help for name, help in analysis_summaries().items() if name not in COMMANDS}


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"calbc {version('calbc')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Run a named-entity annotation challenge, or validate, score and harmonise annotations locally."""


def main() -> None:
    # At its usual threshold the collector runs every few hundred objects, and slows imports and reading.
    gc.set_threshold(GC_THRESHOLD)
    # Nor need it walk all of them once more as the process ends.
    atexit.register(gc.freeze)
    # Pydantic would read every installed package's metadata, for extensions that we have no use for.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    app(prog_name="calbc")
