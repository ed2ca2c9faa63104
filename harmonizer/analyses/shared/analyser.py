"""What an analysis is: a question, the inputs that it needs, and the tables that answer it."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import IO, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field

from harmonizer.analyses.shared.result import Analysis, Rows, named, signed
from harmonizer.core.annotations import Annotations, common_corpus
from harmonizer.core.arrays import Mask
from harmonizer.core.corpus import Corpus, Progress, Shard, no_progress
from harmonizer.core.plugin import Plugin
from harmonizer.core.references import trimming_for
from harmonizer.core.registry import Registry
from harmonizer.core.renaming import with_shared_groups
from harmonizer.core.runs import Run
from harmonizer.core.trimming import STOP_WORDS

SCORE_COLUMNS = "reference submitted agreement precision recall f1"


class Layout(NamedTuple):
    """How a table is shown: a line for each distinct `labels`, with the `values`.

    Lists of columns are separated by spaces. There is a sheet for each combination of the `facets`. With
    `across`, that column's values become the columns. A `chart` draws the columns in `charted`, and one of
    intervals also uses `low` and `high`.
    """

    table: str
    title: str
    labels: str
    values: str
    facets: str = ""
    across: str = ""
    about: str = ""
    chart: Literal["bars", "heat map", "intervals"] | None = None
    charted: str = ""
    if_empty: str = ""


class Role(Enum):
    """What an input is, which tells the command and the server where to get it."""

    RUNS = auto()
    """A list of `Run`s: all of the round's."""
    VOTERS = auto()
    """The same, marked with who is excluded from the vote."""
    UNTRIMMED_RUNS = auto()
    """All of the round's runs, by name, with their stop words still on."""
    RUNS_AND_RELEASES = auto()
    """All of the round's runs and releases, by name."""
    ONE = auto()
    """The `Annotations` of a run, a release or gold that the user picks."""
    SEVERAL = auto()
    """Several that the user picks, by name."""
    SEVERAL_OF_ANY_CORPUS = auto()
    """The same, except that each may be on a corpus of its own."""
    REFERENCE = auto()
    """The `Annotations` that the user picks to judge by."""
    PUBLIC_REFERENCE = auto()
    """What the teams could download of the round's reference."""
    GOLD = auto()
    """All gold, by name."""
    TRAINING_GOLD = auto()
    """The gold to train on, by name."""
    TEST_GOLD = auto()
    """The held-out gold, by name."""
    METHOD = auto()
    """A `Method` or a `Model`. On a server, the user picks a release, which also gives the runs and gold."""
    PHRASES = auto()
    """`Annotations` of noun phrases."""


class Input(NamedTuple):
    """An input that is not `required` may be None. The command calls it by its `flags`, or else its name."""

    name: str
    role: Role
    label: str = ""
    help: str = ""
    required: bool = True
    flags: tuple[str, ...] = ()


ALL_RUNS = Input("runs", Role.RUNS)
THE_RUN = Input("first", Role.ONE, "Of", "The run to measure.", flags=("file",))
THE_REFERENCE = Input("reference", Role.REFERENCE, "Against", "A silver standard or gold file.")

WholeCorpus = Annotated[
    bool,
    Field(title="Whole corpus", description="Also score the documents that the reference does not list."),
]
Top = Annotated[int, Field(ge=0, title="Examples", description="How many of the most frequent to list.")]
TOP = 10


# A set of its own, to tell it from a caller's STOP_WORDS.
_UNSTATED = frozenset([*STOP_WORDS])


@dataclass(frozen=True, eq=False)
class Inputs:
    """What an analysis is given. `given["runs"]` is the input of that name.

    `scored` is true for the documents that count in the round's reports, if not all do. `output` is the file
    to write, for an analysis that `writes_file`. Without `trims_scores`, the `stop_words` are not for scores.
    """

    values: Mapping[str, Any]
    stop_words: Collection[str] = _UNSTATED
    progress: Progress = no_progress
    scored: Mask | None = None
    output: IO[bytes] | None = None
    trims_scores: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", _sharing_groups(self.values))

    @classmethod
    def for_score(
        cls, values: Mapping[str, Any], stop_words: Collection[str] | None, progress: Progress
    ) -> Self:
        return cls(values, _UNSTATED if stop_words is None else stop_words, progress)

    @property
    def stated_stop_words(self) -> Collection[str] | None:
        """Those for a score. None if the caller named none, which leaves the trimming to the reference."""
        return self.stop_words if self.trims_scores and self.stop_words is not _UNSTATED else None

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name)


def _sharing_groups(values: Mapping[str, Any]) -> dict[str, Any]:
    layers: list[Annotations] = []

    def collect(layer: Annotations) -> Annotations:
        layers.append(layer)
        return layer

    _map_layers(collect, values)
    renamed = dict(zip(layers, with_shared_groups(layers), strict=True))
    return dict(_map_layers(renamed.__getitem__, values))


def _map_layers(change: Callable[[Annotations], Annotations], value: Any) -> Any:
    if isinstance(value, Annotations):
        return change(value)
    if isinstance(value, Run):
        return replace(value, annotations=change(value.annotations))
    if isinstance(value, Mapping):
        return {name: _map_layers(change, item) for name, item in value.items()}
    return [_map_layers(change, item) for item in value] if isinstance(value, list) else value


def _layers_in(value: object) -> list[Annotations]:
    if isinstance(value, Annotations):
        return [value]
    if isinstance(value, Mapping | list):
        return list(named(value).values()) if value else []
    return []


class Analyser(Plugin):
    """The base of all analyses. The result of running one is an `Analysis`."""

    question: ClassVar[str] = ""
    inputs: ClassVar[tuple[Input, ...]] = (ALL_RUNS,)
    layouts: ClassVar[tuple[Layout, ...]] = ()
    """Without any, every table is shown whole."""
    table_by_run: ClassVar[str] = ""
    """A table with the columns `team` and `run`, whose rows a server also shows beside each run."""
    is_scoring: ClassVar[bool] = False
    """If so, it trims with `given.stated_stop_words`, or else only as its reference was trimmed."""
    writes_file: ClassVar[bool] = False
    """If so, it writes text to `given.output`, and returns the table `summary` with one row."""

    @classmethod
    def check_declaration(cls) -> None:
        super().check_declaration()
        cls._check_tuple("inputs", Input)
        cls._check_tuple("layouts", Layout)

    @abstractmethod
    def run(self, given: Inputs) -> Analysis: ...

    def layers(self, given: Inputs) -> list[Annotations]:
        """All the annotations among the inputs, in the order in which those are declared."""
        return [layer for input in self.inputs for layer in _layers_in(given[input.name])]

    def result(self, given: Inputs, tables: Mapping[str, Rows], notes: Iterable[str] = ()) -> Analysis:
        """The tables, signed with the inputs' digests and the options."""
        words = given.stop_words
        if self.is_scoring and (reference := given["reference"]) is not None:
            words = trimming_for(reference, given.stated_stop_words)
        signature = signed(self.layers(given), words, **self.settings)
        return Analysis(self.name, signature, tables, tuple(notes))


class ShardedAnalyser(Analyser):
    """An analysis whose counts add up over shards, so that it needs one shard in memory at a time."""

    @abstractmethod
    def count(self, given: Inputs, shard: Shard) -> Any:
        """One shard's part, as JSON."""

    @abstractmethod
    def combine(self, given: Inputs, parts: Sequence[Any]) -> Analysis:
        """The result, from the parts in the order of the shards."""

    def corpus(self, given: Inputs) -> Corpus:
        return common_corpus(self.layers(given))

    def run(self, given: Inputs) -> Analysis:
        shards = self.corpus(given).shards(given.progress)
        return self.combine(given, [self.count(given, shard) for shard in shards])


ANALYSES: Registry[Analyser] = Registry("analysis", Analyser, folder="harmonizer.analyses")  # type: ignore[type-abstract]
