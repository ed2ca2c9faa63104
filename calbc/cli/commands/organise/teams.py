"""A round's teams and their runs."""

from typing import TYPE_CHECKING, Annotated

import typer

from calbc.cli.commands.organise.shared import Asking, Slug, print_outcome, take_step
from calbc.cli.connection import Json
from calbc.cli.console import print_json, print_table

if TYPE_CHECKING:
    from calbc.client import Client


def teams(client: "Client", round: Slug, as_json: Json = False) -> None:
    """List the teams, with their approvals."""
    listed = client.get(f"organise/rounds/{round}/teams/")
    if as_json:
        return print_json(listed)
    return print_table(
        ["Team", "Approval", "Extension", "Runs"], (team.values() for team in listed), labels=3
    )


def approve(
    client: "Client",
    round: Slug,
    names: Annotated[list[str], typer.Argument(metavar="TEAM...")],
    decline: Annotated[bool, typer.Option("--decline", help="Decline them instead.")] = False,
) -> None:
    """Approve teams, in a round and the rest of its challenge."""
    for name in names:
        print_outcome(client.post(f"organise/rounds/{round}/teams/", team=name, approved=not decline))


def extend(
    client: "Client",
    round: Slug,
    team: str,
    until: Annotated[str, typer.Argument(help="Its own deadline. Empty takes an extension back.")],
    asking: Asking,
) -> None:
    """Give one team a later deadline."""
    take_step(client, f"organise/rounds/{round}/teams/", asking, body={"team": team, "extension": until})


def runs(client: "Client", round: Slug, as_json: Json = False) -> None:
    """List every team's uploads."""
    listed = client.listed(f"rounds/{round}/submissions/")
    if as_json:
        return print_json(listed)
    rows = []
    for run in listed:
        counts = "yes" if run["counts"] else "no"
        rows.append([str(run["id"]), run["team"], run["name"], run["state"], counts, run["exclusion"]])
    return print_table(["Id", "Team", "Run", "State", "Counts", "Excluded"], rows, labels=6)
