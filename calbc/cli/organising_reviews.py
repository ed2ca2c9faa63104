"""The commands of `calbc organise` that run an expert review on a server."""

from typing import Annotated

import typer

from calbc.cli.connection import RETRIES, Json, Server, Token, connected
from calbc.cli.console import out, print_json
from calbc.cli.organising import Slug, finished, report_build

app = typer.Typer()

_STATUS = (
    "{answers:,} answer(s), and {waiting:,} question(s) in the queue. "
    "Reviewers agreed on {agreed:,} of {asked_twice:,} that were asked twice. "
    "{unsettled:,} disagreement(s) wait for you. "
    "{audited:,} of the audit's {audit_size:,} sentences are annotated."
)


@app.command()
def review(
    round: Slug,
    server: Server,
    token: Token = "",
    build: Annotated[
        int | None, typer.Option(metavar="ID", help="Fill the queue with this build's doubts.")
    ] = None,
    overlap: Annotated[int | None, typer.Option(help="The percentage of questions to ask twice.")] = None,
    audit_size: Annotated[int | None, typer.Option(help="How many random sentences to audit.")] = None,
    as_json: Json = False,
) -> None:
    """Start or change a round's expert review, and say how far it has come."""
    given = {"build": build, "overlap": overlap, "audit_size": audit_size}
    with connected(server, token, RETRIES) as client:
        body = {name: value for name, value in given.items() if value is not None}
        status = client.send(f"reviews/{round}/", method="PATCH", body=body)
    unsettled = len(status["disagreements"])
    print_json(status) if as_json else out.print(_STATUS.format(**status, unsettled=unsettled))


@app.command()
def invite(
    round: Slug,
    server: Server,
    token: Token = "",
    note: Annotated[str, typer.Option(help="Whom it is for.")] = "",
) -> None:
    """Print a link with which one person becomes a reviewer."""
    with connected(server, token, RETRIES) as client:
        typer.echo(client.post(f"reviews/{round}/reviewers/", note=note)["link"])


@app.command()
def amend(
    release: Annotated[int, typer.Argument(metavar="ID")],
    server: Server,
    token: Token = "",
    note: Annotated[str, typer.Option(help="What the new version corrects.")] = "",
    as_json: Json = False,
) -> None:
    """Make a new build from a release and the expert answers that it lacks, without learning from them."""
    with connected(server, token, RETRIES) as client:
        report_build(finished(client, "builds", client.post(f"builds/{release}/amend/", note=note)), as_json)
