"""The commands that talk to a challenge server."""

from email.message import Message
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from calbc.cli.connection import RETRIES, Json, Retries, Server, Token, checked_slug, connected, warn
from calbc.cli.console import out, print_json, print_table, step
from harmonizer import Problem
from harmonizer.core.problems import located, printable
from harmonizer.disk.atomic import replacing
from harmonizer.ingest.round_folder import run_name

if TYPE_CHECKING:
    from calbc.client import Client


_ROUND = typer.Option(
    "--round", envvar="CALBC_ROUND", callback=checked_slug, help="The round's name in addresses."
)


class Item(StrEnum):
    CORPUS = "corpus"
    SAMPLE = "sample"
    REFERENCE = "reference"
    RELEASE = "release"
    RESULTS = "results"
    REPORT = "report"


def submit(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    round: Annotated[str, _ROUND],
    server: Server,
    token: Token = "",
    also: Annotated[
        list[str] | None,
        typer.Option(metavar="ROUND", help="Enter it in this round of the same challenge too."),
    ] = None,
    name: Annotated[str, typer.Option(help="The run's name; by default the file's.")] = "",
    groups: Annotated[str, typer.Option(help="The groups entered; by default all that it has.")] = "",
    trained_on_silver: Annotated[
        bool, typer.Option("--trained-on-silver", help="The run then has no vote.")
    ] = False,
    format: Annotated[
        str | None, typer.Option(help="One of the server's formats. By default the content tells it.")
    ] = None,
    unlisted: Annotated[
        str, typer.Option(help="The documents that the file lacks are: empty, or unseen.")
    ] = "",
    wait: Annotated[bool, typer.Option(help="Wait for the receipt and the report.")] = True,
    retries: Retries = RETRIES,
    as_json: Json = False,
) -> None:
    """Upload a run. Giving the command again goes on where it stopped, and never uses a second slot."""
    if also and groups:
        raise typer.BadParameter("Each round takes its own groups, so --groups does not go with --also.")
    details = {
        "name": printable(name.strip() or run_name(file.name), 99),
        "groups": sorted(set(groups.replace(",", " ").split())),
        "trained_on_silver": trained_on_silver,
        "format": format or "",
    }
    if unlisted:
        details["unlisted"] = unlisted
    with connected(server, token, retries) as client:
        with step("Uploading", file) as progress:
            if also:
                entered = client.submit_to_each([round, *also], file, details, progress)
            else:
                entered = [client.submit(round, file, details, progress)]
        outcomes = []
        with step("Waiting for the server"):
            for submission in entered:
                checked = client.checked_submission(submission["id"]) if wait else submission
                outcomes.append((checked, *(_report(client, submission["id"]) if wait else (None, ""))))
            displaced = {
                run["id"]: [client.get(f"submissions/{id}/") for id in run["displaced"]]
                for run, _, _ in outcomes
            }
    if as_json:
        results = [{"submission": submission, "report": report} for submission, report, _ in outcomes]
        print_json(results if also else results[0])
    else:
        for submission, report, excuse in outcomes:
            _print_receipt(submission)
            if submission["displaced_by"]:
                out.print(f"It does not count: upload {submission['displaced_by']} has its place.")
            for run in displaced[submission["id"]]:
                other = f"upload {run['id']} ({printable(run['name'], 100)})"
                out.print(f"It takes the place of {other}, which no longer counts.")
            _print_scores(report) if report else out.print(printable(excuse, 300))
    if any(submission["state"] in ("rejected", "failed") for submission, _, _ in outcomes):
        raise typer.Exit(1)


def _report(client: "Client", id: int) -> tuple[Any, str]:
    from calbc.client import Failure

    try:
        return client.report(id), ""
    except Failure as failure:
        if not failure.code:
            raise
        return None, str(failure)


def _print_receipt(submission: Any) -> None:
    name, receipt = printable(submission["name"], 100), submission["receipt"]
    out.print(f"Upload {submission['id']} ({name}) is {submission['state']}.", style="bold")
    out.print(f"Received {submission['received_at']}\nSHA-256 {submission['sha256']}")
    if receipt:
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in receipt["left_out"].items())
        out.print(
            f"Mentions: {receipt['mentions']:,} read, {receipt['kept']:,} kept, left out: {left_out or 0}"
        )
        if unread := receipt.get("unread"):
            counts = (f"{printable(kind, 100)} {count:,}" for kind, count in unread.items())
            out.print(f"Not read: {', '.join(counts)}")
    for found in submission["problems"] or receipt.get("warnings", ()):
        place = located(Problem(found["code"], found["message"], found["line"], found["document"]))
        warn(f"[{found['code']}] {place} {found['advice']}")


def _print_scores(report: Any) -> None:
    bounds = {(row["group"], row["match"]): row for row in report["intervals"]}
    scores = (row | bounds.get((row["group"], row["match"]), {}) for row in report["scores"])
    rows = (
        map(score.get, ("group", "match", "precision", "recall", "f1", "low", "high")) for score in scores
    )
    print_table(["Group", "Match", "Precision", "Recall", "F", "95% from", "to"], rows, labels=2)


def runs(
    round: Annotated[str, _ROUND],
    server: Server,
    token: Token = "",
    count: Annotated[int | None, typer.Option(metavar="ID", help="Let this run count.")] = None,
    set_aside: Annotated[int | None, typer.Option(metavar="ID", help="Let this run not count.")] = None,
    withdraw: Annotated[int | None, typer.Option(metavar="ID", help="Withdraw this run for good.")] = None,
    retries: Retries = RETRIES,
    as_json: Json = False,
) -> None:
    """List your team's runs and the uploads that it has left; choose or withdraw a run."""
    with connected(server, token, retries) as client:
        if withdraw is not None:
            client.post(f"submissions/{withdraw}/withdraw/")
        for id, counts in ((set_aside, False), (count, True)):
            if id is not None:
                client.post(f"submissions/{id}/choose/", counts=counts)
        entry, listed = client.get(f"rounds/{round}/entry/"), client.listed(f"rounds/{round}/submissions/")
    if as_json:
        return print_json({"entry": entry, "submissions": listed})
    rows = []
    for run in listed:
        state = "withdrawn" if run["withdrawn_at"] else run["state"]
        rows.append(
            [str(run["id"]), run["name"], state, "yes" if run["counts"] else "no", run["received_at"]]
        )
    print_table(["Id", "Run", "State", "Counts", "Received"], rows, labels=5)
    today, in_all = (
        "no limit" if entry[key] is None else entry[key] for key in ("left_today", "left_in_all")
    )
    return out.print(
        f"Uploads left today: {today}. In all: {in_all}. Deadline: {entry['deadline'] or 'none'}."
    )


def download(
    item: Item,
    server: Server,
    round: Annotated[str | None, _ROUND] = None,
    id: Annotated[int | None, typer.Option(help="The upload of a report, or a release.")] = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--as",
            help="Releases and corpora: iexml, brat, etc. Reports: json, csv, html. Results: json, csv, tex.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Replaced if it exists.")
    ] = None,
    token: Token = "",
    retries: Retries = RETRIES,
) -> None:
    """Fetch a file from the server. Giving the command again goes on where it stopped."""
    if item == Item.REPORT and id is None:
        raise typer.BadParameter("A report needs the --id of its upload.")
    if round is None and (id is None or item not in (Item.REPORT, Item.RELEASE)):
        raise typer.BadParameter("Name the --round.")
    if format and item == Item.SAMPLE:
        raise typer.BadParameter(f"The {item} comes in one format only.")
    with connected(server, token, retries) as client, step("Downloading") as progress:
        from calbc.client import Failure, sha256_of

        path, file = _locate(client, item, round, id, format)
        target = output or Path(Path(file["name"]).name)
        is_there = "sha256" in file and target.is_file() and sha256_of(target) == file["sha256"]
        if target.exists() and not is_there and not (output and (target.is_file() or "sha256" not in file)):
            raise Failure(f"{target} exists already. Move it, or name a file to replace with -o.")
        if "sha256" not in file:
            content = client.fetch(path, **file["query"]).content
            with replacing(target) as saved:
                saved.write(content)
        elif not is_there:
            client.download(path, target, file["sha256"], file["size"], progress)
    out.print(printable(str(target), 500))


def _locate(
    client: "Client", item: Item, round: str | None, id: int | None, format: str | None
) -> tuple[str, Any]:
    """The address and the file's name, with its digest and size if it is a stored file."""
    from calbc.client import Failure

    kind = format or "json"
    if item == Item.REPORT:
        return f"submissions/{id}/report/", {"name": f"report-{id}.{kind}", "query": {"as": kind}}
    if item == Item.RESULTS:
        return f"rounds/{round}/results/", {
            "name": f"{round}-results.{kind}",
            "query": {"as": kind, "release": id},
        }
    if item == Item.SAMPLE:
        return f"rounds/{round}/sample/", {"name": f"{round}-sample.xml", "query": {}}
    found = client.get(f"rounds/{round}/") if round else {}
    if item == Item.CORPUS and format:
        headers = client.wait_for_file(path := f"rounds/{round}/corpus/", format).headers
        disposition = Message()
        disposition["Content-Disposition"] = headers["Content-Disposition"]
        size = int(headers["Content-Range"].rpartition("/")[2])
        return f"{path}?as={format}", {
            "name": disposition.get_filename(),
            "sha256": headers["X-Checksum-SHA256"],
            "size": size,
        }
    if item == Item.CORPUS:
        stored = {"sha256": found["corpus_sha256"], "size": found["corpus_size"]}
        return f"rounds/{round}/corpus/", {"name": f"{round}-corpus.xml.gz", **stored}
    if item == Item.REFERENCE:
        id = found["reference"]
    elif id is None:
        own = (r for r in client.listed("releases/") if r["round"] == round and r["published_at"])
        id = next((release["id"] for release in own if not release["is_seed"]), None)
    if id is None:
        raise Failure(f"The round has no {item} yet.")
    if format:
        client.wait_for_file(f"releases/{id}/download/", format)
    files = client.get(f"releases/{id}/")["files"]
    if (file := next((file for file in files if format in (None, file["format"])), None)) is None:
        raise Failure(
            f"You can have this release as: {', '.join(f['format'] for f in files) or 'nothing yet'}."
        )
    return f"releases/{id}/download/?as={file['format']}", file
