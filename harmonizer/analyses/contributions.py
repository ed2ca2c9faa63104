"""What each participant brings: by group, by terminology, and from the sentence to the document."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

import numpy as np

from harmonizer.analyses.concepts import unit_of, with_concepts
from harmonizer.analyses.shared.analyser import ANALYSES, Analyser, Inputs, Layout
from harmonizer.analyses.shared.result import Analysis, signed
from harmonizer.core.annotations import common_corpus
from harmonizer.core.arrays import Ints, Mask, first_of_each, kinds_of_rows, numbered
from harmonizer.core.concepts import identity
from harmonizer.core.corpus import Progress, Shard, no_progress
from harmonizer.core.runs import Run, in_order, trimmed_tables
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.methods.screening.unseen import with_unseen_documents
from harmonizer.methods.shared.candidates import Candidates
from harmonizer.metrics.shared.scores import ratio

UNITS = ("sentence", "section", "document")
_MOST_TERMINOLOGIES = 50


@ANALYSES.register("contributions")
class Contributions(Analyser):
    """Count what each run brings, by group, terminology and unit of text."""

    label = "Contributions"
    position = 80
    question = "What does each team bring, by group, terminology and unit of text?"
    layouts = (
        Layout(
            "teams", "By team", "team", "runs spans only_here", about="Only here: no other team has them."
        ),
        Layout("runs", "By run", "name", "documents spans only_here with_concept concepts"),
        Layout("groups", "By group", "name", "spans", across="group", chart="bars", charted="spans"),
        Layout(
            "terminologies",
            "By terminology",
            "name terminology",
            "spans concepts",
            if_empty="No run gives concepts.",
        ),
        Layout(
            "granularity",
            "From sentence to document",
            "name",
            "units annotated annotated_share mean_spans mean_concepts",
            "unit",
        ),
    )

    def run(self, given: Inputs) -> Analysis:
        return contributions(given["runs"], stop_words=given.stop_words, progress=given.progress)


def contributions(
    runs: Iterable[Run], *, stop_words: Collection[str] = STOP_WORDS, progress: Progress = no_progress
) -> Analysis:
    """Counts for each team and run. A span is `only_here` if no other team has it.

    Shares and means are over the documents that the run saw.
    """
    runs = with_unseen_documents(in_order(runs))
    team, teams = numbered(run.team for run in runs)
    totals, by_team = [_Contribution() for _ in runs], defaultdict[str, Counter[str]](Counter)
    for shard in common_corpus(run.annotations for run in runs).shards(progress):
        tables = trimmed_tables(shard, runs, stop_words)
        proposed = Candidates(shard, runs, [table.bare() for table in tables]).proposed
        of_team = np.array([proposed[:, team == number].any(axis=1) for number in range(len(teams))])
        is_alone = of_team.sum(axis=0) == 1
        for name, has in zip(teams, of_team, strict=True):
            by_team[name].update(spans=int(has.sum()), only_here=int((has & is_alone).sum()))
        for run, total, table, has in zip(runs, totals, tables, proposed.T, strict=True):
            total.add(
                shard, table, run.annotations.seen[shard.numbers], only_here=int((has & is_alone).sum())
            )

    pairs = list(zip(runs, totals, strict=True))
    result = {
        "teams": [
            {"team": name, "runs": int((team == number).sum()), **by_team[name]}
            for number, name in enumerate(teams)
        ],
        "runs": [
            {"name": str(run), "documents": int(run.annotations.covered.sum()), "spans": total.groups.total()}
            | {
                "only_here": total.only_here,
                "with_concept": total.with_concept,
                "concepts": len(total.concepts),
            }
            for run, total in pairs
        ],
        "groups": [
            {"name": str(run), "group": group, "spans": total.groups[group]}
            for run, total in pairs
            for group in sorted({group for other in totals for group in other.groups})
        ],
        "terminologies": [
            {"name": str(run), "terminology": unquote(name).upper() or "(not named)", "spans": spans}
            | {"concepts": sum(concept.startswith(f"{name}:") for concept in total.concepts)}
            for run, total in pairs
            for name, spans in sorted(total.terminologies.most_common(_MOST_TERMINOLOGIES))
        ],
        "granularity": [
            {"name": str(run), "unit": unit, "units": total.units[unit], "annotated": total.annotated[unit]}
            | {"annotated_share": ratio(total.annotated[unit], total.units[unit])}
            | {"mean_spans": ratio(total.groups.total(), total.units[unit])}
            | {"mean_concepts": ratio(total.unit_concepts[unit], total.units[unit])}
            for run, total in pairs
            for unit in UNITS
        ],
    }
    notes = tuple(
        f"{run} names {len(total.terminologies):,} terminologies; {_MOST_TERMINOLOGIES} are listed."
        for run, total in pairs
        if len(total.terminologies) > _MOST_TERMINOLOGIES
    )
    return Analysis("contributions", signed([run.annotations for run in runs], stop_words), result, notes)


def _starts(shard: Shard) -> dict[str, Ints]:
    return dict(zip(UNITS, (shard.sentence_starts, shard.section_starts, shard.document_starts), strict=True))


@dataclass
class _Contribution:
    """One run's sums."""

    only_here: int = 0
    with_concept: int = 0
    concepts: set[str] = field(default_factory=set)
    groups: Counter[str] = field(default_factory=Counter)
    terminologies: Counter[str] = field(default_factory=Counter)
    units: Counter[str] = field(default_factory=Counter)
    annotated: Counter[str] = field(default_factory=Counter)
    unit_concepts: Counter[str] = field(default_factory=Counter)

    def add(self, shard: Shard, spans: Spans, seen: Mask, *, only_here: int) -> None:
        linked = with_concepts(spans)
        links = linked.concepts
        code, concepts = numbered(map(identity, links.names))
        concept = code[links.value]
        self.only_here += only_here
        self.with_concept += len(linked)
        self.groups.update(spans.count_by_group())
        self.concepts.update(concepts[number] for number in np.flatnonzero(np.bincount(concept)).tolist())

        code, namespaces = numbered(name.partition(":")[0] for name in concepts)
        # Once a span, however many alternatives it lists.
        first = np.unique(kinds_of_rows(links.span, code[concept]), return_index=True)[1]
        counts = np.bincount(code[concept][first], minlength=len(namespaces)).tolist()
        self.terminologies += Counter(dict(zip(namespaces, counts, strict=True)))
        for unit, starts in _starts(shard).items():
            self.units[unit] += int(seen[shard.place_at(starts)].sum())
            self.annotated[unit] += int(first_of_each(np.sort(unit_of(shard, spans, starts))).sum())
            kinds = kinds_of_rows(unit_of(shard, linked, starts)[links.span], concept)
            self.unit_concepts[unit] += int(kinds.max(initial=-1)) + 1
