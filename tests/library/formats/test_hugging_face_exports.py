from dataclasses import replace

import pytest

import harmonizer
from harmonizer import SemanticGroups, Span
from tests.builders import IL2, STAT5, S, corpus_of


@pytest.fixture
def exported(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    from datasets import load_dataset  # Only here, because it reads those settings when it is imported.

    def export(name, annotations):
        harmonizer.write(annotations, tmp_path / name, format="huggingface")
        return load_dataset(str(tmp_path / name), split="train", cache_dir=str(tmp_path / "cache"))

    return export


@pytest.mark.parametrize(
    ("train_groups", "test_groups"),
    [
        (["DISO", "PRGE"], ["PRGE"]),
        (["Disease", "Gene"], ["Gene"]),
        (["Disease", "Gene"], ["Gene", "PRGE"]),
        (["ANAT", "PRGE"], ["PRGE"]),
        (["ANAT", "CELL"], ["ANAT", "CELL"]),
    ],
)
def test_a_tag_has_one_number_in_the_exports_of_a_task(exported, train_groups, test_groups):
    first, last = train_groups
    spans = [Span("1", *IL2, first), Span("1", *STAT5, last)]
    train, test = (
        exported(name, harmonizer.annotate(corpus_of(S), kept, groups=SemanticGroups(groups, as_spelt=True)))
        for name, kept, groups in [("train", spans, train_groups), ("test", spans[1:], test_groups)]
    )
    number = train.features["ner_tags"].feature.str2int(f"B-{last}")
    assert max(test[0]["ner_tags"]) == number


@pytest.mark.parametrize("ids", [["2021-03-04", "2021-03-04T10:00"], ["007", "1e5"]])
def test_ids_come_back_as_they_were(exported, tmp_path, ids):
    corpus = harmonizer.Corpus(replace(document, id=id) for document in corpus_of(S) for id in ids)
    spans = harmonizer.annotate(corpus, [Span(id, *IL2, "PRGE") for id in ids])
    sentences = exported(
        "silver", harmonizer.harmonize([harmonizer.Run(t, "run", spans) for t in "ab"]).annotations
    )
    assert list(dict.fromkeys(sentences["document"])) == ids
    assert sentences.features["ner_tags"].feature.int2str(max(sentences[0]["ner_tags"])) == "I-PRGE"
    assert list(harmonizer.read(tmp_path / "silver", corpus)) == list(spans)
