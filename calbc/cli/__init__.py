"""The `calbc` command. Exit status: 0 fine, 1 bad input, 2 bad usage."""

from typing import Annotated

import typer

from calbc.cli import analysing, building, checking, examining, keeping, remote, serving
from calbc.cli.option_sets import with_option_sets
from harmonizer.core.signature import VERSION

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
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
    *(keeping.backup, keeping.restore, keeping.verify),
    *(remote.submit, remote.download, remote.runs),
    checking.validate,
    checking.convert,
    checking.score,
):
    app.command()(_command)
for _analysis in (
    *(building.screen, building.compare, building.train, building.harmonize),
    *(examining.interval, examining.paired_test, examining.mann_whitney, examining.concepts, examining.diff),
    *(analysing.pairwise, analysing.trimming, analysing.phrases, analysing.contributions, analysing.mentions),
    *(analysing.own_vote, analysing.gold_scores, analysing.totum_table),
):
    app.command()(with_option_sets(_analysis))
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False
)(serving.manage)


def main() -> None:
    app(prog_name="calbc")
