"""What calbc writes for training is loaded by the tool that it is for, and the other way round."""

import zlib

import pytest

import harmonizer
from harmonizer import Concept, Span
from harmonizer.core.corpus import Section
from harmonizer.plugins import FORMATS
from tests.builders import codes_of, described
from tests.library import tool_samples

TEXT = " TNF-α gene  binds # p53.\nNo more. "  # noqa: RUF001
CORPUS = harmonizer.Corpus(
    [
        harmonizer.Document("7", TEXT, (Section(1, 25), Section(26, 34)), ((1, 25), (26, 34))),
        harmonizer.Document("8", "Nothing", (Section(0, 7),), ((0, 7),)),
    ]
)
SPANS = harmonizer.annotate(
    CORPUS,
    [
        Span("7", 1, 6, "PRGE"),
        Span("7", 1, 11, "PRGE", concepts=(Concept("NCBIGene", "7124"),)),
        Span("7", 21, 24, "DISO"),
    ],
)


@pytest.fixture(scope="module")
def spacy():
    return pytest.importorskip("spacy")


def test_spacy_loads_the_docbin_with_the_exact_text(tmp_path, spacy):
    harmonizer.write(SPANS, tmp_path / "train.spacy")
    examples = spacy.training.Corpus(tmp_path / "train.spacy")(spacy.blank("xx"))
    doc, other = (example.reference for example in examples)
    assert [(own.user_data["document"], own.text) for own in (doc, other)] == [("7", TEXT), ("8", "Nothing")]
    found = [(ent.start_char, ent.end_char, ent.label_, ent.kb_id_) for ent in doc.ents]
    assert found == [(1, 11, "PRGE", "NCBIGene:7124"), (21, 24, "DISO", "")]
    assert [span.text for span in doc.spans["sc"]] == [span.text for span in SPANS]
    assert [token.ent_iob_ for token in other] == ["O"]


def test_what_spacy_writes_is_read(folder, spacy):
    doc = spacy.blank("xx")(tool_samples.TEXT)
    pairs = zip(tool_samples.SPANS, tool_samples.CONCEPTS, strict=True)
    doc.ents = [doc.char_span(*span, kb_id=concept) for span, concept in pairs]
    content = spacy.tokens.DocBin(docs=[doc]).to_bytes()
    assert described(folder.read(content, tool_samples.CORPUS)) == tool_samples.WITH_CONCEPTS
    assert (
        described(folder.read(tool_samples.lines(doc.to_json()), tool_samples.CORPUS))
        == tool_samples.EXPECTED
    )
    whole = zlib.decompress(content)
    for damaged in (
        content[:-9],
        content * 2,
        zlib.compress(whole[:-9]),
        zlib.compress(whole.replace(b"mice", b"rats")),
    ):
        assert codes_of(folder.read, damaged, tool_samples.CORPUS) == ["bad-docbin"]


def test_without_spacy_a_docbin_is_not_offered_and_says_what_it_needs(folder, monkeypatch):
    monkeypatch.setattr("harmonizer.formats.docbin.find_spec", lambda name: None)
    assert not FORMATS["docbin"].writes()
    assert codes_of(folder.read, zlib.compress(b"\x89\xa7version\xa30.1"), CORPUS) == ["missing-extra"]


def test_spacy_converts_our_conll(tmp_path, spacy):
    from spacy.training.converters import conll_ner_to_docs

    harmonizer.write(SPANS, tmp_path / "train.conll")
    docs = conll_ner_to_docs((tmp_path / "train.conll").read_text("utf-8"), no_print=True)
    found = [[(ent.text, ent.label_) for ent in doc.ents] for doc in docs]
    assert found == [[("TNF - α gene", "PRGE"), ("p53", "DISO")], []]  # noqa: RUF001


def test_our_conll_keeps_its_ids_and_offsets(tmp_path):
    harmonizer.write(SPANS, tmp_path / "train", format="conll")
    found = [(document.id, document.text) for document in harmonizer.read_corpus(tmp_path / "train")]
    assert found == [("7", TEXT.replace("\n", " ").rstrip()), ("8", "Nothing")]


def test_datasets_loads_the_folder_with_named_tags(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    from datasets import load_dataset  # Only here, because it reads those settings when it is imported.

    harmonizer.write(SPANS, tmp_path / "silver", format="huggingface")
    sentences = load_dataset(str(tmp_path / "silver"), split="train", cache_dir=str(tmp_path / "cache"))
    names = sentences.features["ner_tags"].feature.names
    assert (names, list(sentences["document"])) == (
        ["O", "B-CHED", "I-CHED", "B-DISO", "I-DISO", "B-PRGE", "I-PRGE", "B-SPE", "I-SPE"],
        ["7", "7", "8"],
    )
    tagged = [
        (token, names[tag])
        for token, tag in zip(sentences[0]["tokens"], sentences[0]["ner_tags"], strict=True)
        if tag
    ]
    assert tagged == [
        ("TNF", "B-PRGE"),
        ("-", "I-PRGE"),
        ("α", "I-PRGE"),  # noqa: RUF001
        ("gene", "I-PRGE"),
        ("p53", "B-DISO"),
    ]
