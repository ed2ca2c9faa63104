import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import harmonizer
from harmonizer import Concept, Document, Run, Span
from harmonizer.core.corpus import Section
from tests.builders import IL2, STAT5, S, codes_of, corpus_of, layer, places
from tests.library import strategies

FORMATS = ["iexml", "standoff", "tsv", "pubtator"]
concepts = st.lists(
    st.builds(
        Concept,
        st.sampled_from(["MESH", "a:b", "x|y", "=N"]),
        st.sampled_from(["D1", "7", "a,b;(c)", '<"&>', "50%", "T047", "é 1"]),
        st.sampled_from([(), ("T047",), ("T116", "T121")]),
    ),
    max_size=2,
)


def two_sections(id, title, abstract):
    text = f"{title} {abstract}".strip()
    sections = Section(0, len(title)), Section(len(text) - len(abstract), len(text), 'AIM & "SCOPE"')
    return Document(id, text, sections, tuple(section[:2] for section in sections if section.end))


@pytest.mark.parametrize("format", FORMATS)
@given(data=st.data())
def test_writing_then_reading_loses_no_span_or_concept(tmp_path, format, data):
    titles = st.just("") | strategies.text
    corpus = harmonizer.Corpus(
        [two_sections(id, data.draw(titles), text) for id, text in data.draw(strategies.texts).items()],
        shard_size=2,
    )
    drawn = data.draw(strategies.spans({document.id: document.text for document in corpus}))
    written = harmonizer.annotate(
        corpus, [Span(*place, concepts=tuple(data.draw(concepts))) for place in sorted(drawn)]
    )
    harmonizer.write(written, tmp_path / "out", format=format)
    read, receipt = harmonizer.validate(tmp_path / "out", corpus, stop_words=())
    assert list(map(repr, read)) == list(map(repr, written))
    assert set(receipt.warning_counts) <= {"missing-documents"}


@given(data=st.data())
def test_spans_in_memory_are_all_kept_in_any_order(data):
    texts = data.draw(strategies.texts)
    corpus = harmonizer.Corpus([two_sections(id, "", text) for id, text in texts.items()], shard_size=2)
    drawn = data.draw(strategies.spans({document.id: document.text for document in corpus}))
    shuffled = data.draw(st.permutations(sorted(drawn)))
    assert places(harmonizer.annotate(corpus, (Span(*place) for place in shuffled))) == set(drawn)


def test_a_corpus_written_as_iexml_reads_back_the_same(tmp_path):
    corpus = harmonizer.Corpus([two_sections("1", "T <1>.", "A\r\nb."), two_sections("a&b", "", S)])
    harmonizer.write(layer(corpus), tmp_path / "corpus.xml")
    assert list(harmonizer.read_corpus(tmp_path / "corpus.xml")) == list(corpus)


def test_the_same_annotations_give_the_same_gzip(tmp_path):
    for name in ("one.xml.gz", "other.xml.gz"):
        harmonizer.write(layer(corpus_of(S), IL2), tmp_path / name)
    content = (tmp_path / "one.xml.gz").read_bytes()
    assert content == (tmp_path / "other.xml.gz").read_bytes()
    assert content[4:8] == bytes(4), "the header holds a time"


def test_users_text_stays_text_in_xml_and_in_a_spreadsheet(tmp_path):
    corpus = corpus_of("=A1+1")
    runs = [Run(team, "run", layer(corpus, (0, 5))) for team in ('Müller, "NER"', "=1+1", "<b>x</b>")]
    for name in ("silver.xml", "silver.tsv"):
        harmonizer.write(harmonizer.harmonize(runs).annotations, tmp_path / name)
    mention = etree.parse(tmp_path / "silver.xml").find(".//e")
    assert mention.get("teams") == '<b>x</b>,=1+1,Müller%2C%20"NER"'
    (row,) = csv.DictReader((tmp_path / "silver.tsv").read_text("utf-8").splitlines(), dialect="excel-tab")
    assert (row["text"], row["teams"]) == ("'=A1+1", mention.get("teams"))


def test_a_write_that_fails_leaves_the_old_file_alone(folder):
    path = folder.file("old", "out.xml")
    with pytest.raises(ZeroDivisionError):
        harmonizer.write(layer(corpus_of(S), STAT5), path, progress=lambda done, total: 1 / 0)
    assert [file.read_text() for file in folder.path.iterdir()] == ["old"]


def test_an_unknown_ending_is_refused(tmp_path):
    assert codes_of(harmonizer.write, layer(corpus_of(S)), tmp_path / "out.docx") == ["bad-setting"]
