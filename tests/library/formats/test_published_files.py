"""Public corpora and other programs' output, as they are downloaded."""

import pytest

import harmonizer
from harmonizer import SemanticGroups
from tests.builders import places

GROUPS = SemanticGroups(labels={"Cell": "CELL"})


@pytest.fixture
def samples(real_data):
    return real_data / "samples"


def validated(path, corpus):
    return harmonizer.validate(path, corpus, groups=GROUPS, stop_words=())


def test_jnlpba(samples):
    path = samples / "jnlpba" / "Genia4EReval2.iob2.gz"
    _, receipt = validated(path, harmonizer.read_corpus(path))
    assert (receipt.documents, receipt.groups) == (404, {"PRGE": 6241})
    assert receipt.warning_counts["renamed-document"] == 2
    assert set(receipt.left_out_labels) == {"cell_type", "cell_line"}


def test_biocreative_ii_as_its_files_or_as_their_folder(samples):
    corpus = harmonizer.read_corpus(samples / "bc2gm" / "test.in.gz")
    gold, receipt = validated(samples / "bc2gm" / "GENE.eval.gz", corpus)
    assert (len(corpus), len(gold), set(receipt.warning_counts)) == (5000, 6331, {"missing-documents"})
    assert places(validated(samples / "bc2gm", corpus)[0]) == places(gold)


@pytest.mark.parametrize(
    ("name", "count", "folders"),
    [
        ("BC5CDR-example", 6, "bioc_json brat conll pubanno_json pubtator"),
        ("CRAFT-example", 40, "bioc_json brat"),
        ("elliptic-coordination", 9, "bioc_json brat pubanno_json"),
    ],
)
def test_the_same_document_gives_the_same_spans_in_each_format(samples, folder, name, count, folders):
    root = samples / "same-documents"
    corpus = harmonizer.read_corpus(root / "bioc_xml" / f"{name}.xml")
    expected = places(validated(root / "bioc_xml" / f"{name}.xml", corpus)[0])
    assert len(expected) == count
    for kind in folders.split():
        (path,) = (root / kind).glob(f"{name}.*")
        if kind == "brat":
            folder.file((root / "txt" / f"{name}.txt").read_bytes(), f"{name}.txt")
            path = folder.file(path.read_bytes(), path.name)
        assert places(validated(path, corpus)[0]) == expected, kind


def test_bioc_with_sentences(samples):
    root = samples / "same-documents"
    (one,), (other,) = (harmonizer.read_corpus(path) for path in root.glob("bioc_*/sentence-level.*"))
    assert one == other
    assert len(one.sentences) > len(one.sections)


@pytest.mark.parametrize("round", ["genes", "chemicals"])
def test_the_pubtator_corpus_and_gold_are_those_of_their_twins(real_data, round):
    root = real_data / "rounds" / round
    corpus = harmonizer.read_corpus(root / "corpus.xml.gz")
    twin = harmonizer.read_corpus(root / "pubtator" / "corpus.pubtator.gz")
    assert [(d.id, d.text) for d in twin] == [(d.id, d.text) for d in corpus]
    for name in ("gold-train", "gold-test"):
        copy = harmonizer.read(root / "pubtator" / f"{name}.pubtator.gz", corpus)
        assert places(copy) == places(harmonizer.read(root / f"{name}.xml.gz", corpus))
