import json
import re
from dataclasses import replace

import pytest

import harmonizer
from harmonizer import Concept, SemanticGroups, Span
from harmonizer.core.signature import digest_of
from tests.builders import codes_of, corpus_of, described, layer, problems_of
from tests.library.core.test_parts import BREAST, CORPUS, LUNG, parted


@pytest.fixture(scope="module")
def model(small):
    return harmonizer.train_baseline(small.train)


def test_it_finds_names_and_concepts_in_documents_that_it_has_not_seen(small, model):
    report = harmonizer.score(model.tag(small.corpus), small.test, matches=["exact", "concept"])
    assert [score.f1 for score in report] == [1] * 6


def test_an_abbreviation_follows_its_long_form_through_its_own_document(model):
    corpus = corpus_of("lung cancer (LC) binds cells with LC levels", "cells with LC levels")
    found = [(span.document, span.text, *map(str, span.concepts)) for span in model.tag(corpus)]
    assert [own for own in found if own[2:]] == [
        ("1", text, "DB:lungcancer") for text in ("lung cancer", "LC", "LC")
    ]


def test_shards_and_empty_documents_change_nothing(model):
    texts = "p53 binds cells", "", "", "", "signal during sepsis", "ⒶⒷ (ⒶⒷ) ("
    whole, apart = (list(model.tag(corpus_of(*texts, shard_size=size))) for size in (10, 2))
    assert whole == apart
    assert [(span.document, span.text) for span in whole[:2]] == [("1", "p53"), ("5", "sepsis")]


def test_any_labels_and_scripts_and_groups_that_overlap():
    corpus = corpus_of(*["Tiene dolor de mama hoy.", "他有头痛了", "Nada hoy."] * 4)
    groups = {"dolor de mama": "SÍNTOMA", "mama": "body-part", "头痛": "SÍNTOMA"}
    spans = [
        Span(document.id, *found.span(), group, concepts=(Concept("X", name),))
        for document in corpus
        for name, group in groups.items()
        for found in re.finditer(name, document.text)
    ]
    gold = harmonizer.annotate(corpus, spans, groups=SemanticGroups(groups.values()))
    assert described(harmonizer.train_baseline(gold).tag(corpus)) == described(gold)


def test_only_covered_documents_are_learnt_and_no_more_than_asked(small):
    model = harmonizer.train_baseline(
        replace(small.train, covered=small.test.covered | small.train.covered), max_documents=6
    )
    assert (model.training["documents"], sum(model.training["spans"].values())) == (6, 20)
    hidden = replace(small.train, covered=small.test.covered)
    assert codes_of(harmonizer.train_baseline, hidden) == ["empty-gold"]
    assert codes_of(harmonizer.train_baseline, small.train, max_documents=0) == ["bad-setting"]


def test_discontinuous_spans_are_counted_and_not_learnt():
    model = harmonizer.train_baseline(parted(CORPUS, [BREAST, LUNG]))
    assert (model.training["spans"], model.training["discontinuous"]) == ({"DISO": 1}, 1)
    for gold in (parted(CORPUS, [BREAST]), layer(CORPUS), layer(corpus_of())):
        assert codes_of(harmonizer.train_baseline, gold) == ["empty-gold"]


def test_a_saved_model_tags_alike(small, model, tmp_path):
    model.save(tmp_path / "model")
    loaded, run = harmonizer.load_baseline(tmp_path / "model").tag(small.corpus), model.tag(small.corpus)
    assert (list(loaded), loaded.digest) == (list(run), run.digest)
    assert codes_of(harmonizer.load_model, tmp_path / "model") == ["bad-model"]


def resealed(text, **changes):
    stored = json.loads(text)
    del stored["digest"]
    stored["taggers"]["DISO"] |= changes
    return json.dumps(stored | {"digest": digest_of(stored)})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "cut short"),
        (lambda text: "Not JSON.", "not a model"),
        (lambda text: "{}", "not a model"),
        (lambda text: text.replace("sepsis", "sepsi"), "changed or damaged"),
        (lambda text: text.replace('"format":1', '"format":2'), "this version cannot read"),
        (lambda text: text.replace('"baseline"', '"totum"'), "not a baseline"),
        (lambda text: resealed(text, transitions=[[0]]), "damaged"),
        (lambda text: resealed(text, concepts={"sepsis": "no fields"}), "damaged"),
    ],
)
def test_a_damaged_model_is_a_clear_error(model, folder, damage, message):
    model.save(path := folder.path / "model")
    (problem,) = problems_of(harmonizer.load_baseline, folder.file(damage(path.read_text())))
    assert problem.code == "bad-model"
    assert message in problem.message
