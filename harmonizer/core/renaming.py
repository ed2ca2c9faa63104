"""One name for each group, among files that were each read with their own labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from harmonizer.core.annotations import Annotations
from harmonizer.core.arrays import ints
from harmonizer.core.groups import STANDARD_GROUPS, SemanticGroups, label_key, stand_ins
from harmonizer.core.problems import Problem
from harmonizer.core.spans import Spans


def with_shared_groups(sets: Iterable[Annotations], names: Iterable[str] = ()) -> list[Annotations]:
    """The annotations as they meet each other, and the groups with these `names`.

    Read alone, a file's `protein` is PRGE. It is `protein` again beside a file that tells that label from
    `DNA`. It is `Gene` beside a reference that has that name for PRGE.
    Names that differ only in case get one spelling. No file's groups are ever merged.
    """
    sets = list(sets)
    fixed = [*names, *(group for annotations in sets for group in annotations.scored_groups or ())]
    spellings: dict[str, str] = {}
    for name in [*fixed, *sorted(group for annotations in sets for group in annotations.counts)]:
        spellings.setdefault(label_key(name), name)
    synonyms = stand_ins(fixed)
    return [_renamed(annotations, spellings, synonyms) for annotations in sets]


def _renamed(
    annotations: Annotations, spellings: Mapping[str, str], synonyms: Mapping[str, str]
) -> Annotations:
    names = {
        group: (group in annotations.labels and spellings.get(label_key(annotations.labels[group])))
        or synonyms.get(group)
        or spellings[label_key(group)]
        for group in annotations.counts
    }
    changed = {old: new for old, new in names.items() if old != new and new not in annotations.counts}
    if not changed:
        return annotations
    scored = annotations.scored_groups and tuple(
        sorted(changed.get(name, name) for name in annotations.scored_groups)
    )
    return annotations.with_mentions(
        annotations.mentions.changed(partial(_rename_groups, changed)),
        dict(sorted((changed.get(group, group), count) for group, count in annotations.counts.items())),
        scored_groups=scored,
        labels={group: label for group, label in annotations.labels.items() if group not in changed},
    )


def label_warnings(run: Annotations, reference: Annotations) -> list[Problem]:
    """One for each standard group of which both have a kind, but never under the same label."""
    sets, standard, problems = with_shared_groups([run, reference]), SemanticGroups(), []
    for group in STANDARD_GROUPS:
        given, wanted = (
            [name for name in annotations.counts if group in standard.resolve(label=name)]
            for annotations in sets
        )
        if given and wanted and set(given).isdisjoint(wanted):
            message = (
                f"The run has {', '.join(given)} and the reference has {', '.join(wanted)}, which are "
                f"different groups. To count them as one, name {group} in --groups."
            )
            problems.append(Problem("other-labels", message))
    return problems


def _rename_groups(new_names: Mapping[str, str], table: Spans) -> Spans:
    names = [new_names.get(name, name) for name in table.groups]
    groups = tuple(sorted(set(names)))
    renamed = replace(table, group=ints(map(groups.index, names))[table.group], groups=groups)
    return renamed.merged().marked(table.trimmed_by)
