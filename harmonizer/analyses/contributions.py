"""What each participant brings: by group, by terminology, and from the sentence to the document."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

import numpy as np

from harmonizer.analyses.concepts import unit_of
from harmonizer.analyses.shared.analyser import ANALYSES, Analyser, Inputs, Layout
from harmonizer.analyses.shared.result import Analysis, signed
from harmonizer.core.annotations import common_corpus
from harmonizer.core.arrays import Mask, distinct, distinct_rows, numbered
from harmonizer.core.concepts import has_identifier, identity
from harmonizer.core.corpus import Progress, Shard, no_progress
from harmonizer.core.runs import Run, in_order, trimmed_tables
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.methods.screening.unseen import with_unseen_documents
from harmonizer.methods.shared.proposals import Proposals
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
    totals = [_Contribution(str(run), int(run.annotations.covered.sum())) for run in runs]
    by_team = defaultdict[str, Counter[str]](Counter)
    for shard in common_corpus(run.annotations for run in runs).shards(progress):
        tables = trimmed_tables(shard, runs, stop_words)
        proposals = Proposals(runs, [table.bare() for table in tables])
        is_alone = proposals.by_team.sum(axis=0) == 1
        for team, has in zip(proposals.teams, proposals.by_team, strict=True):
            by_team[team].update(spans=int(has.sum()), only_here=int((has & is_alone).sum()))
        for run, total, table, has in zip(runs, totals, tables, proposals.by_run().T, strict=True):
            total.add(shard, table, run.annotations.seen[shard.numbers])
            total.only_here += int((has & is_alone).sum())
    teams = Counter(run.team for run in runs)
    result = {
        "teams": [{"team": team, "runs": count, **by_team[team]} for team, count in teams.items()],
        "runs": [
            {"name": total.name, "documents": total.documents, "spans": total.groups.total()}
            | {"only_here": total.only_here, "with_concept": total.with_concept}
            | {"concepts": len(total.concepts)}
            for total in totals
        ],
        "groups": [
            {"name": total.name, "group": group, "spans": total.groups[group]}
            for total in totals
            for group in sorted({group for other in totals for group in other.groups})
        ],
        "terminologies": [
            {"name": total.name, "terminology": unquote(name).upper() or "(not named)", "spans": spans}
            | {"concepts": sum(concept.startswith(f"{name}:") for concept in total.concepts)}
            for total in totals
            for name, spans in sorted(total.terminologies.most_common(_MOST_TERMINOLOGIES))
        ],
        "granularity": [
            {"name": total.name, "unit": unit, "units": total.units[unit], "annotated": total.annotated[unit]}
            | {"annotated_share": ratio(total.annotated[unit], total.units[unit])}
            | {"mean_spans": ratio(total.groups.total(), total.units[unit])}
            | {"mean_concepts": ratio(total.unit_concepts[unit], total.units[unit])}
            for total in totals
            for unit in UNITS
        ],
    }
    notes = tuple(
        f"{total.name} names {len(total.terminologies):,} terminologies; {_MOST_TERMINOLOGIES} are listed."
        for total in totals
        if len(total.terminologies) > _MOST_TERMINOLOGIES
    )
    return Analysis("contributions", signed([run.annotations for run in runs], stop_words), result, notes)


@dataclass
class _Contribution:
    """One run's sums."""

    name: str
    documents: int
    only_here: int = 0
    with_concept: int = 0
    concepts: set[str] = field(default_factory=set)
    groups: Counter[str] = field(default_factory=Counter)
    terminologies: Counter[str] = field(default_factory=Counter)
    units: Counter[str] = field(default_factory=Counter)
    annotated: Counter[str] = field(default_factory=Counter)
    unit_concepts: Counter[str] = field(default_factory=Counter)

    def add(self, shard: Shard, spans: Spans, seen: Mask) -> None:
        links = spans.concepts.whose_name(has_identifier)
        code, concepts = numbered(map(identity, links.names))
        concept = code[links.value]
        self.with_concept += len(distinct(links.span))
        self.groups.update(spans.count_by_group())
        self.concepts.update(concepts[number] for number in distinct(concept).tolist())

        code, namespaces = numbered(name.partition(":")[0] for name in concepts)
        # Once a span, however many alternatives it lists.
        first, _ = distinct_rows(links.span, code[concept])
        counts = np.bincount(code[concept][first], minlength=len(namespaces)).tolist()
        self.terminologies += Counter(dict(zip(namespaces, counts, strict=True)))
        unit_starts = shard.sentence_starts, shard.section_starts, shard.document_starts
        for unit, starts in zip(UNITS, unit_starts, strict=True):
            places = unit_of(shard, spans, starts)
            self.units[unit] += int(seen[shard.place_at(starts)].sum())
            self.annotated[unit] += len(distinct(places))
            self.unit_concepts[unit] += len(distinct_rows(places[links.span], concept)[0])
