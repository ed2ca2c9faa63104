"""What the classifiers know about a candidate. All of it comes from the candidate's own document."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harmonizer.core.arrays import Floats, Ints, Mask, ints, kinds_of_rows, largest_at, numbered
from harmonizer.core.concepts import identity
from harmonizer.methods.shared.candidates import RELATIONS, Candidates
from harmonizer.methods.shared.reliability import Support

Measures = NDArray[np.float32]
_TOKEN = re.compile(r"[^\W_]+|\S")
_LONGEST_TEXT = 200
_COMMON_MEASURES = 27


class Cues(NamedTuple):
    """Candidate i shows the cues in `lists[codes[i]]`. A cue is named `kind:value`."""

    codes: Ints
    lists: list[list[str]]


def measure_count(runs: int) -> int:
    return _COMMON_MEASURES + 3 * runs


def measures(candidates: Candidates, support: Support) -> Measures:
    """A row of numbers for each candidate, mostly between 0 and 1."""
    columns = [
        *_support(candidates, support),
        *_rivals(candidates, support.confidence),
        *_concepts(candidates),
        *_filled_in(candidates.proposals.by_run(with_concept=True).astype(float), support.seen).T,
        *_form(candidates),
        *_filled_in(candidates.relation / max(RELATIONS), support.seen).T,
        *(
            _mean_within(candidates.name, column)
            for column in _filled_in(candidates.proposed, support.seen).T
        ),
    ]
    return np.array(columns, dtype=np.float32).T


def _filled_in(by_run: Floats | Mask, seen: Mask) -> Floats:
    """A run that did not see the document is taken to be like the mean of those that did."""
    return np.where(seen, by_run, by_run.sum(axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True).clip(1))


def _mean_within(kind: Ints, values: Floats) -> Floats:
    return np.asarray(np.bincount(kind, values)[kind] / np.bincount(kind)[kind])


def _support(candidates: Candidates, support: Support) -> Iterator[Floats]:
    name, spans = candidates.name, candidates.spans
    mentions = np.bincount(name)[name]
    yield from (support.exact, support.overlaps, support.confidence, np.log(mentions))
    yield from (_mean_within(name, support.exact), _mean_within(name, support.overlaps))
    yield largest_at(name, support.exact, len(name))[name]
    yield from (np.isfinite(support.long_form).astype(float), np.nan_to_num(support.long_form - 0.5))
    in_any_group = kinds_of_rows(spans.document, candidates.lower_case_text)
    as_others = (
        np.bincount(in_any_group, support.exact)[in_any_group] - np.bincount(name, support.exact)[name]
    )
    yield (as_others / mentions).clip(0, 1)
    yield _mean_within(kinds_of_rows(spans.document, spans.group), support.exact)


def _rivals(candidates: Candidates, confidence: Floats) -> Iterator[Floats]:
    """The confidence of the best overlapping candidate of each kind."""
    spans, (one, other) = candidates.spans, candidates.overlaps_in_any_group
    row, rival = np.concatenate([one, other]), np.concatenate([other, one])
    left, right = spans.start[row] - spans.start[rival], spans.end[rival] - spans.end[row]
    contains, same_group = (left >= 0) & (right >= 0), spans.group[row] == spans.group[rival]
    kinds = [same_group & kind for kind in (contains, ~contains, left > 0, left < 0, right > 0, right < 0)]
    for kind in (*kinds, ~same_group & contains, ~same_group & ~contains):
        yield largest_at(row[kind], confidence[rival[kind]], len(spans))


def _concepts(candidates: Candidates) -> Iterator[Floats]:
    """Whether teams agree on a concept, and how often the document has it."""
    proposals, size = candidates.proposals, len(candidates)
    links = proposals.concepts(np.arange(size), np.arange(size))
    yield largest_at(links.span, (links.votes > 1).astype(float), size)
    concept = numbered(map(identity, links.names))[0][links.value]
    kind = kinds_of_rows(candidates.spans.document[links.span], candidates.spans.group[links.span], concept)
    yield largest_at(links.span, np.log1p(np.bincount(kind)[kind]), size)


def _form(candidates: Candidates) -> Iterator[Floats]:
    spans, (code, texts) = candidates.spans, candidates.texts
    length = spans.end - spans.start
    yield from (np.log(length) / 2, np.log1p(spans.start) / 7, np.ones(len(spans)))
    yield ints(sum(map(str.isupper, text)) for text in texts)[code] / length
    yield np.log1p(ints(text.count(" ") for text in texts))[code]
    yield ints(any(map(str.isdigit, text)) for text in texts)[code].astype(float)


def cues(candidates: Candidates, support: Support) -> Iterator[Cues]:
    shard, spans, (code, texts) = candidates.shard, candidates.spans, candidates.texts
    yield Cues(code, [_text_cues(text[:_LONGEST_TEXT]) for text in texts])
    for run, relation in enumerate(np.where(support.seen, candidates.relation, len(RELATIONS)).T):
        yield Cues(relation, [*([f"run:{run}.{kind}"] for kind in RELATIONS), []])

    origin, tokens, extent = shard.origins(spans), shard.tokens, shard.token_ranges(spans)
    document = np.append(shard.place_at(tokens.start) + shard.first, -1)
    word, words = np.append(tokens.word, 0), [*tokens.words, ""]
    for side, token, place in (
        ("before", extent.start - 1, origin + spans.start - 1),
        ("after", extent.end, origin + spans.end),
    ):
        neighbour = np.where(document[token] == spans.document, word[token], len(words) - 1)
        seen, codes = np.unique(neighbour, return_inverse=True)
        yield Cues(codes, [[f"{side}:{words[number]}"] for number in seen.tolist()])
        seen, codes = np.unique(shard.characters[place], return_inverse=True)
        yield Cues(codes, [[f"{side}-character:{_shape(chr(point))}"] for point in seen.tolist()])


def _text_cues(text: str) -> list[str]:
    lower = text.lower()
    words = _TOKEN.findall(lower)
    return [
        *(f"word:{word}" for word in dict.fromkeys(words)),
        *(f"text:{lower}", f"first:{words[0]}", f"last:{words[-1]}", f"prefix:{lower[:3]}"),
        *(f"suffix:{lower[-3:]}", f"shape:{_shape(text)}", f"tokens:{min(len(words), 6)}"),
        f"unbalanced:{text.count('(') != text.count(')')}",
    ]


def _shape(text: str) -> str:
    """`IL-2R` has the shape `A-0A`."""
    kinds = ("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in text)
    return "".join(kind for kind, _ in islice(groupby(kinds), 8))
