"""The `calbc` command. Exit status: 0 fine, 1 bad input, 2 bad usage."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from calbc.cli import (
    baseline,
    building,
    checking,
    listing,
    maintenance,
    organising,
    organising_reviews,
    remote,
    review,
    serving,
)
from calbc.cli.analysing import analysis_command
from calbc.cli.console import err
from calbc.cli.workspace import at_exit
from harmonizer.analyses.shared.analyser import ANALYSES
from harmonizer.core.registry import broken_plugins
from harmonizer.core.signature import VERSION

_BUILT_ON_DEMAND = {
    "score": checking.score_command,
    "train": building.train_command,
    "harmonize": building.harmonize_command,
    "review": review.review_command,
}


class _Commands(TyperGroup):
    """Adds the commands that depend on the installed plug-ins. Each is put together only if it is needed."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(dict.fromkeys([*super().list_commands(ctx), *_BUILT_ON_DEMAND, *ANALYSES]))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        if cmd_name in _BUILT_ON_DEMAND:
            return _BUILT_ON_DEMAND[cmd_name]()
        return analysis_command(ANALYSES[cmd_name]) if cmd_name in ANALYSES else None

    def invoke(self, ctx: Any) -> Any:
        try:
            with at_exit:
                return super().invoke(ctx)
        finally:
            # At the end, because a format may turn out to be broken only when it is shown a file.
            for broken in broken_plugins():
                err.print(f"warning: {broken}", style="yellow")


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"calbc {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Run a named-entity annotation challenge, or validate, score and harmonise annotations locally."""


for _command in (
    serving.serve,
    *(maintenance.backup, maintenance.restore, maintenance.verify, maintenance.prune),
    *(remote.submit, remote.download, remote.runs),
    checking.validate,
    checking.convert,
    listing.plugins,
):
    app.command()(_command)
app.add_typer(baseline.app, name="baseline")
organising.app.add_typer(organising_reviews.app)
app.add_typer(organising.app, name="organise")
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False
)(serving.manage)


def main() -> None:
    app(prog_name="calbc")
