"""Training one group's tagger with sklearn-crfsuite."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from harmonizer.baseline.features import TAGS, Column, known_column, tags_of
from harmonizer.baseline.names import NameFinder
from harmonizer.baseline.tagger import Tagger, concept_key
from harmonizer.baseline.text import Extent, Name, Text
from harmonizer.core.arrays import Ints, ints
from harmonizer.core.concepts import has_identifier
from harmonizer.core.spans import Spans

_SETTINGS = {"c1": 0.05, "c2": 0.1, "max_iterations": 60, "all_possible_transitions": True}
_DIGITS = 4


def train_tagger(text: Text, columns: Sequence[Column], spans: Spans) -> Tagger:
    """`spans` are those of one group, in order."""
    from sklearn_crfsuite import CRF  # Only here, because it loads scikit-learn, which takes a second.

    extents = text.extents(spans)
    names = _names_by_document(text, extents)
    columns = [*columns, known_column(text, _known_from_other_documents(text, names))]
    # CRFsuite's dump of the weights garbles some text, so it is given a number for each feature.
    numbers: dict[str, str] = {}
    coded = [
        Column(
            kind,
            [[numbers.setdefault(feature, str(len(numbers))) for feature in listed] for listed in features],
        )
        for kind, features in columns
    ]
    tags = tags_of(len(text), extents)
    sentences = list(map(slice, *text.sentences))
    with TemporaryDirectory() as folder:
        crf = CRF(**_SETTINGS, model_filename=str(Path(folder, "crf")))
        crf.fit((_features(coded, rows) for rows in sentences), (_letters(tags[rows]) for rows in sentences))
        weights, transitions = _weights_of(crf, list(numbers))
    return Tagger(
        weights=weights,
        transitions=transitions,
        names=sorted({" ".join(name) for in_document in names for name in in_document}),
        concepts=_commonest_concepts(text, extents, spans),
    )


def _names_by_document(text: Text, extents: list[Extent]) -> list[set[Name]]:
    firsts = ints(first for first, _ in extents)
    slices = (slice(*firsts.searchsorted([tokens.start, tokens.stop])) for tokens in text.documents())
    return [set(map(text.name, extents[rows])) for rows in slices]


def _known_from_other_documents(text: Text, names: list[set[Name]]) -> Iterator[Extent]:
    """If a document's own names counted, every mention would be known, and the CRF would learn no more."""
    documents = Counter(name for in_document in names for name in in_document)
    finder = NameFinder(documents)
    for document, in_document in zip(text.documents(), names, strict=True):
        yield from finder.find(text.lower, document, {name for name in in_document if documents[name] == 1})


def _features(columns: Sequence[Column], sentence: slice) -> list[list[str]]:
    by_column = ([features[code] for code in kind[sentence].tolist()] for kind, features in columns)
    return [[feature for listed in token for feature in listed] for token in zip(*by_column, strict=True)]


def _letters(tags: Ints) -> list[str]:
    return [TAGS[tag] for tag in tags.tolist()]


def _weights_of(crf: Any, features: list[str]) -> tuple[dict[str, list[float]], list[list[float]]]:
    weights = defaultdict[str, list[float]](lambda: [0.0] * len(TAGS))
    for (number, tag), weight in crf.state_features_.items():
        weights[features[int(number)]][TAGS.index(tag)] = round(weight, _DIGITS)
    # A tag that training never saw has no weights, and would otherwise beat those that have negative ones.
    for tag in set(TAGS) - set(crf.classes_):
        for known in TAGS:
            weights[f"known {known}"][TAGS.index(tag)] = -1000.0
    transitions = np.zeros((len(TAGS), len(TAGS)))
    for (previous, tag), weight in crf.transition_features_.items():
        transitions[TAGS.index(previous), TAGS.index(tag)] = weight
    return dict(sorted(weights.items())), transitions.round(_DIGITS).tolist()


def _commonest_concepts(text: Text, extents: list[Extent], spans: Spans) -> dict[str, str]:
    counts = defaultdict[str, Counter[str]](Counter)
    for extent, concepts in zip(extents, spans.concepts.by_span(len(spans)), strict=True):
        for concept, votes in concepts:
            if has_identifier(concept):
                counts[concept_key(text.name(extent))][concept] += votes or 1
    return {key: votes.most_common(1)[0][0] for key, votes in sorted(counts.items())}
