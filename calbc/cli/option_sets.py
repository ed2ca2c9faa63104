"""Options that go together, declared once for all the commands that take them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import typer

import harmonizer
from calbc.cli import inputs as option
from calbc.cli.console import err, step
from calbc.cli.file_reader import FileReader
from calbc.cli.inputs import chosen_format, chosen_stop_words, named_runs, semantic_groups, stated_stop_words
from harmonizer.core.problems import printable, quoted
from harmonizer.core.runs import run_label
from harmonizer.ingest.lists.concepts import read_concept_ids
from harmonizer.ingest.round_folder import RunFile, run_name


@dataclass(kw_only=True)
class ReadingOptions:
    as_json: option.AsJson = False
    no_trim: option.NoTrim = False
    stop_words: option.StopWords = None
    language: option.Language = "en"
    groups: option.Groups = None
    labels: option.Labels = None
    default_group: option.DefaultGroup = None
    offsets: option.Offsets = "code-points"
    format: option.Format = None
    columns: option.Columns = None
    unlisted: option.Unlisted = None
    outer_extents: option.OuterExtents = False
    equivalents: option.Equivalents = None
    jobs: option.Jobs = None

    @cached_property
    def words(self) -> Collection[str]:
        return chosen_stop_words(self.no_trim, self.stop_words, self.language)

    def scoring_words(
        self, references: Iterable[harmonizer.Annotations], *, trim: bool
    ) -> Collection[str] | None:
        return stated_stop_words(trim, self.no_trim, self.stop_words, self.language, references)

    def against(self, corpus: Path) -> "Reading":
        return Reading(corpus, **{field.name: getattr(self, field.name) for field in fields(self)})


@dataclass
class Reading(ReadingOptions):
    corpus: option.CorpusFile

    @cached_property
    def files(self) -> FileReader:
        groups = semantic_groups(self.groups, self.labels, self.default_group)
        return FileReader(
            self.corpus,
            groups,
            self.offsets,
            self.as_json,
            chosen_format(self.format, self.columns),
            language=self.language,
            unlisted=self.unlisted,
            outer_extents=self.outer_extents,
            equivalents=self.equivalents,
            jobs=self.jobs,
        )

    def run(self, path: Path) -> harmonizer.Annotations:
        return self.files.read(path, may_be_partial=True)

    def reference(self, path: Path) -> harmonizer.Annotations:
        return self.files.read(path, is_reference=True)

    def gold(self, paths: Iterable[Path] | None) -> dict[str, harmonizer.Annotations]:
        return {name: self.reference(path) for name, path in short_names(paths or []).items()}


def short_names(paths: Iterable[Path]) -> dict[str, Path]:
    """Each file's name without its endings, or its whole path where that would be ambiguous."""
    paths = list(dict.fromkeys(paths))
    short = {run_name(path.name): path for path in paths}
    return short if len(short) == len(paths) else {str(path): path for path in paths}


@dataclass
class Runs:
    files: option.RunArguments = None
    runs: option.RunsFolder = None

    def load(self, reading: Reading) -> list[harmonizer.Run]:
        # First, so that bad usage is reported before the corpus is read.
        files = named_runs(self.files, self.runs)
        return reading.files.runs(files)


@dataclass
class Voters(Runs):
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="TEAM[/RUN]=REASON", help="Keep a team or a run out of the vote. Repeatable."),
    ] = None
    trained_on_silver: Annotated[
        list[str] | None,
        typer.Option(metavar="TEAM[/RUN]", help="Trained on the silver standard, so not voting. Repeatable."),
    ] = None
    admit: Annotated[
        list[str] | None,
        typer.Option(metavar="TEAM[/RUN]", help="Let it vote although screening flags it. Repeatable."),
    ] = None

    def load(self, reading: Reading) -> list[harmonizer.Run]:
        files = named_runs(self.files, self.runs)
        changes: list[dict[str, Any]] = [{} for _ in files]
        for text in self.exclude or []:
            name, _, reason = text.partition("=")
            if not reason.strip():
                raise typer.BadParameter("--exclude needs a reason for the record: TEAM[/RUN]=REASON.")
            for number in _chosen(files, name):
                changes[number]["exclusion"] = reason.strip()
        for number in (number for name in self.trained_on_silver or [] for number in _chosen(files, name)):
            changes[number]["trained_on_silver"] = True
        for number in (number for name in self.admit or [] for number in _chosen(files, name)):
            changes[number]["admitted"] = True
        return [replace(run, **own) for run, own in zip(reading.files.runs(files), changes, strict=True)]


@dataclass
class AnswerFiles:
    answers: Annotated[
        list[Path] | None,
        typer.Option(help="Experts' answers: a span table with a column `answer`. Repeatable, oldest first."),
    ] = None
    valid_ids: Annotated[Path | None, typer.Option(help="The concept ids that the answers may give.")] = None

    def load(self, reading: Reading) -> harmonizer.Answers | None:
        """After the runs, whose groups the answers may use."""
        if not self.answers:
            return None
        files, as_json = reading.files, reading.as_json
        with step("Reading", self.valid_ids, as_json=as_json):
            ids = read_concept_ids(self.valid_ids) if self.valid_ids else None
            same = harmonizer.read_equivalents(reading.equivalents) if reading.equivalents else None
        with step("Reading", self.answers[0] if len(self.answers) == 1 else None, as_json=as_json):
            found = harmonizer.read_answers(
                self.answers, files.corpus, groups=files.groups, valid_ids=ids, equivalents=same
            )
        for span in found.disputed:
            place = f"{span.start}..{span.end} in {quoted(span.document)}"
            listed = printable(", ".join(map(str, span.concepts)), 300)
            message = f"the answers give {place} different ids ({listed}), so it gets none. Keep one of them."
            err.print(f"warning: {message}", style="yellow")
        return found


def _chosen(files: list[RunFile], name: str) -> list[int]:
    """The run with that label or else the team with that name, since `a/b` could be either."""
    labels = [run_label(file.team, file.name) for file in files]
    teams = [file.team for file in files]
    quoted_teams = [run_label(team, "").removesuffix("/") for team in teams]
    unquoted_labels = [f"{file.team}/{file.name}" for file in files]
    for names in (labels, teams, quoted_teams, unquoted_labels):
        if found := [number for number, own in enumerate(names) if own == name]:
            return found
    listed = printable(", ".join(labels), 2000)
    raise typer.BadParameter(f"There is no team or run {quoted(name, 200)}. The runs are {listed}.")
