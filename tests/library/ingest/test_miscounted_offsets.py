"""Files that count offsets in another way, files that are mostly wrong, and good files that look odd."""

import json
import os
import random

import pytest

import harmonizer
from harmonizer import storage
from harmonizer.core.corpus import Section
from harmonizer.ingest.alignment import offset_evidence
from tests.builders import codes_of, corpus_of, extents, places, problems_of
from tests.library.ingest.test_large_files import in_parts
from tests.library.pipeline.test_pipeline import CountingStore

NAMES = ["STAT5", "Interleukin 12", "TNF-β", "BRCA1", "NF-κB", "insulin"]
WORDS = ["binds", "naïve", "cells", "with", "𝛽", "after", "treatment", "and\r\nthen"]


def made_up():
    """Documents, of which the first five are plain ASCII, and their mentions."""
    chance, documents, mentions = random.Random(1), [], []
    for number in range(1, 25):
        words, names = (
            [w for w in found if number > 5 or (w.isascii() and "\n" not in w)] for found in (WORDS, NAMES)
        )
        text, title_end = "", 0
        for place, name in enumerate(chance.sample(names, 4) + chance.choices(names, k=3)):
            text += " ".join(chance.choices(words, k=chance.randint(1, 4))) + " "
            mentions.append((str(number), len(text), len(text) + len(name)))
            text += f"{name}. "
            title_end = len(text) - 1 if place == 0 else title_end
        sections = Section(0, title_end), Section(title_end + 1, len(text) - 1)
        documents.append(harmonizer.Document(str(number), text[:-1], sections))
    return harmonizer.Corpus(documents), mentions


CORPUS, MENTIONS = made_up()
TEXTS = {document.id: document.text for document in CORPUS}
ABSTRACTS = {document.id: document.sections[1].start for document in CORPUS}
TRUTH = {(*mention, "PRGE") for mention in MENTIONS}
LENGTHS = {
    "": len,
    "count bytes": lambda text: len(text.encode()),
    "count UTF-16 units": lambda text: len(text.encode("utf-16-le")) // 2,
    "count CRLF as one": lambda text: len(text.replace("\r\n", "\n")),
}
EDGES = {
    "": lambda start, end: (start, end),
    "count from 1 and include the end": lambda start, end: (start + 1, end),
    "count from 1": lambda start, end: (start + 1, end + 1),
    "include the end": lambda start, end: (start, end - 1),
    "exchanged": lambda start, end: (end, start),
    "length": lambda start, end: (start, end - start),
    "elsewhere": lambda start, end: (start + 19, end + 19),
}


def rows(unit="", edges="", *, by_part=False, with_texts=True):
    for id, start, end in MENTIONS:
        text, origin = TEXTS[id], ABSTRACTS[id] if by_part and start >= ABSTRACTS[id] else 0
        counted = EDGES[edges](LENGTHS[unit](text[origin:start]), LENGTHS[unit](text[origin:end]))
        yield id, *counted, "PRGE", text[start:end] if with_texts else ""


def table(rows):
    return "document\tstart\tend\tgroup\ttext\n" + "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("edges", ["", "count from 1 and include the end", "count from 1", "include the end"])
@pytest.mark.parametrize("unit", LENGTHS)
def test_mention_texts_prove_how_a_file_counts(folder, unit, edges):
    annotations, receipt = folder.validate(table(rows(unit, edges)), CORPUS)
    assert places(annotations) == TRUTH
    assert receipt.warning_counts == ({"offsets-recounted": 1} if unit or edges else {})
    assert all(unit in warning.message for warning in receipt.warnings)
    assert all(edges in warning.message for warning in receipt.warnings)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(("unit", "edges"), [("", ""), ("count bytes", "count from 1")])
def test_title_and_abstract_may_each_count_from_zero(folder, unit, edges, shuffled):
    found = list(rows(unit, edges, by_part=True))
    if shuffled:
        random.Random(1).shuffle(found)
    assert places(folder.read(table(found), CORPUS)) == TRUTH


def test_equal_rows_of_title_and_abstract_are_two_mentions(folder):
    text = "STAT5 binds. STAT5 needs BRCA1 and insulin."
    corpus = harmonizer.Corpus([harmonizer.Document("1", text, (Section(0, 12), Section(13, len(text))))])
    found = [(1, 0, 5, "PRGE", "STAT5"), (1, 6, 11, "PRGE", "binds"), (1, 0, 5, "PRGE", "STAT5")]
    found += [(1, 12, 17, "PRGE", "BRCA1"), (1, 22, 29, "PRGE", "insulin")]
    assert extents(folder.read(table(found), corpus)) == [(0, 5), (6, 11), (13, 18), (25, 30), (35, 42)]


@pytest.mark.parametrize(("gap", "phrase"), [(0, "nothing"), (1, "one character")])
def test_a_run_may_count_another_gap_after_the_title(folder, gap, phrase):
    text = "STAT5 binds.\n\nIt needs BRCA1 and insulin."
    corpus = harmonizer.Corpus([harmonizer.Document("1", text, (Section(0, 12), Section(14, len(text))))])
    found = [(1, 0, 5, "PRGE", "STAT5"), (1, 21 + gap, 26 + gap, "PRGE", "BRCA1")]
    found.append((1, 31 + gap, 38 + gap, "PRGE", "insulin"))
    annotations, receipt = folder.validate(table(found), corpus)
    assert extents(annotations) == [(0, 5), (23, 28), (33, 40)]
    assert f"offsets count {phrase} between" in receipt.warnings[0].message


def test_rows_without_a_text_and_the_parts_of_a_mention_count_as_the_others_do(folder):
    found = [(1, 1, 5, "PRGE", "STAT5"), (1, 7, 11, "PRGE", "BRCA1"), (1, 13, 15, "PRGE", "")]
    found.append((1, "1;17", "5;20", "PRGE", "STAT5 gene"))
    annotations = folder.read(table(found), corpus_of("STAT5 BRCA1 p53 gene"))
    assert sorted(span.text for span in annotations) == ["BRCA1", "STAT5", "STAT5 gene", "p53"]


def test_a_counting_that_shows_only_after_the_sample_is_found_too(folder, monkeypatch):
    monkeypatch.setattr(offset_evidence, "SAMPLED_MENTIONS", 5)
    assert places(folder.read(table(rows("count UTF-16 units", "count from 1")), CORPUS)) == TRUTH


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"edges": "exchanged"}, "start and end exchanged"),
        ({"edges": "exchanged", "with_texts": False}, "start and end exchanged"),
        ({"edges": "count from 1 and include the end", "with_texts": False}, "count from 1 and include"),
        ({"edges": "include the end", "with_texts": False}, "offsets include the end"),
        ({"edges": "length", "with_texts": False}, "a length for the end"),
        ({"by_part": True, "with_texts": False}, "in the abstract"),
        ({"edges": "elsewhere"}, "a column was taken for another"),
        ({"edges": "elsewhere", "with_texts": False}, "a column was taken for another"),
    ],
)
def test_a_file_that_is_mostly_wrong_is_refused_with_the_likely_cause(folder, options, cause):
    verdict, example, *_ = problems_of(folder.read, table(rows(**options)), CORPUS)
    assert verdict.code == "misplaced-mentions"
    assert cause in verdict.message
    assert example.line


def test_the_offsets_of_whole_documents_are_not_taken_for_those_of_normalised_mentions(folder):
    found = [(id, 0, len(TEXTS[id]), group, text) for id, _, _, group, text in rows()]
    assert codes_of(folder.read, table(found), CORPUS)[0] == "misplaced-mentions"


def test_mention_texts_in_the_column_of_labels_are_refused(folder):
    found = [(id, start, end, text, group) for id, start, end, group, text in rows()]
    assert codes_of(folder.read, table(found), CORPUS) == ["wrong-columns"]


def test_a_minority_of_miscounted_spans_without_texts_is_named(folder):
    found = [*rows(with_texts=False)][:100] + [*rows("count bytes", with_texts=False)][100:]
    (warning,) = (w for w in folder.validate(table(found), CORPUS)[1].warnings if w.code == "inside-words")
    assert "count bytes" in warning.message


@pytest.mark.parametrize("change", [str.lower, lambda text: "a preferred name"])
def test_normalised_texts_do_not_move_good_offsets(folder, change):
    annotations, receipt = folder.validate(table((*row[:4], change(row[4])) for row in rows()), CORPUS)
    assert places(annotations) == TRUTH
    assert list(receipt.warning_counts) == ["mention-differs"]


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("患者服用阿司匹林后好转。", "阿司匹林"),
        ("患者はIL2遺伝子を持つ。", "IL2"),
        ("ผู้ป่วยเป็นโรคเบาหวานมานาน ", "เบาหวาน"),
        ("환자는 아스피린을 먹었다. ", "아스피린"),
        ("تناول المريض والأسبرين اليوم. ", "أسبرين"),
        ("Potilas hoidettiin aspiriinilla eilen. ", "aspiriini"),
    ],
)
def test_spans_inside_written_words_are_good_in_many_languages(folder, sentence, name):
    starts = range(sentence.index(name), 20 * len(sentence), len(sentence))
    found = [(1, start, start + len(name), "CHED", "") for start in starts]
    assert len(folder.read(table(found), corpus_of(sentence * 20))) == 20


def test_a_pipe_that_counts_in_another_way_is_refused():
    reader, writer = os.pipe()
    os.write(writer, table(rows(by_part=True)).encode())
    os.close(writer)
    assert codes_of(harmonizer.read, f"/dev/fd/{reader}", CORPUS) == ["offset-unit"]
    os.close(reader)


def outcome(path, stored, parts):
    try:
        return in_parts(path, stored, parts)[0]
    except harmonizer.InputError as error:
        return error.problems


@pytest.mark.parametrize("with_texts", [True, False])
@pytest.mark.parametrize(("unit", "edges"), [("count bytes", ""), ("", "count from 1"), ("", "exchanged")])
def test_the_result_does_not_depend_on_the_parts(folder, monkeypatch, unit, edges, with_texts):
    monkeypatch.setattr(offset_evidence, "SAMPLED_MENTIONS", 40)
    store, spans = CountingStore(), {id: [] for id in TEXTS}
    stored = storage.StoredCorpus(storage.save_corpus(CORPUS, store, shard_size=3), store), store
    for id, start, end, group, text in rows(unit, edges, with_texts=with_texts):
        spans[id].append({"start": start, "end": end, "group": group, "text": text})
    path = folder.file("".join(json.dumps({"id": id, "spans": found}) + "\n" for id, found in spans.items()))
    assert outcome(path, stored, 3) == outcome(path, stored, 1)
