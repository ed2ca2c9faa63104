"""Semantic groups, and the rule that gives a mention its group."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import Any

from harmonizer.core.concepts import SEMANTIC_TYPE
from harmonizer.core.problems import quoted, refusal
from harmonizer.core.spans import MAX_GROUPS

NOUN_PHRASE = "NP"
"""Where this group counts, the `<c>` chunks of inline IeXML are read as its mentions."""

_TYPES = {
    "PRGE": [28, 85, 86, 87, 88, 116, 126, 192],
    "DISO": [19, 20, 47, 48, 50, 190, 191],
    "CHED": [103, 104, 109, 110, 111, 114, 115, *range(118, 126), 127, 129, 130, 131, 195, 196, 197, 200],
    "SPE": [*range(1, 17), 194, 204],
}
_NAMES = {
    "PRGE": "pgn gene protein DNA RNA GeneOrGeneProduct Gene_or_gene_product GGP GENE-Y GENE-N",
    "DISO": "disease DiseaseOrPhenotypicFeature SpecificDisease DiseaseClass Modifier CompositeMention "
    "Disease_disorder ENFERMEDAD",
    "CHED": "chemical ChemicalEntity Simple_chemical Drug_or_compound drug Medication FARMACO",
    "SPE": "SPEC species organism OrganismTaxon",
}
# These UMLS groups are wider than ours (CHEM has proteins, LIVB has populations), so types outrank them.
_BROAD_NAMES = {"chem": "CHED", "livb": "SPE"}
_NAMESPACES = {"uniprot": "PRGE"}
_PLAIN_NAME = re.compile(r"[A-Z][A-Z0-9_]*")
_LONGEST_NAME = 32


def _key(label: str) -> str:
    # macOS saves an accent as a character of its own.
    return unicodedata.normalize("NFC", "".join(label.split()).casefold())


def _fits_a_name(character: str) -> bool:
    """Other punctuation separates fields in some format, or means something in a path."""
    return character in "-_." or unicodedata.category(character)[0] in "LMN"


def _is_name(name: str) -> bool:
    is_reserved = name.upper() == "ALL" or SEMANTIC_TYPE.fullmatch(name)
    is_word = name[:1].isalpha() and len(name) <= _LONGEST_NAME and all(map(_fits_a_name, name))
    return is_word and not is_reserved


class SemanticGroups:
    """Which groups count, and which labels stand for them.

    `names` are the groups that count: by default the four standard ones and any that `labels` or `default`
    bring in. `labels` maps further labels, namespaces or semantic types to groups. `default` is the group
    of mentions that state no label and no type.

    A name keeps its spelling, as `cell-line` and `Körperteil` do. One of only ASCII letters, digits and
    underscores is put in capitals, unless `as_spelt`. Labels match in any case.
    """

    def __init__(
        self,
        names: Iterable[str] | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        default: str | None = None,
        as_spelt: bool = False,
    ) -> None:
        self._as_spelt, self._defined = as_spelt, {_key(group): group for group in _TYPES}
        self._by_label = {_key(name): group for group, text in _NAMES.items() for name in text.split()}
        self._by_label |= {_key(group): group for group in _TYPES}
        self._by_label |= {f"t{number:03}": group for group, types in _TYPES.items() for number in types}
        listed = None if names is None else [self._define(name) for name in names]
        self._labels = {
            _key(label): self._define(group) if _key(label) == _key(group) else self._find(group)
            for label, group in (labels or {}).items()
        }
        self._default = self._find(default) if default else None
        self._by_label |= self._labels
        implied = [*_TYPES, *self._labels.values(), *filter(None, [self._default])]
        self.names = tuple(sorted(set(implied if listed is None else listed)))
        if not 0 < len(self.names) <= MAX_GROUPS:
            raise refusal("bad-setting", f"Name between 1 and {MAX_GROUPS} groups.")

    def _define(self, name: str) -> str:
        """Make `name` a group, even if it is otherwise a label of one, as DNA is of PRGE."""
        group = unicodedata.normalize("NFC", name.strip())
        if not self._as_spelt and _PLAIN_NAME.fullmatch(group.upper()):
            group = group.upper()
        if not _is_name(group):
            advice = f"Use a word of up to {_LONGEST_NAME} characters, such as ANAT or cell-line."
            raise refusal("bad-setting", f"{quoted(name)} cannot name a group. {advice}")
        group = self._by_label[_key(group)] = self._defined.setdefault(_key(group), group)
        return group

    def _find(self, name: str) -> str:
        return self._by_label.get(_key(name)) or _BROAD_NAMES.get(_key(name)) or self._define(name)

    def resolve(self, *, label: str = "", types: Iterable[str] = (), namespace: str = "") -> tuple[str, ...]:
        """The groups of a mention, whether or not they are among `names`."""
        label, namespace = _key(label), _key(namespace)
        if label in self._by_label:
            return (self._by_label[label],)
        if types := [_key(name) for name in types]:
            return tuple(sorted({self._by_label[name] for name in types if name in self._by_label}))
        group = _BROAD_NAMES.get(label) or self._by_label.get(namespace) or _NAMESPACES.get(namespace)
        # The default group is only for mentions without a label. An unknown label means some other kind of
        # thing.
        group = group or (None if label else self._default)
        return (group,) if group else ()

    @property
    def settings(self) -> dict[str, Any]:
        return {"groups": list(self.names), "labels": self._labels, "default_group": self._default}


def groups_for_labels(
    stated: Collection[tuple[str, tuple[str, ...], str]],
    *,
    as_spelt: bool,
    labels: Mapping[str, str],
    default: str | None,
) -> SemanticGroups:
    """The groups for mentions that state these labels, types and namespaces. See `groups_in`."""
    known = SemanticGroups(labels=labels, default=default, as_spelt=as_spelt)
    mapped = known.settings["labels"]
    names = {} if as_spelt else {_key(name): name for name in known.names}
    own_labels: dict[str, str] = {}
    for label, types, namespace in stated:
        meant = known.resolve(label=label, types=types, namespace=namespace)
        is_known = _key(label) in mapped or (not as_spelt and (meant or _key(label) in _BROAD_NAMES))
        if is_known or not label:
            names |= {_key(name): name for name in meant}
        else:
            own_labels.setdefault(_key(label), unicodedata.normalize("NFC", label))
    if len(names.keys() | own_labels.keys()) > MAX_GROUPS:
        message = f"The file has {len(own_labels):,} labels, and there can be only {MAX_GROUPS} groups."
        raise refusal("bad-setting", f"{message} Name those that count.")
    names = {key: label for key, label in own_labels.items() if _is_name(label)} | names
    for label in sorted(label for label in own_labels.values() if not _is_name(label)):
        mapped = {**mapped, label: (name := _name_like(label, names))}
        names[_key(name)] = name
    if not names:
        raise refusal("bad-setting", "No mention of the file has a label to take the groups from.")
    return SemanticGroups(
        names.values(), labels=mapped, default=known.settings["default_group"], as_spelt=True
    )


def _name_like(label: str, taken: Collection[str]) -> str:
    name = "".join(character if _fits_a_name(character) else "_" for character in label)
    if not _is_name(name[:_LONGEST_NAME]):
        name = f"label_{name}"
    endings = ("" if number == 1 else f"_{number}" for number in count(1))
    choices = (name[: _LONGEST_NAME - len(ending)] + ending for ending in endings)
    return next(choice for choice in choices if _key(choice) not in taken)


def parse_labels(pairs: Iterable[str]) -> dict[str, str]:
    """`LABEL=GROUP` strings as a mapping."""
    labels = {}
    for pair in filter(str.strip, pairs):
        label, _, group = pair.rpartition("=")
        if not label.strip():
            raise refusal("bad-setting", f"{quoted(pair)} is not of the form LABEL=GROUP.")
        labels[label.strip()] = group.strip()
    return labels
