"""The rules of docs/rules.md in their plainest form, on sets of (document, start, end, group)."""

import math
import re

from harmonizer import STOP_WORDS

_TOKEN = re.compile(r"[^\W_]+|\S")


def _is_stop_word(word):
    return word in STOP_WORDS or (len(word) > 2 and word == word.capitalize() and word.lower() in STOP_WORDS)


def trim(texts, spans):
    kept = set()
    for document, start, end, group in spans:
        words = list(re.compile(r"\S+").finditer(texts[document], start, end))
        while words and _is_stop_word(words[0][0]):
            words.pop(0)
        while words and _is_stop_word(words[-1][0]) and words[-1][0] != "a":
            words.pop()
        if words:
            kept.add((document, words[0].start(), words[-1].end(), group))
    return kept


def tokens(texts, span):
    found = _TOKEN.finditer(texts[span[0]])
    return {(t.start(), t[0].lower()) for t in found if t.start() < span[2] and span[1] < t.end()}


def _weight(texts, found):
    vocabularies = [{word.lower() for word in _TOKEN.findall(text)} for text in texts.values()]
    return sum(math.log((len(texts) + 1) / sum(word in v for v in vocabularies)) ** 2 for _, word in found)


def matches(texts, kind, reference, submitted):
    (document, start, end, group), (other_document, low, high, other_group) = reference, submitted
    if (document, group) != (other_document, other_group) or end <= low or high <= start:
        return False
    if kind == "overlap":
        return True
    if kind in ("exact", "nested"):
        return reference == submitted if kind == "exact" else low <= start and end <= high
    one, other = tokens(texts, reference), tokens(texts, submitted)
    cosine = _weight(texts, one & other) / math.sqrt(_weight(texts, one) * _weight(texts, other))
    return cosine >= int(kind[3:]) / 100


def counts(texts, kind, reference, submitted):
    """Reference, submitted, agreement and covered."""
    partners = {r: [s for s in submitted if matches(texts, kind, r, s)] for r in reference}
    taken = {}

    def pair(r, tried):
        for s in partners[r]:
            if s not in tried:
                tried.add(s)
                if s not in taken or pair(taken[s], tried):
                    taken[s] = r
                    return True
        return False

    agreement = sum(pair(r, set()) for r in reference)
    return len(reference), len(submitted), agreement, sum(map(bool, partners.values()))


def consensus(texts, teams, *, votes, agree, boundary, reach):
    """Each silver span with its supporters."""

    def supports(candidate, span):
        extra = len(tokens(texts, span) - tokens(texts, candidate))
        return matches(texts, agree, candidate, span) and (reach is None or extra <= reach)

    def rank(span):
        length, proposers = span[2] - span[1], sum(span in spans for spans in teams.values())
        return {"popular": (-proposers, length), "widest": (-length,), "narrowest": (length,)}[boundary], span

    silver = {}
    for candidate in sorted(set().union(*teams.values()), key=rank):
        support = tuple(sorted(t for t, spans in teams.items() if any(supports(candidate, s) for s in spans)))
        is_nested = any(
            matches(texts, "nested", candidate, kept) or matches(texts, "nested", kept, candidate)
            for kept in silver
        )
        if len(support) >= votes and not is_nested:
            silver[candidate] = support
    return silver
