"""Options that go together, declared once for all the commands that take them."""

import inspect
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import harmonizer
from calbc.cli import inputs as option
from calbc.cli.console import checked_usage, step
from calbc.cli.inputs import Inputs, chosen_stop_words, named_runs, semantic_groups
from harmonizer.analyses.shared.resampling import LEVEL, RESAMPLES, Resampling
from harmonizer.core.problems import printable, quoted, refusal
from harmonizer.core.runs import Method, run_label
from harmonizer.io.round_folder import RunFile, run_name
from harmonizer.methods.consensus import parse_votes
from harmonizer.pipeline.build import TRAINED_METHODS

Gold = Annotated[list[Path], typer.Option(help="Gold annotations on part of the corpus. Repeatable.")]
OptionalGold = Annotated[list[Path] | None, typer.Option(help="Gold on part of the corpus. Repeatable.")]


def with_option_sets(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter in its place."""
    parameters = inspect.signature(command).parameters
    sets: dict[str, Any] = {
        name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)
    }
    parts = {name: inspect.signature(kind).parameters for name, kind in sets.items()}

    @wraps(command)
    def run(**values: Any) -> None:
        built = {name: sets[name](**{part: values.pop(part) for part in parts[name]}) for name in sets}
        command(**values, **built)

    own = [p for name, p in parameters.items() if name not in sets]
    flat = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *(p for f in parts.values() for p in f.values()))]
    vars(run)["__signature__"] = inspect.Signature(flat)
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run


@dataclass(kw_only=True)
class ReadingOptions:
    as_json: option.AsJson = False
    no_trim: option.NoTrim = False
    stop_words: option.StopWords = None
    groups: option.Groups = None
    labels: option.Labels = None
    default_group: option.DefaultGroup = None
    offsets: option.Offsets = "code-points"
    format: option.Format = None

    @cached_property
    def words(self) -> Collection[str]:
        return chosen_stop_words(self.no_trim, self.stop_words)

    def against(self, corpus: Path) -> "Reading":
        return Reading(corpus, **{field.name: getattr(self, field.name) for field in fields(self)})


@dataclass
class Reading(ReadingOptions):
    corpus: option.CorpusFile

    @cached_property
    def inputs(self) -> Inputs:
        groups = semantic_groups(self.groups, self.labels, self.default_group)
        return Inputs(self.corpus, groups, self.offsets, self.as_json, self.format)

    def run(self, path: Path) -> harmonizer.Annotations:
        return self.inputs.read(path, may_be_partial=True)

    def reference(self, path: Path) -> harmonizer.Annotations:
        return self.inputs.read(path, is_reference=True)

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
        return reading.inputs.runs(files)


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
        return [replace(run, **own) for run, own in zip(reading.inputs.runs(files), changes, strict=True)]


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


@dataclass
class Resampled:
    level: Annotated[float, typer.Option(help="The interval's confidence level.")] = LEVEL
    resamples: Annotated[int, typer.Option(help="How often documents are resampled.")] = RESAMPLES
    seed: Annotated[int, typer.Option(help="The same seed gives the same figures.")] = 0

    def __post_init__(self) -> None:
        with checked_usage():
            Resampling(**vars(self))


@dataclass
class MethodChoice:
    method: Annotated[
        Literal["consensus", "union", "weighted", "totum", "totum-id", "stacked"] | None,
        typer.Option(help="Default: consensus, or the model's method."),
    ] = None
    votes: Annotated[
        str | None,
        typer.Option(metavar="N", help="Teams needed: a number, or a share such as 50%. Default: 2."),
    ] = None
    agree: Annotated[
        Literal["nested", "exact", "cos98", "cos90"] | None,
        typer.Option(help="The match by which a span supports a candidate. Default: nested."),
    ] = None
    boundary: Annotated[
        Literal["popular", "widest", "narrowest"] | None,
        typer.Option(help="Which of two nested spans stays. Default: popular."),
    ] = None
    reach: Annotated[int | None, typer.Option(min=0, help="The most extra tokens of a supporting span.")] = (
        None
    )
    min_confidence: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="For weighted (0.4) and stacked (0.45). Higher is more precise."),
    ] = None
    model: Annotated[Path | None, typer.Option(help="A model from `calbc train`.")] = None

    def chosen(self, *, as_json: bool) -> Method:
        with checked_usage():
            method = self._untrained() if self.model is None else self._trained(self.model, as_json)
            if self.min_confidence is None:
                return method
            if isinstance(method, harmonizer.Stacked):
                return method.with_min_confidence(self.min_confidence)
            if isinstance(method, harmonizer.Weighted):
                return harmonizer.Weighted(min_confidence=self.min_confidence)
        raise typer.BadParameter("--min-confidence goes with weighted and stacked only.")

    def _voting(self) -> dict[str, Any]:
        votes = self.votes and parse_votes(self.votes)
        voting = {"votes": votes, "agree": self.agree, "boundary": self.boundary, "reach": self.reach}
        given = {name: value for name, value in voting.items() if value not in (None, "")}
        if given and (self.model or self.method not in (None, "consensus")):
            raise typer.BadParameter(f"--{next(iter(given))} goes with --method consensus only.")
        if self.method and (self.method in TRAINED_METHODS) != bool(self.model):
            raise typer.BadParameter("totum, totum-id and stacked need --model; the other methods take none.")
        return given

    def _untrained(self) -> Method:
        voting = self._voting()
        if self.method == "weighted":
            return harmonizer.Weighted()
        return harmonizer.Consensus.union() if self.method == "union" else harmonizer.Consensus(**voting)

    def _trained(self, model: Path, as_json: bool) -> Method:
        self._voting()
        with step("Reading", model, as_json=as_json):
            trained = harmonizer.load_model(model)
            if self.method not in (None, trained.name):
                raise refusal(
                    "bad-model", f"The model was trained for {trained.name}, not for {self.method}."
                )
        return trained
