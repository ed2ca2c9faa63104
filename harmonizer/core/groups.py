"""Semantic groups, and the rule that gives a mention its group."""

import re
from collections.abc import Iterable, Mapping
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
    "PRGE": "pgn gene protein DNA RNA GeneOrGeneProduct",
    "DISO": "disease DiseaseOrPhenotypicFeature SpecificDisease DiseaseClass Modifier CompositeMention",
    "CHED": "chemical ChemicalEntity",
    "SPE": "SPEC species organism OrganismTaxon",
}
# These UMLS groups are wider than ours (CHEM has proteins, LIVB has populations), so types outrank them.
_BROAD_NAMES = {"chem": "CHED", "livb": "SPE"}
_NAMESPACES = {"uniprot": "PRGE"}
_GROUP_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,31}")


def _key(label: str) -> str:
    return "".join(label.split()).casefold()


class SemanticGroups:
    """Which groups count, and which labels stand for them.

    `names` are the groups that count: by default the four standard ones and any that `labels` or `default`
    bring in. `labels` maps further labels, namespaces or semantic types to groups. `default` is the group
    of mentions that state no label and no type.
    """

    def __init__(
        self,
        names: Iterable[str] | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        default: str | None = None,
    ) -> None:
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
        group = name.strip().upper()
        if not _GROUP_NAME.fullmatch(group) or group == "ALL" or SEMANTIC_TYPE.fullmatch(group):
            raise refusal("bad-setting", f"{quoted(name)} cannot name a group. Use a word such as ANAT.")
        self._by_label[_key(group)] = group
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


def parse_labels(pairs: Iterable[str]) -> dict[str, str]:
    """`LABEL=GROUP` strings as a mapping."""
    labels = {}
    for pair in filter(str.strip, pairs):
        label, _, group = pair.rpartition("=")
        if not label.strip():
            raise refusal("bad-setting", f"{quoted(pair)} is not of the form LABEL=GROUP.")
        labels[label.strip()] = group.strip()
    return labels
