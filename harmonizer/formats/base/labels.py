"""The attributes of a mention in all the dialects of IeXML, and the concept lists of other formats."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from harmonizer.core.annotations import Named
from harmonizer.core.concepts import (
    SEMANTIC_TYPES,
    encode,
    escape_variants,
    escaped,
    semantic_types,
    shortened,
)
from harmonizer.core.namespaces import known_namespace, standard
from harmonizer.core.problems import refusal
from harmonizer.formats.base.provenance import FIELDS, attribute_items, parse_provenance
from harmonizer.formats.base.raw import Alternative, LabelSet, Provenance, cleaned_alternative
from harmonizer.formats.shared.markup import Attributes

CACHED_LABELS = 2**16
_MAX_LABELS = 16
_MAX_CONCEPT_LIST = 100_000
_TOKEN_LIST = re.compile(r"\d+(?:\s*,\s*\d+)*,?")
_NEJI_BRACKETS = re.compile(r"(?:^|(?<=[|;]))\s*\(([^()]*)\)\s*(?::([\d,\s]*))?(?:[|;]|$)")
_CONCEPT_SEPARATOR = re.compile(r"[|;]|,(?!\s*T\d{3}\b)")
_GROUP_ATTRIBUTES = frozenset(["cui", "ct", "grp", "sub", "type"])
_PLAIN_ID = re.compile(r"(\w*):((?:\w[\w.-]*)?):(T[0-9]{3})?:([A-Za-z]+)(?::([0-9]+(?:,[0-9]+)*))?")
_HAS_DIGIT = re.compile(r"\d")
_CONCEPT_AS_LABEL = re.compile(r"[^:]+:.+|(?:\d+|[A-Za-z]{1,12}_\d{3,}|[A-Za-z]{1,2}\d{4,})(?:\+\w+)*")
# What tmVar lists among a variant's ids without its being one.
VARIANT_CONTEXT = re.compile(
    r"(?:VariantGroup|(?:Corresponding|Original)(?:Gene|Species)):[\w-]*(?:[,;|]\d+\b)*+"
)
_CONCEPT_URL = re.compile(r"https?://[^/]+/+[^/]")
_PREFIXED = re.compile(r"([A-Za-z]+)[_:](.+)")
# The keys under which BioC and PubAnnotation give concepts without naming their terminology.
_CONCEPT_KEY = re.compile(r"cuis?|concepts?|(?:concept|db)[ _-]?ids?|.*identifiers?")
_ID_ENDING = re.compile(r"[ _-]?(?:identifier|id)s?$")


class WordList(NamedTuple):
    """The `<w>` ids that an alternative lists; none means the whole element."""

    ids: tuple[str, ...] = ()
    is_range: bool = False


_WHOLE = WordList()


class Tagging(NamedTuple):
    """What one element says: a label set for all of its text, and label sets for some of its words."""

    whole: LabelSet | None
    parts: tuple[tuple[WordList, LabelSet], ...] = ()


def parse_mention(attributes: Attributes) -> Tagging:
    """Read the attributes of an inline `<e>`."""
    named = {name.lower(): value for name, value in attributes}
    if _GROUP_ATTRIBUTES.isdisjoint(named) and (tagging := _parse_plain(named.get("id", ""))):
        return tagging
    if "cui" in named:
        return Tagging(parse_standoff(*(named.get(name, "") for name in ("grp", "src", "cui", "type"))))
    labels = _labels(named.get("ct") or named.get("grp") or named.get("sub", "").partition(":")[0])
    types = semantic_types(named.get("type", ""))
    by_words: dict[WordList, list[Alternative]] = {}
    for words, found in _alternatives(named.get("id", "")):
        stated = [found._replace(label=label) for label in labels if not found.label] or [found]
        by_words.setdefault(words, []).extend(
            c._replace(types=types) if types and not c.types else c for c in stated
        )
    if list(by_words) == [_WHOLE]:
        alternatives = by_words[_WHOLE]
        given = {found.label.casefold() for found in alternatives}
        alternatives += [
            Alternative(label, types=alternatives[0].types)
            for label in labels
            if label.casefold() not in given
        ]
    return _tagging(by_words)


def add_provenance(tagging: Tagging, attributes: Attributes) -> Tagging:
    """Our own `<e>` has an item in `teams`, `votes` and `confidence` for each alternative of its id."""
    named = dict(attributes)
    if named.keys().isdisjoint(FIELDS):
        return tagging
    alternatives = _alternatives(named.get("id", ""))
    lists = (attribute_items(name, named.get(name, "")) for name in FIELDS)
    columns = [items if len(items) == len(alternatives) else [""] * len(alternatives) for items in lists]
    by_words: dict[WordList, list[Provenance]] = {}
    for (words, _), *fields in zip(alternatives, *columns, strict=True):
        by_words.setdefault(words, []).append(parse_provenance(*fields))

    def added(words: WordList, label_set: LabelSet) -> LabelSet:
        found = tuple(by_words.get(words, ()))
        return (
            LabelSet(label_set.alternatives, found)
            if len(found) == len(label_set.alternatives)
            else label_set
        )

    whole = tagging.whole and added(_WHOLE, tagging.whole)
    return Tagging(whole, tuple((words, added(words, label_set)) for words, label_set in tagging.parts))


def _parse_plain(id: str) -> Tagging | None:
    """A short cut for the form that nearly all ids have: a large file has thousands of distinct ones."""
    by_words: dict[WordList, list[Alternative]] = {}
    for alternative in id.split("|"):
        if not (found := _PLAIN_ID.fullmatch(alternative)):
            return None
        namespace, identifier, semantic_type, label, listed = found.groups()
        words = WordList(tuple(listed.split(","))) if listed else _WHOLE
        types = (semantic_type,) if semantic_type else ()
        by_words.setdefault(words, []).append(Alternative(label, namespace, identifier, types))
    return _tagging(by_words)


def _tagging(by_words: dict[WordList, list[Alternative]]) -> Tagging:
    label_sets = {words: LabelSet(tuple(alternatives)) for words, alternatives in by_words.items()}
    return Tagging(label_sets.pop(_WHOLE, None), tuple(label_sets.items()))


@lru_cache(CACHED_LABELS)
def parse_standoff(group: str, source: str, cui: str, types: str) -> LabelSet:
    return LabelSet(
        tuple(
            cleaned_alternative(label, unquote(source), unquote(identifier), semantic_types(types))
            for label in _labels(group) or [""]
            for identifier in _split(escape_variants(cui)) or [""]
        )
    )


def parse_whatizit(name: str, attributes: Attributes) -> Tagging:
    """Read a `z:` element, whose name is the terminology."""
    named = dict(attributes)
    types = semantic_types(named.get("semantics", ""))
    identifiers = _split(named.get("ids", "")) + [
        url.rpartition("/")[2] for url in _split(named.get("id", ""))
    ]
    alternatives = [cleaned_alternative("", name, identifier, types) for identifier in identifiers or [""]]
    alternatives += [
        cleaned_alternative("", "UMLS", cui, types) for cui in _split(named.get("cui", "")) if types
    ]
    return Tagging(LabelSet(tuple(alternatives)))


@lru_cache(CACHED_LABELS)
def parse_columns(label: str, concepts: str) -> LabelSet:
    """Read the label and concept columns of a table or a PubTator line."""
    if len(concepts) > _MAX_CONCEPT_LIST:
        message = f"A mention's list of concepts has more than {_MAX_CONCEPT_LIST:,} characters."
        raise refusal("too-large", message)
    concepts = VARIANT_CONTEXT.sub("", concepts)
    labels = _labels(label) or [""]
    listed = [text.strip() for text in _CONCEPT_SEPARATOR.split(escape_variants(concepts)) if text.strip()]
    return LabelSet(tuple(_listed_concept(name, text) for name in labels for text in listed or [""]))


@lru_cache(CACHED_LABELS)
def parse_label(label: str, concepts: str = "") -> LabelSet:
    """Where a mention has only one label, as in CoNLL, that is often its concept and not its group."""
    if _CONCEPT_AS_LABEL.fullmatch(label.strip()):
        return parse_columns("", f"{label};{concepts}")
    return parse_columns(label, concepts)


def concepts_among(fields: Mapping[str, str]) -> str:
    """The concepts in a mention's fields, whose keys are in lower case, as one list."""
    listed = []
    for key, value in fields.items():
        if namespace := _namespace_of_key(key):
            ids = _split(escape_variants(value))
            listed += [text if ":" in text else f"{namespace}:{text}" for text in ids]
        elif namespace is not None:
            listed.append(value)
    return ";".join(listed)


@lru_cache(CACHED_LABELS)
def _namespace_of_key(key: str) -> str | None:
    """That of the bare ids under a key such as `NCBI Gene identifier`. None if the key holds no concepts."""
    # Corpora use "cui" for ids of any terminology.
    named = None if key == "cui" else known_namespace(key) or known_namespace(_ID_ENDING.sub("", key))
    return named or ("" if _CONCEPT_KEY.fullmatch(key) else None)


def listed_concepts(concepts: Named) -> str:
    names = [shortened(concept) for concept, _ in concepts]
    return (";" if any("|" in name for name in names) else "|").join(names)


def standard_concept(text: str, group: str = "") -> str:
    """One concept as a table has it, encoded and in its standard spelling."""
    _, namespace, identifier, types = _listed_concept("", text.strip())
    return encode(*standard(namespace, identifier, group), types)


def _from_url(url: str) -> str:
    """As in `.../obo/CL_0000000` or `.../uniprot/P01308`."""
    *_, namespace, identifier = url.rstrip("/").split("/")
    if prefixed := _PREFIXED.fullmatch(identifier):
        namespace, identifier = prefixed.groups()
    return f"{escaped(namespace)}:{escaped(identifier)}"


def _listed_concept(label: str, text: str) -> Alternative:
    fields = (_from_url(text) if _CONCEPT_URL.match(text) else text).split(":")
    types = semantic_types(fields.pop()) if len(fields) > 2 and SEMANTIC_TYPES.fullmatch(fields[-1]) else ()
    namespace = fields.pop(0) if len(fields) > 1 else ""
    if SEMANTIC_TYPES.fullmatch(label):
        label, types = "", semantic_types(label)
    return cleaned_alternative(label, unquote(namespace), unquote(":".join(fields)), types)


def _split(text: str) -> list[str]:
    return [item.strip() for item in re.split("[|,;]", text) if item.strip()] if text else []


def _labels(text: str) -> list[str]:
    """Each is paired with each concept, so too long a list counts as one label, which no group has."""
    labels = list(dict.fromkeys(_split(text)))
    return labels if len(labels) <= _MAX_LABELS else [text[:200]]


def _alternatives(text: str) -> list[tuple[WordList, Alternative]]:
    text = escape_variants(text)
    if "(" not in text:
        return [_alternative(item) for item in text.split("|") if item.strip()] or [(_WHOLE, Alternative())]
    found = []
    for inside, edges in _NEJI_BRACKETS.findall(text):
        for words, alternative in map(_alternative, inside.split("|")):
            found.append(
                (WordList(tuple(_split(edges)), is_range=True) if _split(edges) else words, alternative)
            )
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
            words = WordList(tuple(_split(field)))
        elif field and (not label or place == 4):
            # IeXML keeps the fourth field for the group, so it replaces a label found in the third.
            label = field
    return words, cleaned_alternative(label, unquote(namespace), unquote(identifier), types)
