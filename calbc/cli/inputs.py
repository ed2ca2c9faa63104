"""The options that several commands share."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import harmonizer
from calbc.cli.console import checked_usage, err, step
from calbc.cli.workspace import MOST_JOBS_BY_DEFAULT
from harmonizer.core.groups import parse_labels
from harmonizer.core.problems import refusal
from harmonizer.disk.streams import opened
from harmonizer.formats.base.format import FORMATS
from harmonizer.ingest.round_folder import RunFile, run_files, run_name


def _installed_format(format: str | None) -> str | None:
    with checked_usage():
        return None if format is None else str(FORMATS.create(format))


def _format_option(flag: str, about: str, names: Iterable[str]) -> Any:
    help = f"{about} One of {', '.join(names)}."
    return typer.Option(flag, metavar="FORMAT", callback=_installed_format, help=help)


File = Annotated[
    Path, typer.Argument(metavar="FILE", help="Annotations in any format: a file, a folder, a zip or a tar.")
]
CorpusFile = Annotated[Path, typer.Option("--corpus", help="The corpus that was annotated.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
To = Annotated[
    str | None,
    _format_option(
        "--to",
        "The format to write. By default the output's ending picks it.",
        (name for name, format in FORMATS.items() if format.writes()),
    ),
]
Format = Annotated[
    str | None,
    _format_option(
        "--format",
        "The format of the run or runs. By default the content tells it.",
        (name for name, format in FORMATS.items() if format.reads()),
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
RunArguments = Annotated[
    list[str] | None,
    typer.Argument(metavar="[[TEAM=]FILE]...", help="Runs. A file without TEAM= is a team of its own."),
]
RunsFolder = Annotated[Path | None, typer.Option("--runs", help="A folder with <team>/<run>.* files.")]
Groups = Annotated[
    str | None,
    typer.Option(
        "--groups",
        metavar="A,B",
        help="Only these groups count, each with its synonyms. Default: every label of every file.",
    ),
]
Labels = Annotated[
    list[str] | None, typer.Option("--group", metavar="LABEL=GROUP", help="Read LABEL as GROUP. Repeatable.")
]
DefaultGroup = Annotated[
    str | None,
    typer.Option("--default-group", metavar="GROUP", help="The group of mentions without a label."),
]
Offsets = Annotated[
    Literal["code-points", "bytes", "utf-16"], typer.Option("--offsets", help="What stand-off offsets count.")
]
Columns = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="ROLE=COLUMN,...",
        help="Which columns of a table hold what, by heading or number, as in document=file,start=4,end=5. "
        "Roles: document, start, end, group, text, concepts.",
    ),
]
Unlisted = Annotated[
    Literal["empty", "unseen"] | None,
    typer.Option(
        "--unlisted",
        help="Whether a run found nothing in the documents that it does not name, or did not see them. "
        "Default: empty for a list of spans, such as a table, unless a vote finds too many missing; "
        "unseen for a file that lists documents.",
    ),
]
OuterExtents = Annotated[
    bool, typer.Option("--outer-extents", help="Read a mention with gaps as the whole stretch.")
]
Equivalents = Annotated[
    Path | None, typer.Option("--equivalents", help="Concept ids that count as one: SSSOM, or two columns.")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        min=1,
        max=256,
        metavar="N",
        help=f"Processes for a large corpus. Default: one for each core, up to {MOST_JOBS_BY_DEFAULT}.",
    ),
]
NoTrim = Annotated[bool, typer.Option("--no-trim", help="Keep stop words at the edges of spans.")]
Trim = Annotated[
    bool,
    typer.Option(
        "--trim",
        help="Strip stop words from the edges of spans before scoring. Default: only if the reference "
        "records that it was trimmed.",
    ),
]
StopWords = Annotated[
    Path | None, typer.Option("--stop-words", help="Trim with the stop words of this file.")
]


def _known_language(language: str) -> str:
    with checked_usage():
        harmonizer.stop_words_of(language)
    return language


Language = Annotated[
    str,
    typer.Option(
        "--language",
        metavar="CODE",
        callback=_known_language,
        help=f"Picks the stop words and the sentence splitter. One of {', '.join(harmonizer.LANGUAGES)}.",
    ),
]


def semantic_groups(
    names: str | None, labels: list[str] | None, default: str | None
) -> harmonizer.SemanticGroups:
    with checked_usage():
        listed = None if names is None else names.replace(",", " ").split()
        return harmonizer.SemanticGroups(listed, labels=parse_labels(labels or []), default=default)


def chosen_format(format: str | None, columns: str | None) -> str | None:
    with checked_usage():
        return str(FORMATS.create(format or "csv", columns=columns)) if columns else format


def chosen_stop_words(no_trim: bool, path: Path | None, language: str) -> Collection[str]:
    if no_trim or path is None:
        return () if no_trim else harmonizer.stop_words_of(language)
    with step("Reading", path), opened(path) as stream:
        if words := {word for line in stream.lines() for word in line.split()}:
            return words
        raise refusal("bad-setting", "The file holds no stop words. To keep all words, use --no-trim.")


def stated_stop_words(
    trim: bool, no_trim: bool, path: Path | None, language: str, references: Iterable[harmonizer.Annotations]
) -> Collection[str] | None:
    """For a score. None leaves it to the reference."""
    if trim and no_trim:
        raise typer.BadParameter("Give only one of --trim and --no-trim.")
    if no_trim or path:
        return chosen_stop_words(no_trim, path, language)
    recorded = next((reference.trimmed_words for reference in references if reference.trimmed_words), None)
    return (recorded or harmonizer.stop_words_of(language)) if trim else None


def named_runs(arguments: list[str] | None, folder: Path | None) -> list[RunFile]:
    if not arguments and folder is None:
        raise typer.BadParameter("Name the runs' files, or their folder with --runs.")
    with step("Listing runs"):
        runs = run_files(folder) if folder else []
    pairs = [
        (None, text) if "=" not in text or Path(text).exists() else text.split("=", 1)
        for text in arguments or []
    ]
    names = Counter((team, run_name(Path(file).name)) for team, file in pairs if file)
    for team, file in pairs:
        if not file or team == "":
            raise typer.BadParameter("TEAM=FILE needs both a team and a file.")
        path, name = Path(file), run_name(Path(file).name)
        # Files of one name, such as a/default.xml and b/default.xml, are told apart by their folders.
        parent = path.absolute().parent.name if names[team, name] > 1 else ""
        runs.append(RunFile(team or parent or name, f"{parent}/{name}" if team and parent else name, path))
    return runs


def print_losses(losses: Mapping[str, int]) -> None:
    """What `harmonizer.write` had no room for."""
    if losses:
        listed = ", ".join(f"{reason} {count:,}" for reason, count in losses.items())
        err.print(f"warning: left out, because the format cannot hold them: {listed}.", style="yellow")
