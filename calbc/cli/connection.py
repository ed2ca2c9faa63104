"""What the commands that talk to a server share: their options, and how a failure is shown."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from calbc.cli.console import err
from calbc.replies import Failure
from harmonizer.core.problems import printable

if TYPE_CHECKING:
    from calbc.client import Client


def checked_slug(text: str | None) -> str | None:
    if text is not None and not re.fullmatch(r"[-\w]+", text, re.ASCII):
        raise typer.BadParameter("Give the round's name as it stands in its address, such as genes-1.")
    return text


Server = Annotated[str, typer.Option(envvar="CALBC_SERVER", help="Such as https://challenge.example.org.")]
Token = Annotated[str, typer.Option(envvar="CALBC_TOKEN", help="From your account page.", show_default=False)]
Retries = Annotated[int, typer.Option(min=0, help="How often to try again after a broken connection.")]
Json = Annotated[bool, typer.Option("--json", help="Print what the server answers.")]
RETRIES = 6
ROUND = typer.Option(
    "--round", envvar="CALBC_ROUND", callback=checked_slug, help="The round's name in addresses."
)


@contextmanager
def connected(server: str, token: str, retries: int) -> Iterator["Client"]:
    # Only here, so that the other commands start without an HTTP client.
    from calbc.client import Client

    try:
        with closing(Client(server, token, retries=retries, warn=print_notice)) as client:
            yield client
    except Failure as failure:
        code = f" [{failure.code}]" if failure.code else ""
        err.print(printable(f"error{code}: {failure}", 1000), style="red")
        raise typer.Exit(1) from None


def print_notice(message: str) -> None:
    err.print(printable(message, 1000), style="yellow")
