"""Runs that an organiser should look at before a build, each with the evidence."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

import numpy as np

from harmonizer.analyses.shared.analyser import ALL_RUNS, ANALYSES, Analyser, Input, Inputs, Layout, Role
from harmonizer.analyses.shared.result import Analysis, Rows, bare_table, signed
from harmonizer.core.annotations import Annotations, common_corpus
from harmonizer.core.arrays import Floats, Ints, ints
from harmonizer.core.corpus import Progress, no_progress
from harmonizer.core.excerpts import only_documents
from harmonizer.core.runs import Run, in_order
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.methods.shared.agreement import FEWEST_SPANS, Agreement, agreements
from harmonizer.metrics.shared.scores import ALL_GROUPS, ratio

TOO_MANY, TOO_LONG, COPY, COPIES_REFERENCE, AGREES_WITH_NO_ONE = (
    "too-many",
    "too-long",
    "copy",
    "copies-reference",
    "agrees-with-no-one",
)
# The thresholds of the flags. The honest runs of the rounds in docs/results.md stay well clear of them.
_TIMES_AS_MANY = 3
_SHARE_OF_TEXT = 0.5
_TIMES_AS_LONG = 2.5
_LONG_SPAN, _SHARE_OF_LONG_SPANS = 100, 0.05
_LEAST_CONFIRMED = 0.2
_REFERENCE_F1, _REFERENCE_F1_POOLED = 0.985, 0.96
_PART_OF_REFERENCE_F1, _PART_OF_REFERENCE_PRECISION = 0.85, 0.995


@ANALYSES.register("screen")
class Screen(Analyser):
    """Flag runs that tag too much or too long, copy another, or agree with no one."""

    label = "Screening"
    position = 10
    question = "Is any run spam, or a copy of another or of the reference?"
    inputs = (
        ALL_RUNS,
        Input(
            "reference",
            Role.PUBLIC_REFERENCE,
            help="A reference that the teams could download, and so copy.",
            required=False,
        ),
    )
    layouts = (
        Layout("flags", "Flags", "team run group code reason", "", if_empty="No run is flagged."),
        Layout(
            "evidence",
            "Evidence",
            "name closest",
            "f1 spans mean_spans mean_length text_share",
            "group",
            about="F is the exact agreement with the closest run of another team. Means are by document "
            "for spans, and in characters for length.",
        ),
    )
    table_by_run = "flags"

    def run(self, given: Inputs) -> Analysis:
        return screen(
            given["runs"], reference=given["reference"], stop_words=given.stop_words, progress=given.progress
        )


class _Flag(NamedTuple):
    run: int
    group: str
    code: str
    reason: str


class _Size(NamedTuple):
    """A run's spans in one group, and the documents that the run saw."""

    spans: int
    characters: int
    long_spans: int
    documents: int
    text: int

    @property
    def density(self) -> float:
        return self.spans / self.documents

    @property
    def length(self) -> float:
        return self.characters / self.spans


def screen(
    runs: Iterable[Run],
    *,
    reference: Annotations | None = None,
    stop_words: Collection[str] = STOP_WORDS,
    progress: Progress = no_progress,
) -> Analysis:
    """Flag runs that tag too much or too long, nearly copy a team or `reference`, or agree with no one.

    A flag is evidence, not a verdict. Both runs of a near copy are flagged, since either may be the source.
    """
    runs = in_order(runs)
    sizes, found = _sizes(runs, stop_words, progress), agreements(runs, stop_words)
    flags = [flag for group, by_run in sizes.items() for flag in _size_flags(runs, group, by_run)]
    for group, agreement in found.items():
        excessive = {flag.run for flag in flags if flag.group == group}
        flags += [*_copy_flags(runs, group, agreement), *_lonely_flags(group, agreement, excessive)]
    if reference is not None:
        flags += _reference_flags(runs, reference, stop_words)
    evidence: Rows = [
        {"name": str(runs[number]), "group": group, "spans": size.spans, "mean_spans": size.density}
        | {"mean_length": size.length, "text_share": ratio(size.characters, size.text)}
        | _closest(runs, number, found.get(group))
        for group, by_run in sizes.items()
        for number, size in by_run.items()
    ]
    rows: Rows = [
        {"team": runs[run].team, "run": runs[run].name, "group": group, "code": code, "reason": reason}
        for run, group, code, reason in sorted(flags)
    ]
    inputs = [*(run.annotations for run in runs), *([] if reference is None else [reference])]
    return Analysis(
        "screen", signed(inputs, stop_words), {"flags": rows, "evidence": evidence}, _notes(runs, sizes)
    )


def _notes(runs: Sequence[Run], sizes: Mapping[str, Mapping[int, _Size]]) -> tuple[str, ...]:
    teams = {group: len({runs[number].team for number in by_run}) for group, by_run in sizes.items()}
    empty = (run for number, run in enumerate(runs) if not any(number in by_run for by_run in sizes.values()))
    return (
        *(f"{run} has no spans." for run in empty),
        *(
            f"{group} was entered by {count} team(s): too few to tell which of them stands out."
            for group, count in teams.items()
            if count < 3
        ),
    )


def _sizes(
    runs: Sequence[Run], stop_words: Collection[str], progress: Progress
) -> dict[str, dict[int, _Size]]:
    sums = defaultdict[tuple[str, int], Floats](lambda: np.zeros(3))
    text = [0] * len(runs)
    for shard in common_corpus([run.annotations for run in runs]).shards(progress):
        lengths = ints(map(len, shard.texts))
        for number, run in enumerate(runs):
            spans = bare_table(shard, run.annotations, stop_words)
            text[number] += int(lengths[run.annotations.seen[shard.numbers]].sum())
            for group in spans.count_by_group():
                length = (spans.end - spans.start)[spans.is_in_groups([group])]
                sums[group, number] += len(length), length.sum(), (length > _LONG_SPAN).sum()
    sizes = defaultdict[str, dict[int, _Size]](dict)
    for (group, number), counts in sorted(sums.items()):
        spans_found, characters, long_spans = map(int, counts)
        documents = int(runs[number].annotations.seen.sum())
        sizes[group][number] = _Size(spans_found, characters, long_spans, documents, text[number])
    return sizes


def _size_flags(runs: Sequence[Run], group: str, sizes: Mapping[int, _Size]) -> Iterator[_Flag]:
    for number, size in sizes.items():
        others = defaultdict[str, list[_Size]](list)
        for other in (other for other in sizes if runs[other].team != runs[number].team):
            others[runs[other].team].append(sizes[other])
        # With only two teams, there is no telling which is the odd one out.
        usual = {
            name: median(median(getattr(s, name) for s in own) for own in others.values())
            if len(others) >= 2 and size.spans >= FEWEST_SPANS
            else np.inf
            for name in ("density", "length")
        }
        if size.characters > _SHARE_OF_TEXT * size.text and size.spans >= FEWEST_SPANS:
            reason = f"Its {group} spans add up to {size.characters / size.text:.0%} of the text."
            yield _Flag(number, group, TOO_MANY, reason)
        elif size.density > _TIMES_AS_MANY * usual["density"]:
            reason = f"It has {size.density:.3g} {group} spans a document; the other teams' median is "
            yield _Flag(number, group, TOO_MANY, f"{reason}{usual['density']:.3g}.")
        # Some kinds of mention are long, so it also takes more long spans than the other teams have.
        rest = [other for own in others.values() for other in own]
        usual_share = sum(s.long_spans for s in rest) / sum(s.spans for s in rest) if len(others) >= 2 else 0
        if size.long_spans >= max(
            _SHARE_OF_LONG_SPANS * size.spans, 3 + _TIMES_AS_LONG * usual_share * size.spans
        ):
            reason = (
                f"{size.long_spans:,} of its {size.spans:,} {group} spans exceed {_LONG_SPAN} characters."
            )
            yield _Flag(number, group, TOO_LONG, reason)
        elif size.length > _TIMES_AS_LONG * usual["length"]:
            reason = f"Its {group} spans average {size.length:.0f} characters; the other teams' median is "
            yield _Flag(number, group, TOO_LONG, f"{reason}{usual['length']:.0f}.")


def _copy_flags(runs: Sequence[Run], group: str, agreement: Agreement) -> Iterator[_Flag]:
    for copy in agreement.copies():
        evidence = f"F between them is {100 * copy.f1:.1f}"
        if copy.disputed:
            evidence += (
                f", and of one's {copy.disputed:,} spans that most teams reject, {copy.shared:,} are in both"
            )
        for own, other in ((copy.one, copy.other), (copy.other, copy.one)):
            yield _Flag(own, group, COPY, f"Its {group} spans are nearly those of {runs[other]}: {evidence}.")


def _lonely_flags(group: str, agreement: Agreement, excessive: Collection[int]) -> Iterator[_Flag]:
    """A run that tags everything, and a run's own copies, confirm nothing."""
    bloc, is_witness = agreement.blocs(), agreement.counts >= FEWEST_SPANS
    is_witness[list(excessive)] = False
    for number in np.flatnonzero(agreement.counts >= FEWEST_SPANS).tolist():
        witnesses = is_witness & (bloc != bloc[number])
        spans, confirmed = (
            int(agreement.spans[agreement.patterns[:, number] & others[:, witnesses].any(axis=1)].sum())
            for others in (agreement.seen, agreement.patterns)
        )
        if spans >= FEWEST_SPANS and confirmed < _LEAST_CONFIRMED * spans:
            reason = f"Of {spans:,} of its {group} spans, other teams give only {confirmed:,}."
            yield _Flag(number, group, AGREES_WITH_NO_ONE, reason)


def _reference_flags(
    runs: Sequence[Run], reference: Annotations, stop_words: Collection[str]
) -> Iterator[_Flag]:
    """Any good run finds most of the reference, but only a copy finds next to nothing else."""
    within = [replace(run, annotations=only_documents(run.annotations, reference.covered)) for run in runs]
    counts = defaultdict[int, dict[str, Ints]](dict)
    for group, agreement in agreements([*within, Run("", "", reference)], stop_words).items():
        shared = agreement.spans @ (agreement.patterns & agreement.patterns[:, -1:])
        for number in np.flatnonzero(agreement.counts[:-1] * agreement.counts[-1]).tolist():
            wanted = int(agreement.comparable[-1, number])
            counts[number][group] = ints([agreement.counts[number], wanted, shared[number]])
    for number, by_group in counts.items():
        # An honest run can come very close in one easy group, but not in several.
        pooled = {ALL_GROUPS: np.sum(list(by_group.values()), axis=0)} if len(by_group) > 1 else {}
        for group, (spans, wanted, both) in (pooled | by_group).items():
            f1, least = (
                2 * both / (spans + wanted),
                _REFERENCE_F1_POOLED if group in pooled else _REFERENCE_F1,
            )
            is_part = f1 >= _PART_OF_REFERENCE_F1 and both >= _PART_OF_REFERENCE_PRECISION * spans
            if spans >= FEWEST_SPANS and (f1 >= least or is_part):
                reason = (
                    f"Its {'' if group in pooled else f'{group} '}spans are nearly the reference's: F is "
                )
                reason += f"{100 * f1:.1f}, and {spans - both:,} of {spans:,} are not in it."
                yield _Flag(number, group, COPIES_REFERENCE, reason)
                break


def _closest(runs: Sequence[Run], number: int, agreement: Agreement | None) -> dict[str, object]:
    if agreement is not None:
        spans = agreement.comparable[number] + agreement.comparable[:, number]
        is_rival = (agreement.team != agreement.team[number]) & (agreement.counts > 0) & (spans > 0)
        # Two runs that share a document or two may agree in full by chance.
        is_solid = is_rival & (spans >= 2 * FEWEST_SPANS)
        rivals = np.flatnonzero(is_solid if is_solid.any() else is_rival)
        if len(rivals):
            best = rivals[agreement.f1[number, rivals].argmax()]
            return {"closest": str(runs[best]), "f1": float(agreement.f1[number, best])}
    return {"closest": None, "f1": None}
