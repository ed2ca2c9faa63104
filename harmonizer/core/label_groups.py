"""Groups from the labels of files: none is dropped, and no two that one file tells apart are merged."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import NamedTuple

from harmonizer.core.groups import (
    LONGEST_NAME,
    STANDARD_GROUPS,
    SemanticGroups,
    fits_a_name,
    is_broad,
    is_name,
    is_narrow,
    label_key,
)
from harmonizer.core.problems import refusal
from harmonizer.core.spans import MAX_GROUPS


class Stated(NamedTuple):
    """What a mention says about its group."""

    label: str
    types: tuple[str, ...] = ()
    namespace: str = ""


def groups_for_labels(
    files: Iterable[Iterable[Stated]],
    *,
    as_spelt: bool = False,
    labels: Mapping[str, str] | None = None,
    default: str | None = None,
) -> SemanticGroups:
    """The groups for the mentions of these files, in whatever order the files come. See `groups_in`."""
    labels = dict(labels or {})
    known = SemanticGroups(labels=labels, default=default, as_spelt=as_spelt)
    found = [_FileLabels(stated, known, labels, as_spelt=as_spelt) for stated in files]
    spellings: dict[str, str] = {}
    for spelling in sorted(spelling for file in found for spelling in file.spellings.values()):
        spellings.setdefault(label_key(spelling), spelling)

    apart = {key for file in found for key in file.unknown | file.told_apart()}
    kept = {key: spellings[key] for key in apart}
    names = {label_key(name): name for name in (() if as_spelt else known.names)}
    for group in STANDARD_GROUPS if as_spelt else ():
        synonyms = {key: spellings.get(key, group) for file in found for key in file.synonyms[group] - apart}
        if synonyms:
            name = group if label_key(group) in synonyms else min(synonyms.values())
            kept[label_key(name)] = name
            labels |= {spelling: name for spelling in sorted(synonyms.values()) if spelling != name}
    for target, group in sorted(pair for file in found for pair in file.asked):
        if label_key(target) not in kept:
            names[label_key(group)] = group

    if len(names.keys() | kept.keys()) > MAX_GROUPS:
        message = f"The file has {len(kept):,} labels, and there can be only {MAX_GROUPS} groups."
        raise refusal("bad-setting", f"{message} Name those that count.")
    names = {key: label for key, label in kept.items() if is_name(label)} | names
    for label in sorted(label for label in kept.values() if not is_name(label)):
        labels[label] = name = _name_like(label, names)
        names[label_key(name)] = name
    if not names:
        raise refusal("bad-setting", "No mention of the file has a label to take the groups from.")
    return SemanticGroups(names.values(), labels=labels, default=default, as_spelt=True)


class _FileLabels:
    """One file's labels, by their keys: the `synonyms` of each standard group, and the `unknown` ones.

    `asked` has the groups that the caller's mapping or default gives, as they were named and as they resolve.
    """

    def __init__(
        self, stated: Iterable[Stated], known: SemanticGroups, labels: Mapping[str, str], *, as_spelt: bool
    ) -> None:
        self.spellings: dict[str, str] = {}
        self.synonyms, self.unknown = defaultdict[str, set[str]](set), set[str]()
        self.asked = set[tuple[str, str]]()
        targets = {label_key(label): target for label, target in labels.items()}
        for label, types, namespace in stated:
            key, meant = label_key(label), known.resolve(label=label, types=types, namespace=namespace)
            by_label = known.resolve(label=label) if label else ()
            if key in targets:
                self.asked.add((targets[key], meant[0]))
            elif not label or (types and (is_broad(label) or (meant and not by_label and not as_spelt))):
                for group in meant if as_spelt else ():
                    self._add_unlabelled(group)
            else:
                self.spellings.setdefault(key, unicodedata.normalize("NFC", label))
                if meant and meant[0] in STANDARD_GROUPS and (by_label or not as_spelt):
                    self.synonyms[meant[0]].add(key)
                else:
                    self.unknown.add(key)

    def _add_unlabelled(self, group: str) -> None:
        if group in STANDARD_GROUPS:
            self.synonyms[group].add(label_key(group))
        else:
            self.asked.add((group, group))

    def told_apart(self) -> set[str]:
        """Of several synonyms, one may still stand for the group: its name, or the only one as wide as it."""
        apart: set[str] = set()
        for group, synonyms in self.synonyms.items():
            if len(keys := synonyms - self.unknown) > 1:
                wide = {key for key in keys if not is_narrow(key)}
                apart |= keys - (wide if len(wide) == 1 else {label_key(group)})
        return apart


def synonyms_used(groups: SemanticGroups, labels: Collection[str]) -> dict[str, str]:
    """For each standard group that just one of these labels stands for, that label, unless it is the name."""
    found = defaultdict[str, dict[str, str]](dict)
    for label in sorted(labels):
        for group in groups.resolve(label=label):
            found[group].setdefault(label_key(label), label)
    return {
        group: label
        for group, used in found.items()
        for key, label in used.items()
        if len(used) == 1 and key != label_key(group) and key not in groups.settings["labels"]
    }


def _name_like(label: str, taken: Collection[str]) -> str:
    name = "".join(character if fits_a_name(character) else "_" for character in label)
    if not is_name(name[:LONGEST_NAME]):
        name = f"label_{name}"
    endings = ("" if number == 1 else f"_{number}" for number in count(1))
    choices = (name[: LONGEST_NAME - len(ending)] + ending for ending in endings)
    return next(choice for choice in choices if label_key(choice) not in taken)
