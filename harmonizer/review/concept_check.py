"""An expert's concept is released as certain, so a slip of the hand must not become one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import cycle

from harmonizer.core.annotations import Span
from harmonizer.core.composites import members_of
from harmonizer.core.concepts import Concept, decode, encode
from harmonizer.core.namespaces import concepts_by_group, known_namespace, with_standard_concepts
from harmonizer.core.problems import Problem, ProblemLog, printable, quoted
from harmonizer.core.spans import Spans
from harmonizer.formats.base.labels import standard_concept
from harmonizer.ingest.lists.concepts import ValidConcepts
from harmonizer.ingest.lists.equivalents import Equivalents
from harmonizer.review.concepts import HOW_TO_WRITE, NO_CONCEPT, unified_concept

_NUMBER, _SEVEN_DIGITS = r"[1-9][0-9]*", r"[0-9]{7}"
_FORMS = {
    "Cellosaurus": r"CVCL_[A-Z0-9]{4}",
    "dbSNP": r"rs[0-9]+",
    "DrugBank": r"DB[A-Z]*[0-9]{5,6}",
    "MESH": r"[CDQ](?:[0-9]{6}|[0-9]{9})|M(?:[0-9]{7}|[0-9]{9})",
    "NCIT": r"C[0-9]+",
    "OMIM": r"(?:PS)?[0-9]{6}(?:\.[0-9]{4})?",
    "UMLS": r"C[0-9]{7}",
    "Uniprot": r"[A-Z][0-9](?:[A-Z0-9]{3}[0-9]){1,2}(?:-[0-9]+)?|[A-Z0-9]+_[A-Z0-9]+",
    **dict.fromkeys(["CL", "GO", "HP", "MONDO", "SO", "UBERON"], _SEVEN_DIGITS),
    **dict.fromkeys(["CHEBI", "HGNC", "MedDRA", "NCBIGene", "NCBITaxon", "PubChem", "RxNorm"], _NUMBER),
    **dict.fromkeys(["DOID", "SNOMEDCT"], r"[0-9]+"),
}
_NAMES = {name.casefold(): name for name in _FORMS}
_MISSPELT = 0.75
# Shorter prefixes resemble each other by chance, as CLO and CL do.
_FEWEST_LETTERS = 4
_SHOWN_NAMESPACES = 5
# Fewer of the distinct ids are strays, unless they are the majority.
_COMMON_IDS, _COMMON_SHARE = 3, 0.05

Usage = Mapping[str, Sequence[Concept]]
"""A group's terminologies in lower case, each with its distinct ids. Strays have been left out."""


class ConceptCheck:
    """An id must be of a terminology that the runs use in its group, have its form, and be on the list.

    An id that is on the list with its prefix is always good. Where no run has ids, any prefix will do that
    does not look misspelt.
    """

    def __init__(
        self, valid_ids: Iterable[str] | None = None, equivalents: Equivalents | None = None
    ) -> None:
        if valid_ids is not None and equivalents:
            valid_ids = [equivalents.standing_for(standard_concept(id)).rstrip(":") for id in valid_ids]
        self._valid = None if valid_ids is None else ValidConcepts(valid_ids)
        self._equivalents = equivalents

    def check(self, accepted: Iterable[Span], tables: Iterable[Spans]) -> None:
        """`tables` are of the runs, with the equivalents applied. Raises `InputError`."""
        if not (linked := [span for span in accepted if span.concepts not in ((), (NO_CONCEPT,))]):
            return
        usage, log = _usage_by_group(tables), ProblemLog()
        for span in linked:
            for concept in span.concepts:
                for member in _members(unified_concept(concept, span.group, self._equivalents)):
                    if fault := self._fault(member, span.group, usage.get(span.group, {})):
                        message = f"{quoted(str(concept))} for {quoted(span.text)} {fault}"
                        log.error(Problem("bad-concept", message, document=span.document))
        log.raise_errors()

    def _fault(self, concept: Concept, group: str, usage: Usage) -> str:
        encoded = encode(concept.namespace, concept.identifier, ())
        if concept == NO_CONCEPT:
            return "stands beside an id. It can only stand alone."
        if self._valid and self._valid.has_exactly(encoded):
            return ""
        if fault := _fault_of_namespace(concept, group, usage) or _fault_of_form(concept, usage):
            return fault
        return "is not on the list of valid ids." if self._valid and encoded not in self._valid else ""


def _members(concept: Concept) -> list[Concept]:
    return list(map(decode, members_of(encode(concept.namespace, concept.identifier, ()))))


def _shape(identifier: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "A", identifier))


def _is_common(count: int, among: int) -> bool:
    return count > among / 2 or count >= max(_COMMON_IDS, _COMMON_SHARE * among)


def _example(used: Sequence[Concept]) -> str:
    """With made-up digits, since the id may be from hidden gold."""
    concept, digits = used[0], cycle("123456789")
    return str(Concept(concept.namespace, re.sub(r"\d", lambda _: next(digits), concept.identifier)))


def _usage_by_group(tables: Iterable[Spans]) -> Mapping[str, Usage]:
    named = set[tuple[str, str]]()
    for table in map(with_standard_concepts, tables):
        named.update(concepts_by_group(table)[0])
    found = defaultdict[str, dict[Concept, None]](dict)
    for encoded, group in sorted(named):
        for concept in _members(decode(encoded)):
            if any(map(str.isdigit, concept.identifier)) or (concept.namespace and concept.identifier):
                found[group][concept] = None
    return {group: _without_strays(list(concepts)) for group, concepts in found.items()}


def _without_strays(concepts: Sequence[Concept]) -> Usage:
    """A well-known terminology is no slip, however seldom the runs use it."""
    used = defaultdict[str, list[Concept]](list)
    for concept in concepts:
        used[concept.namespace.casefold()].append(concept)

    def is_meant(namespace: str) -> bool:
        is_misspelt = len(namespace) >= _FEWEST_LETTERS and _near_miss_of(namespace) in used
        return _is_common(len(used[namespace]), len(concepts)) and not is_misspelt

    return {name: ids for name, ids in used.items() if known_namespace(name) or is_meant(name)}


def _near_miss_of(namespace: str) -> str | None:
    near = [] if known_namespace(namespace) else get_close_matches(namespace, _NAMES, 1, _MISSPELT)
    return near[0] if near else None


def _fault_of_namespace(concept: Concept, group: str, usage: Usage) -> str:
    namespace = concept.namespace.casefold()
    if namespace in usage:
        return ""
    if usage:
        examples = list(map(_example, usage.values()))[:_SHOWN_NAMESPACES]
        like = printable(" or ".join(examples), 300)
        return f"is not of a terminology that the runs use for {group}. Their ids look like {like}."
    if not namespace:
        return f"is not a concept id. {HOW_TO_WRITE}"
    if near := _near_miss_of(namespace):
        return f"has an unknown prefix. Did you mean {_NAMES[near]}?"
    return ""


def _has_form(concept: Concept) -> bool:
    name = _NAMES.get(concept.namespace.casefold())
    return bool(name and re.fullmatch(_FORMS[name], concept.identifier))


def _fault_of_form(concept: Concept, usage: Usage) -> str:
    namespace = concept.namespace.casefold()
    used = usage.get(namespace, ())
    if _has_form(concept) or concept in used:
        return ""
    # A shape does not count digits, so that of well-formed ids would admit a digit too many.
    shapes = Counter(_shape(other.identifier) for other in used if not _has_form(other))
    common = {shape for shape, count in shapes.items() if _is_common(count, len(used))}
    if namespace in _NAMES or len(common) == 1 or not namespace:
        is_good = _shape(concept.identifier) in common
    else:
        is_good = len(concept.identifier.split()) == 1
    if is_good:
        return ""
    example = f" The runs' ids look like {printable(_example(used))}." if used else ""
    return f"is not a concept id{f' of {printable(concept.namespace)}' if namespace else ''}.{example}"
