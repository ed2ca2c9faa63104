"""The options that several commands share, and reading the files that they name."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

import harmonizer
from calbc.cli.console import checked_usage, print_warnings, step
from harmonizer.formats.streams import opened
from harmonizer.groups import parse_labels
from harmonizer.problems import refusal
from harmonizer.round_folder import RunFile, run_files, run_name

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="IeXML, PubTator or a span table, plain or gzipped.")
]
CorpusFile = Annotated[Path, typer.Option("--corpus", help="The corpus that was annotated.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
To = Annotated[
    Literal["iexml", "standoff", "tsv", "pubtator"] | None,
    typer.Option("--to", help="The format to write. By default the output's ending picks it."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
RunArguments = Annotated[
    list[str] | None,
    typer.Argument(metavar="[[TEAM=]FILE]...", help="Runs. A file without TEAM= is a team of its own."),
]
RunsFolder = Annotated[Path | None, typer.Option("--runs", help="A folder with <team>/<run>.* files.")]
Groups = Annotated[
    str | None,
    typer.Option("--groups", metavar="A,B", help="The groups that count. Default: PRGE,DISO,CHED,SPE."),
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
NoTrim = Annotated[bool, typer.Option("--no-trim", help="Keep stop words at the edges of spans.")]
StopWords = Annotated[
    Path | None, typer.Option("--stop-words", help="A file of stop words to use instead of ours.")
]


def semantic_groups(
    names: str | None, labels: list[str] | None, default: str | None
) -> harmonizer.SemanticGroups:
    with checked_usage():
        listed = None if names is None else names.replace(",", " ").split()
        return harmonizer.SemanticGroups(listed, labels=parse_labels(labels or []), default=default)


def chosen_stop_words(no_trim: bool, path: Path | None) -> Collection[str]:
    if no_trim or path is None:
        return () if no_trim else harmonizer.STOP_WORDS
    with step("Reading", path), opened(path) as stream:
        if words := {word for line in stream.lines() for word in line.split()}:
            return words
        raise refusal("bad-setting", "The file holds no stop words. To keep all words, use --no-trim.")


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


@dataclass
class Inputs:
    """Reads files against one corpus, with one set of options."""

    corpus_file: Path
    groups: harmonizer.SemanticGroups
    offsets: str = "code-points"
    as_json: bool = False

    def __post_init__(self) -> None:
        with step("Reading", self.corpus_file, as_json=self.as_json) as progress:
            self.corpus = harmonizer.read_corpus(self.corpus_file, progress=progress)

    def validate(
        self, path: Path, stop_words: Collection[str] = (), *, is_reference: bool = False
    ) -> tuple[harmonizer.Annotations, harmonizer.Receipt]:
        with step("Reading", path, as_json=self.as_json) as progress:
            offsets = "code-points" if is_reference else self.offsets
            return harmonizer.validate(
                path,
                self.corpus,
                groups=self.groups,
                stop_words=stop_words,
                offsets=offsets,
                progress=progress,
            )

    def read(
        self, path: Path, *, is_reference: bool = False, may_be_partial: bool = False
    ) -> harmonizer.Annotations:
        annotations, receipt = self.validate(path, is_reference=is_reference)
        print_warnings(path, receipt, skip=["missing-documents"] if is_reference or may_be_partial else [])
        return annotations

    def runs(self, files: list[RunFile]) -> list[harmonizer.Run]:
        return [harmonizer.Run(team, name, self.read(path)) for team, name, path in files]
