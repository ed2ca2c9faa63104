"""The limit on a document's spans, which follows from the length of its text."""

import random

import pytest

from harmonizer.ingest.alignment import batches
from tests.builders import codes_of, corpus_of, places

WORDS = 300
CORPUS = corpus_of(*["kinase " * WORDS] * 3, shard_size=2)


def grams(longest, groups=("PRGE",)):
    return [
        f"{document},{7 * first},{7 * (first + size) - 1},{group}\n"
        for document in (1, 2, 3)
        for group in groups
        for size in range(1, longest + 1)
        for first in range(WORDS - size + 1)
    ]


def table(rows):
    return "document,start,end,group\n" + "".join(rows)


@pytest.mark.parametrize("rows", [grams(10), grams(7), grams(2, ["PRGE", "DISO", "CHED", "SPE"])])
def test_all_candidates_of_a_system_are_refused(folder, rows):
    assert codes_of(folder.read, table(rows), CORPUS) == ["too-many-spans"]


@pytest.mark.parametrize("rows", [grams(1, ["PRGE", "DISO", "CHED", "SPE"]), grams(4), grams(1) * 20])
def test_every_word_deep_nesting_and_repeats_are_valid(folder, rows):
    assert len(folder.read(table(rows), CORPUS)) == len(set(rows))


def test_every_character_of_a_text_without_spaces_may_be_a_span(folder):
    rows = [f"1,{start},{start + 1},CHED\n" for start in range(500)]
    assert len(folder.read(table(rows), corpus_of("药" * 500))) == 500


def test_the_refusal_comes_before_the_rest_of_the_file_is_read(folder, monkeypatch):
    monkeypatch.setattr(batches, "_MENTIONS_IN_BATCH", 1000)
    assert codes_of(folder.read, table([*grams(10), "1,x,y,PRGE\n"]), CORPUS) == ["too-many-spans"]


def test_crowded_shards_give_the_same_spans_in_small_batches(folder, monkeypatch):
    random.Random(1).shuffle(rows := grams(2))
    whole = places(folder.read(table(rows), CORPUS))
    monkeypatch.setattr(batches, "_MENTIONS_IN_BATCH", 50)
    assert places(folder.read(table(rows), CORPUS)) == whole
