"""An audit's estimate, after what it found has been mended."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

import harmonizer
from harmonizer import Answer, Span, collect_answers, harmonize
from harmonizer.pipeline import Auditing, Edit, Learning, Sampling, run_locally
from tests.builders import ACTIVATES, IL2, MICE, STAT5, S, codes_of, corpus_of, layer, places

CORPUS = corpus_of(*[S] * 300)
EVERY = run_locally(Sampling(CORPUS, count=300))
GOLD = {(id, *extent, "PRGE") for id in CORPUS.ids for extent in (IL2, STAT5)}
_chance = Random(0)
SILVER = {place for place in sorted(GOLD) if _chance.random() < 0.85} | {
    (id, *extent, "PRGE") for id in CORPUS.ids for extent in (ACTIVATES, MICE) if _chance.random() < 0.15
}
TRUTH, BEFORE = layer(CORPUS, *sorted(GOLD)), layer(CORPUS, *sorted(SILVER))


def sample_of(seed, count=60):
    return {**EVERY, "sentences": Random(seed).sample(EVERY["sentences"], count)}


def documents_of(sample):
    return {sentence["document"] for sentence in sample["sentences"]}


def mended(documents):
    return SILVER ^ {place for place in SILVER ^ GOLD if place[0] in documents}


def true_f1(spans):
    return 2 * len(spans & GOLD) / (len(spans) + len(GOLD))


def estimate(spans, sample, **options):
    audit = run_locally(Auditing(layer(CORPUS, *sorted(spans)), sample, TRUTH, **options))
    return audit["estimates"][-1]


CHANGES = {
    "the sample mended": lambda sample, others: mended(sample),
    "the sample and others mended": lambda sample, others: mended(sample | others),
    "others mended": lambda sample, others: mended(others),
    "the sample mended and others harmed": lambda sample, others: {
        place
        for place in mended(sample)
        if place[1:3] != MICE and (place[1:3] != IL2 or place[0] not in others)
    },
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_intervals_still_hold_the_truth(change):
    holds, errors = [], []
    for seed in range(30):
        spans = CHANGES[change](
            documents_of(sample := sample_of(seed)), documents_of(sample_of(seed + 99, 120))
        )
        found = estimate(spans, sample, before=[BEFORE])
        holds.append(found["low"] <= true_f1(spans) <= found["high"])
        errors.append(found["value"] - true_f1(spans))
    assert np.mean(holds) >= 0.9
    assert abs(np.mean(errors)) < 0.015


def test_mending_does_not_hide_the_harm_of_an_earlier_correction():
    harmed, audited = {place for place in SILVER if place[1:3] != IL2}, documents_of(sample := sample_of(1))
    spans = {place for place in harmed if place[0] not in audited} | {p for p in GOLD if p[0] in audited}
    found = estimate(spans, sample, before=[BEFORE, layer(CORPUS, *sorted(harmed))])
    assert found["low"] <= true_f1(spans) <= found["high"]


def test_an_audit_of_every_sentence_is_the_score_after_mending_too():
    found = estimate(spans := mended(documents_of(sample_of(1))), EVERY, before=[BEFORE])
    assert (found["low"], found["high"]) == pytest.approx([true_f1(spans)] * 2)


def test_a_few_mends_among_many_answers_need_the_standard_as_it_was():
    sample = sample_of(1, 20)
    asked = [Answer(Span(id, *IL2, "PRGE"), True) for id in documents_of(sample_of(2, 100))]
    answers = collect_answers(
        CORPUS, asked + [Edit(Span(id, *MICE, "PRGE"), False) for id in sorted(documents_of(sample))[:4]]
    )
    assert codes_of(estimate, SILVER, sample, answers=answers) == ["audit-in-build"]
    assert estimate(SILVER, sample, answers=answers, before=[BEFORE]) == pytest.approx(
        estimate(SILVER, sample)
    )


def test_sentences_that_are_not_covered_are_left_out():
    silver = replace(
        layer(CORPUS, *sorted(p for p in GOLD if int(p[0]) <= 100)), covered=np.arange(300) < 100
    )
    audit = run_locally(Auditing(silver, EVERY, TRUTH))
    assert (audit["sentences"], audit["total"]) == (100, 100)
    assert audit["estimates"][-1]["low"] == 1


@pytest.mark.parametrize("kind", [Answer, Edit])
def test_a_list_of_errors_teaches_nothing_about_other_names(small, kind):
    gold = places(small.train) | places(small.test)
    before = places(harmonize(small.runs, method="weighted").annotations)
    answers = [kind(Span(*place), place in gold) for place in sorted(before ^ gold)]
    lessons = run_locally(Learning(small.runs, harmonizer.Weighted(), collect_answers(small.corpus, answers)))
    assert lessons.names
    assert not lessons.regression.measure_weights.any()


def test_a_group_that_was_mended_out_of_the_sample_keeps_its_estimate():
    audited = documents_of(sample := sample_of(1))
    wrong = [(id, *MICE, "CHED") for id in CORPUS.ids]

    def precision(left):
        silver, before = (layer(CORPUS, *sorted([*GOLD, *spans])) for spans in (left, wrong))
        return run_locally(Auditing(silver, sample, TRUTH, before=[before]))["estimates"][0]["value"]

    assert precision([place for place in wrong if place[0] not in audited]) == 0
    assert precision([]) is None
