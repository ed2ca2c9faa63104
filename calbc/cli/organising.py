"""`calbc organise`: an organiser's steps on a server, through its API."""

import json
import shutil
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from calbc.cli.connection import RETRIES, Json, Server, Token, checked_slug, connected
from calbc.cli.console import err, out, print_json, print_table, step
from harmonizer.core.problems import printable
from harmonizer.disk.atomic import replacing

if TYPE_CHECKING:
    from calbc.client import Client

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Run a challenge on a server, with an organiser's token.",
)

Slug = Annotated[
    str, typer.Argument(metavar="ROUND", callback=checked_slug, help="The round's name in addresses.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even at a terminal.")]
Options = Annotated[
    list[str] | None, typer.Option("--option", metavar="NAME=VALUE", help="One of its options.")
]


def _say(outcome: Any) -> None:
    for line in (*outcome["changes"], *outcome["effects"]) or ["Nothing changes."]:
        out.print(printable(line, 2000))
    if not outcome["done"]:
        out.print("Nothing has been changed yet.")


def _take(client: "Client", path: str, *, dry_run: bool, yes: bool, **request: Any) -> Any:
    """At a terminal, a step that cannot be undone is shown first."""
    if dry_run or (sys.stdin.isatty() and not yes):
        plan = client.send(path, query={"dry_run": True}, **request)
        if dry_run or plan["effects"]:
            _say(plan)
            if dry_run or not typer.confirm("Go on?"):
                raise typer.Exit(0 if dry_run else 1)
    _say(outcome := client.send(path, **request))
    return outcome


def _wait_for(client: "Client", slug: str, *, sent_files: bool = False) -> Any:
    """Until the round's work is done. Ends the command if any of it went wrong."""
    with step("Waiting for the server"):
        status = client.poll(f"organise/rounds/{slug}/", lambda status: not status["unfinished_jobs"])
    faults = status["faults"] if sent_files or status["state"] == "draft" else []
    faults += [f"Job {job} failed. See the round's dashboard." for job in status["failed_jobs"]]
    for fault in faults:
        err.print(printable(f"error: {fault}", 1000), style="red")
    if faults:
        raise typer.Exit(1)
    return status


@contextmanager
def _named_files(toml: Path) -> Iterator[dict[str, Path]]:
    """Those that exist, with folders zipped. The server says what is missing, or wrong with the TOML."""
    try:
        given = tomllib.loads(toml.read_text("utf-8-sig"))
        tables = [table for key in ("gold", "seeds", "handouts") for table in given.get(key, ())]
        names = [*map(given.get, ("corpus", "valid_ids", "equivalents")), *(t.get("file") for t in tables)]
        names += [t.get("documents") for t in tables if t.get("documents") not in ("all", "listed")]
    except (ValueError, AttributeError, TypeError):
        names = []
    with TemporaryDirectory() as scratch:
        found = {}
        for number, name in enumerate(name for name in names if isinstance(name, str) and "\0" not in name):
            if (path := toml.parent / name).is_dir():
                found[name] = Path(shutil.make_archive(f"{scratch}/{number}/{path.name}", "zip", path))
            elif path.is_file():
                found[name] = path
        yield found


def create(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, metavar="ROUND.toml...")],
    server: Server,
    token: Token = "",
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Upload a round and its files, and wait until they are checked. If it exists, update it."""
    with connected(server, token, RETRIES) as client:
        for toml in files:
            with _named_files(toml) as named:
                sent = [("toml", toml), *(("files", path) for path in named.values())]
                outcome = _take(
                    client,
                    "organise/rounds/",
                    dry_run=dry_run,
                    yes=yes,
                    form={"paths": list(named)},
                    files=sent,
                )
            status = _wait_for(client, outcome["round"], sent_files=True)
            for warning in status["warnings"]:
                err.print(printable(f"warning: {warning}", 1000), style="yellow")
            out.print(f"The files of {status['slug']} are checked. Its state is: {status['state']}.")
            if any(gold["waits"] for gold in status["gold"]):
                _say(client.send(f"organise/rounds/{status['slug']}/rescore/", query={"dry_run": True}))
                out.print(f"To rank against the new gold: calbc organise rescore {status['slug']}")


app.command("create")(create)
app.command("apply", help="The same as create.")(create)


def _add_step(name: str, help: str, path: str, method: str = "POST") -> None:
    def command(
        round: Slug, server: Server, token: Token = "", dry_run: DryRun = False, yes: Yes = False
    ) -> None:
        with connected(server, token, RETRIES) as client:
            _take(client, f"organise/rounds/{round}/{path}", dry_run=dry_run, yes=yes, method=method)

    app.command(name, help=help)(command)


_add_step("open", "Open a round, or open it again.", "open/")
_add_step("close", "Close a round.", "close/")
_add_step("next", "Open the next round, scored against this one's silver standard.", "next/")
_add_step("reveal", "Release the hidden part of the silver standards.", "reveal/")
_add_step("baseline", "Train a tagger on the training gold, and add its output as a seed run.", "baseline/")
_add_step("delete", "Delete a draft.", "", "DELETE")


def _pairs(texts: list[str] | None) -> dict[str, str]:
    if not all("=" in text for text in texts or ()):
        raise typer.BadParameter("Write each as NAME=VALUE.")
    return dict(text.split("=", 1) for text in texts or ())


def _as_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


@app.command()
def change(
    round: Slug,
    settings: Annotated[
        list[str], typer.Argument(metavar="NAME=VALUE...", help="Such as blind=false or daily_limit=null.")
    ],
    server: Server,
    token: Token = "",
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Change some of a round's settings."""
    body = {name: _as_json(text) for name, text in _pairs(settings).items()}
    with connected(server, token, RETRIES) as client:
        _take(client, f"organise/rounds/{round}/", dry_run=dry_run, yes=yes, method="PATCH", body=body)


@app.command()
def wait(round: Slug, server: Server, token: Token = "", as_json: Json = False) -> None:
    """Wait until every file of a round is checked and every report is made."""
    with connected(server, token, RETRIES) as client:
        status = _wait_for(client, round)
    if as_json:
        print_json(status)


@app.command()
def teams(round: Slug, server: Server, token: Token = "", as_json: Json = False) -> None:
    """List the teams, with their approvals."""
    with connected(server, token, RETRIES) as client:
        listed = client.get(f"organise/rounds/{round}/teams/")
    if as_json:
        return print_json(listed)
    return print_table(
        ["Team", "Approval", "Extension", "Runs"], (team.values() for team in listed), labels=3
    )


@app.command()
def approve(
    round: Slug,
    names: Annotated[list[str], typer.Argument(metavar="TEAM...")],
    server: Server,
    token: Token = "",
    decline: Annotated[bool, typer.Option("--decline", help="Decline them instead.")] = False,
) -> None:
    """Approve teams, in a round and the rest of its challenge."""
    with connected(server, token, RETRIES) as client:
        for name in names:
            _say(client.post(f"organise/rounds/{round}/teams/", team=name, approved=not decline))


@app.command()
def extend(
    round: Slug,
    team: str,
    until: Annotated[str, typer.Argument(help="Its own deadline. Empty takes an extension back.")],
    server: Server,
    token: Token = "",
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Give one team a later deadline."""
    with connected(server, token, RETRIES) as client:
        _take(
            client,
            f"organise/rounds/{round}/teams/",
            dry_run=dry_run,
            yes=yes,
            body={"team": team, "extension": until},
        )


@app.command()
def runs(round: Slug, server: Server, token: Token = "", as_json: Json = False) -> None:
    """List every team's uploads."""
    with connected(server, token, RETRIES) as client:
        listed = client.listed(f"rounds/{round}/submissions/")
    if as_json:
        return print_json(listed)
    rows = (
        [
            str(run["id"]),
            run["team"],
            run["name"],
            run["state"],
            "yes" if run["counts"] else "no",
            run["exclusion"],
        ]
        for run in listed
    )
    return print_table(["Id", "Team", "Run", "State", "Counts", "Excluded"], rows, labels=6)


@app.command()
def exclude(
    run: Annotated[int, typer.Argument(metavar="ID", help="The upload's id.")],
    reason: Annotated[str, typer.Option(help="Its team sees this. Empty lets the run vote again.")],
    server: Server,
    token: Token = "",
) -> None:
    """Keep a run out of the vote. It is still ranked."""
    with connected(server, token, RETRIES) as client:
        _say(client.post(f"submissions/{run}/exclude/", reason=reason))


@app.command()
def admit(
    run: Annotated[int, typer.Argument(metavar="ID", help="The upload's id.")],
    server: Server,
    token: Token = "",
    undo: Annotated[bool, typer.Option("--undo", help="Leave it to screening again.")] = False,
) -> None:
    """Let a run vote although screening flags it as spam or a copy."""
    with connected(server, token, RETRIES) as client:
        _say(client.post(f"submissions/{run}/admit/", admitted=not undo))


@app.command()
def announce(
    round: Slug,
    title: str,
    server: Server,
    token: Token = "",
    text: Annotated[str, typer.Option(help="Markdown.")] = "",
    mail: Annotated[bool, typer.Option("--mail", help="Also mail it to the teams.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Post an announcement."""
    with connected(server, token, RETRIES) as client:
        body = {"title": title, "text": text, "mail": mail}
        _take(client, f"organise/rounds/{round}/announcements/", dry_run=dry_run, yes=yes, body=body)


@app.command()
def release_gold(
    round: Slug, server: Server, token: Token = "", dry_run: DryRun = False, yes: Yes = False
) -> None:
    """Hand out the gold that ranks a round. Teams then get their full reports."""
    from calbc.client import Failure

    with connected(server, token, RETRIES) as client:
        listed = client.get(f"organise/rounds/{round}/")["gold"]
        if (gold := next((gold for gold in listed if gold["ranks"]), None)) is None:
            raise Failure("No gold ranks this round.")
        _take(client, f"gold/{gold['id']}/hand-out/", dry_run=dry_run, yes=yes)


@app.command()
def rescore(
    round: Slug, server: Server, token: Token = "", dry_run: DryRun = False, yes: Yes = False
) -> None:
    """Show how new test gold would move the ranks, and then rank against it."""
    with connected(server, token, RETRIES) as client:
        _wait_for(client, round)
        _take(client, f"organise/rounds/{round}/rescore/", dry_run=dry_run, yes=yes)


def finished(client: "Client", kind: str, started: Any) -> Any:
    from calbc.client import Failure

    with step("Waiting for the server"):
        done = client.poll(f"{kind}/{started['id']}/", lambda found: found["state"] != "pending")
    if done["state"] in ("rejected", "failed"):
        raise Failure(
            " ".join(problem["message"] for problem in done["problems"])
            or "A fault of the server stopped it."
        )
    return done


@app.command()
def analyse(
    round: Slug,
    kind: Annotated[str, typer.Argument(help="Such as screen or compare; see `calbc plugins`.")],
    server: Server,
    token: Token = "",
    options: Options = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="NAME=KEY,...", help="Such as first=Runs-7 or reference=Gold-2."),
    ] = None,
    release: Annotated[
        int | None, typer.Option(metavar="ID", help="For an analysis of a release's method.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="By default it is printed.")
    ] = None,
) -> None:
    """Run an analysis on the server, and fetch its tables as JSON."""
    picked = {name: keys.split(",") for name, keys in _pairs(inputs).items()}
    with connected(server, token, RETRIES) as client:
        started = client.post(
            "analyses/",
            round=round,
            kind=kind,
            options=_pairs(options),
            inputs=picked,
            **{"release": release} if release else {},
        )
        content = client.fetch(f"analyses/{finished(client, 'analyses', started)['id']}/result/").content
    _save(content, output)


def _save(content: bytes, output: Path | None) -> None:
    if output is None:
        return typer.echo(content)
    with step("Writing", output), replacing(output) as file:
        file.write(content)
    return None


def report_build(build: Any, as_json: bool) -> None:
    if as_json:
        return print_json(build)
    no_vote = (f"{run['team']}/{run['name']}: {run['reason']}" for run in build["not_voting"])
    for warning in (*no_vote, *build["warnings"]):
        err.print(printable(f"warning: {warning}", 1000), style="yellow")
    for changes in build["changes"].values():
        out.print(
            "{documents:,} document(s) differ: {added:,} span(s) added, {removed:,} removed.".format(
                **changes
            )
        )
    return out.print(
        f"{build['title']} has {build['spans']:,} spans. To publish it: calbc organise publish {build['id']}"
    )


@app.command()
def build(
    round: Slug,
    server: Server,
    token: Token = "",
    method: Annotated[str, typer.Option(help="See `calbc plugins`.")] = "consensus",
    options: Options = None,
    seed: Annotated[
        bool, typer.Option("--seed", help="Build the round's reference from its seed runs.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Build a silver standard, and wait for it. Only organisers see it."""
    with connected(server, token, RETRIES) as client:
        started = client.post("builds/", round=round, method=method, options=_pairs(options), is_seed=seed)
        report_build(finished(client, "builds", started), as_json)


@app.command()
def correct(
    release: Annotated[int, typer.Argument(metavar="ID")],
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    note: Annotated[str, typer.Option(help="What the new version corrects.")],
    server: Server,
    token: Token = "",
    scope: Annotated[
        str, typer.Option(help="What the file holds: documents, whole or additions. By default it shows.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Make a new build from a release and a file of corrections."""
    with connected(server, token, RETRIES) as client:
        form = {"note": note} | ({"scope": scope} if scope else {})
        started = client.send(f"builds/{release}/correct/", form=form, files=[("file", file)])
        report_build(finished(client, "builds", started), as_json)


@app.command()
def discard(
    build: Annotated[int, typer.Argument(metavar="ID", help="The build's id.")],
    server: Server,
    token: Token = "",
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Delete a build that is not published."""
    with connected(server, token, RETRIES) as client:
        _take(client, f"builds/{build}/discard/", dry_run=dry_run, yes=yes)


@app.command()
def publish(
    which: Annotated[
        str,
        typer.Argument(
            metavar="ID_OR_ROUND",
            callback=checked_slug,
            help="A build's id, or a round for its newest build.",
        ),
    ],
    server: Server,
    token: Token = "",
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Publish a build. That cannot be undone."""
    from calbc.client import Failure

    with connected(server, token, RETRIES) as client:
        if not which.isdecimal():
            if not (builds := client.get("builds/", round=which)["results"]):
                raise Failure(f"There is no build in a round {which}.")
            which = builds[0]["id"]
        _take(client, f"builds/{which}/publish/", dry_run=dry_run, yes=yes)


@app.command()
def export(
    round: Slug,
    server: Server,
    token: Token = "",
    format: Annotated[
        str, typer.Option("--as", help="The results as csv, json or tex; or archive, a static site in a zip.")
    ] = "csv",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="By default it is printed.")
    ] = None,
) -> None:
    """Fetch a round's official results, once all its reports are made."""

    if format == "archive" and output is None:
        raise typer.BadParameter("An archive needs a file: give --output.")
    with connected(server, token, RETRIES) as client:
        _wait_for(client, round)
        if format != "archive":
            return _save(client.fetch(f"rounds/{round}/results/", **{"as": format}).content, output)
        client.post(f"organise/rounds/{round}/archive/")
        _wait_for(client, round)
        return _save(client.fetch(f"organise/rounds/{round}/archive/").content, output)
