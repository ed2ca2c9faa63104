"""Runs whose spans lie in piles, as earlier releases accepted them."""

import numpy as np

import harmonizer
from harmonizer.core.spans import Spans
from harmonizer.pipeline import Reporting, run_locally
from tests.builders import IL2, codes_of, corpus_of, layer

CORPUS = corpus_of(*["x" * 1000] * 12)


def pile(sizes):
    document, start, size = np.mgrid[:12, :980, sizes].reshape(3, -1)
    spans = Spans(document, np.zeros_like(start), start, start + size, ("PRGE",)).merged()
    return layer(CORPUS).with_mentions([spans], counts=spans.count_by_group())


def test_a_report_scores_all_of_a_pile_but_does_not_quote_it_all():
    run, previous = pile(slice(1, 11)), pile(slice(2, 12))
    report = run_locally(Reporting(run, layer(CORPUS, IL2), previous=previous))
    assert report["scores"][0]["submitted"] == len(run)
    assert report["examples"]["documents"] < len(CORPUS)


def test_two_piles_are_not_compared():
    piles = {"one": pile(slice(1, 11)), "other": pile(slice(2, 12))}
    assert codes_of(harmonizer.pairwise, piles) == ["too-many-spans"]
    assert codes_of(harmonizer.diff, *piles.values()) == ["too-many-spans"]


def test_a_report_on_a_document_too_thick_to_quote_has_no_examples():
    report = run_locally(Reporting(pile(slice(1, 20)), layer(CORPUS, IL2), previous=layer(CORPUS, IL2)))
    assert report["examples"]["extra"] == []
