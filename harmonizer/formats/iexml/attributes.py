"""The attributes of a mention, in all the dialects of IeXML."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from harmonizer.core.concepts import SEMANTIC_TYPES, escape_variants, semantic_types
from harmonizer.formats.base.labels import CACHED_LABELS, split_labels, split_list
from harmonizer.formats.base.provenance import FIELDS, parse_provenance
from harmonizer.formats.base.raw import Alternative, LabelSet, Provenance, cleaned_alternative
from harmonizer.formats.iexml.markup import Attributes

_TOKEN_LIST = re.compile(r"\d+(?:\s*,\s*\d+)*,?")
_NEJI_BRACKETS = re.compile(r"(?:^|(?<=[|;]))\s*\(([^()]*)\)\s*(?::([\d,\s]*))?(?:[|;]|$)")
_HAS_DIGIT = re.compile(r"\d")
# An item of `other_concepts` is empty or ends in a count of votes. A variant's id has bars of its own.
_OTHER_CONCEPTS_END = re.compile(r"=\d+$")


class WordList(NamedTuple):
    """The `<w>` ids that an alternative lists; none means the whole element."""

    ids: tuple[str, ...] = ()
    is_range: bool = False


_WHOLE = WordList()


class Tagging(NamedTuple):
    """What one element says: a label set for all of its text, and label sets for some of its words."""

    whole: LabelSet | None
    word_lists: tuple[tuple[WordList, LabelSet], ...] = ()


def parse_mention(attributes: Attributes) -> Tagging:
    """Read the attributes of an inline `<e>`."""
    named = {name.lower(): value for name, value in attributes}
    if "cui" in named:
        return Tagging(parse_standoff(*(named.get(name, "") for name in ("grp", "src", "cui", "type"))))
    labels = split_labels(named.get("ct") or named.get("grp") or named.get("sub", "").partition(":")[0])
    types = semantic_types(named.get("type", ""))
    by_words: dict[WordList, list[Alternative]] = {}
    for words, found in _alternatives(named.get("id", "")):
        stated = [found._replace(label=label) for label in labels if not found.label] or [found]
        if types and not found.types:
            stated = [alternative._replace(types=types) for alternative in stated]
        by_words.setdefault(words, []).extend(stated)
    if labels and list(by_words) == [_WHOLE]:
        alternatives = by_words[_WHOLE]
        given = {found.label.casefold() for found in alternatives}
        alternatives += [
            Alternative(label, types=alternatives[0].types)
            for label in labels
            if label.casefold() not in given
        ]
    label_sets = {words: LabelSet(tuple(alternatives)) for words, alternatives in by_words.items()}
    return Tagging(label_sets.pop(_WHOLE, None), tuple(label_sets.items()))


def add_provenance(tagging: Tagging, attributes: Attributes) -> Tagging:
    """Our own `<e>` has an item in `teams`, `votes` and `confidence` for each alternative of its id."""
    named = dict(attributes)
    if named.keys().isdisjoint(FIELDS):
        return tagging
    alternatives = _alternatives(named.get("id", ""))
    lists = (_attribute_items(name, named.get(name, "")) for name in FIELDS)
    columns = [items if len(items) == len(alternatives) else [""] * len(alternatives) for items in lists]
    by_words: dict[WordList, list[Provenance]] = {}
    for (words, _), *fields in zip(alternatives, *columns, strict=True):
        by_words.setdefault(words, []).append(parse_provenance(fields))

    def with_provenance(words: WordList, label_set: LabelSet) -> LabelSet:
        if len(found := by_words.get(words, [])) != len(label_set.alternatives):
            return label_set
        return LabelSet(label_set.alternatives, tuple(found))

    word_lists = tuple((words, with_provenance(words, label_set)) for words, label_set in tagging.word_lists)
    return Tagging(tagging.whole and with_provenance(_WHOLE, tagging.whole), word_lists)


@lru_cache(CACHED_LABELS)
def parse_standoff(group: str, source: str, cui: str, types: str) -> LabelSet:
    return LabelSet(
        tuple(
            cleaned_alternative(label, unquote(source), unquote(identifier), semantic_types(types))
            for label in split_labels(group) or [""]
            for identifier in split_list(escape_variants(cui)) or [""]
        )
    )


def parse_whatizit(name: str, attributes: Attributes) -> Tagging:
    """Read a `z:` element, whose name is the terminology."""
    named = dict(attributes)
    types = semantic_types(named.get("semantics", ""))
    identifiers = split_list(named.get("ids", "")) + [
        url.rpartition("/")[2] for url in split_list(named.get("id", ""))
    ]
    alternatives = [cleaned_alternative("", name, identifier, types) for identifier in identifiers or [""]]
    alternatives += [
        cleaned_alternative("", "UMLS", cui, types) for cui in split_list(named.get("cui", "")) if types
    ]
    return Tagging(LabelSet(tuple(alternatives)))


def _alternatives(text: str) -> list[tuple[WordList, Alternative]]:
    text = escape_variants(text)
    if "(" not in text:
        return [_alternative(item) for item in text.split("|") if item.strip()] or [(_WHOLE, Alternative())]
    found = []
    for inside, edges in _NEJI_BRACKETS.findall(text):
        listed = WordList(tuple(split_list(edges)), is_range=True)
        for words, alternative in map(_alternative, inside.split("|")):
            found.append((listed if listed.ids else words, alternative))
    return found + [_alternative(item) for item in _NEJI_BRACKETS.sub("", text).split("|") if item.strip()]


def _alternative(text: str) -> tuple[WordList, Alternative]:
    """Classify the fields of one alternative by position and shape."""
    fields = [field.strip() for field in text.split(":")]
    if len(fields) == 1:
        # A lone word is a group or a type; anything else with a digit in it is an identifier.
        is_identifier = _HAS_DIGIT.search(fields[0]) and not SEMANTIC_TYPES.fullmatch(fields[0])
        fields = ["", *fields] if is_identifier else ["", "", *fields]
    namespace, identifier, *rest = fields
    if identifier and rest and rest[0].isdigit():
        identifier = f"{identifier}:{rest.pop(0)}"
    label, types, words = "", tuple[str, ...](), _WHOLE
    for place, field in enumerate(rest, start=3):
        if SEMANTIC_TYPES.fullmatch(field):
            types += semantic_types(field)
        elif place >= 4 and _TOKEN_LIST.fullmatch(field):
            words = WordList(tuple(split_list(field)))
        elif field and (not label or place == 4):
            # IeXML keeps the fourth field for the group, so it replaces a label found in the third.
            label = field
    return words, cleaned_alternative(label, unquote(namespace), unquote(identifier), types)


def _attribute_items(name: str, value: str) -> list[str]:
    """One of `FIELDS` as an inline `<e>` has it, with an item for each alternative."""
    if name != "other_concepts":
        return value.split("|")
    items, begun = list[str](), list[str]()
    for piece in value.split("|"):
        begun.append(piece)
        if begun == [""] or _OTHER_CONCEPTS_END.search(piece):
            items.append("|".join(begun))
            begun = []
    return items
