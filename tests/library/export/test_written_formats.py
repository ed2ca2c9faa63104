import gzip
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harmonizer
from harmonizer import Concept, Run, Span
from harmonizer.export.writing import write_corpus
from harmonizer.plugins import FORMATS, Loss
from tests.builders import GENE, IL2, IL2_GENE, STAT5, S, codes_of, corpus_of, extents, iexml, layer, places
from tests.library import strategies
from tests.library.export.test_writing import concepts, two_sections

WITH_PROVENANCE = ["iexml", "tsv", "bioc", "bioc-json", "brat", "jsonl", "parquet"]

WRITERS = [name for name, format in FORMATS.items() if format.writes()]


def written(annotations, folder, format, **options):
    path = folder / f"out{FORMATS[format].download_ending()}"
    return path, harmonizer.write(annotations, path, **options)


@st.composite
def layers(draw):
    titles = st.just("") | strategies.text
    documents = [two_sections(id, draw(titles), text) for id, text in draw(strategies.texts).items()]
    found = draw(strategies.spans({document.id: document.text for document in documents}))
    spans = [Span(*place, concepts=tuple(draw(concepts))) for place in sorted(found)]
    return harmonizer.annotate(harmonizer.Corpus(documents, shard_size=2), spans)


@pytest.fixture(scope="module")
def silver():
    corpus = corpus_of(S, "Nothing.")
    spans = [Span("1", *IL2, "PRGE", concepts=(Concept("NCBIGene", "3558"),)), Span("1", *STAT5, "PRGE")]
    runs = [Run(team, "run", harmonizer.annotate(corpus, spans)) for team in ('Müller, "NER"', "=1+1")]
    runs.append(Run("c", "run", layer(corpus, STAT5)))
    return harmonizer.harmonize(runs, method=harmonizer.Weighted()).annotations


@settings(max_examples=60)
@given(annotations=layers())
def test_writing_then_reading_gives_the_same_spans_in_every_format(tmp_path, annotations):
    for format in WRITERS:
        path, losses = written(annotations, tmp_path, format)
        read, receipt = harmonizer.validate(path, annotations.corpus, stop_words=())
        assert set(receipt.warning_counts) <= {"missing-documents"}, format
        if Loss.OVERLAPS in FORMATS[format].lacks:
            assert places(read) <= places(annotations)
            assert len(read) + losses.get("overlapping spans", 0) == len(annotations)
        else:
            assert list(map(repr, read)) == list(map(repr, annotations)), format


@pytest.mark.parametrize("format", WRITERS)
def test_teams_votes_and_confidence_are_kept_or_counted_as_lost(tmp_path, silver, format):
    path, losses = written(silver, tmp_path, format)
    read, _ = harmonizer.validate(path, silver.corpus, provenance=True)
    losses.pop(Loss.TRIMMING, None)
    if format in WITH_PROVENANCE:
        assert list(read) == list(silver)
        assert losses == ({"documents without spans": 1} if format == "tsv" else {})
    else:
        lost = {"lists of teams": 2, "vote counts": 1, "confidences": 2}
        assert losses == lost | ({"concepts": 1} if Loss.CONCEPTS in FORMATS[format].lacks else {})


@pytest.mark.parametrize("groups", [("CHED", "CHED"), ("CHED", "CHEM"), ("SPE", "LIVB")])
def test_standoff_neither_splits_nor_merges_groups_with_the_schemas_names(tmp_path, groups):
    protein = Concept("UMLS", "C0021756", ("T116",))
    first, second = groups
    spans = [Span("1", *IL2, first, concepts=(protein,)), Span("1", *GENE, first), Span("1", *STAT5, second)]
    annotations = harmonizer.annotate(corpus_of(S), spans, groups=harmonizer.SemanticGroups(groups))
    read = harmonizer.read(written(annotations, tmp_path, "standoff")[0], annotations.corpus)
    assert [span.group for span in read] == [first, first, second]


def test_an_upload_cannot_claim_teams_or_votes(tmp_path, silver):
    read = harmonizer.read(written(silver, tmp_path, "iexml")[0], silver.corpus)
    assert list(read) == [replace(span, teams=(), concept_votes=(), confidence=None) for span in silver]


def test_bio_keeps_touching_mentions_apart_and_counts_overlaps(tmp_path):
    corpus = corpus_of(S)
    path, losses = written(layer(corpus, IL2, GENE, IL2_GENE, (20, 24), (24, 25)), tmp_path, "conll")
    assert extents(harmonizer.read(path, corpus)) == [IL2_GENE, (20, 24), (24, 25)]
    assert losses == {"overlapping spans": 2}


@pytest.mark.parametrize("format", [name for name in WRITERS if FORMATS[name].can_omit_text])
def test_offsets_can_be_published_without_any_text(tmp_path, format):
    corpus = harmonizer.Corpus([two_sections("1", "Title.", S)])
    path, _ = written(layer(corpus, (0, 5), (27, 32)), tmp_path, format, text=False)
    content = gzip.decompress(path.read_bytes()).decode()
    assert [word for word in ("Title", "STAT5", "mice", "AIM") if word in content] == []
    assert [span.text for span in harmonizer.read(path, corpus)] == ["Title", "STAT5"]


@pytest.mark.parametrize("name", ["out.zip", "out.tar", "out.parquet", "out.bioc.xml.gz"])
def test_the_same_annotations_give_the_same_bytes_on_another_day(tmp_path, monkeypatch, silver, name):
    harmonizer.write(silver, tmp_path / name)
    monkeypatch.setattr("time.time", lambda: 2e9)
    harmonizer.write(silver, tmp_path / f"later-{name}")
    assert (tmp_path / name).read_bytes() == (tmp_path / f"later-{name}").read_bytes()


@pytest.mark.parametrize("name", ["brat", "brat.zip"])
def test_no_id_leads_out_of_a_brat_collection(tmp_path, name):
    corpus = harmonizer.Corpus([two_sections(id, "T.", S) for id in ("../x", ".hidden", "a/b%20", "README")])
    annotations = layer(corpus, *((id, 3, 7, "PRGE") for id in corpus.ids))
    harmonizer.write(annotations, tmp_path / name, format="brat")
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert places(harmonizer.read(tmp_path / name, corpus)) == places(annotations)


def test_a_folder_with_files_is_not_written_over(folder, silver):
    kept = folder.file("mine", "out/notes")
    assert codes_of(harmonizer.write, silver, kept.parent, format="brat") == ["unreadable-file"]
    assert list(kept.parent.iterdir()) == [kept]


@pytest.mark.parametrize(("name", "text"), [("a.parquet.gz", True), ("a.zip.gz", True), ("a.xml", False)])
def test_an_output_that_cannot_be_is_refused(tmp_path, silver, name, text):
    assert codes_of(harmonizer.write, silver, tmp_path / name, text=text) == ["bad-setting"]


def test_a_corpus_without_sentences_is_split_and_its_download_is_the_same_corpus(folder):
    sentences = ["No stop here", "E. coli (Fig. 2) grew by 1.5 mm vs. 0.2 mm.", "It died."]
    corpus = harmonizer.read_corpus(folder.file("1|t|{}\n1|a|{} {}\n".format(*sentences)))
    (document,) = corpus
    assert [document.text[start:end] for start, end in document.sentences] == sentences
    write_corpus(corpus, download := folder.path / "corpus.xml")
    assert download.read_text().count("<s ") == 3
    assert harmonizer.read_corpus(download).digest == corpus.digest


def test_the_sentences_that_a_corpus_has_are_left_alone(folder):
    (document,) = harmonizer.read_corpus(folder.file(iexml("<s>It grew. It died.</s>")))
    assert document.sentences == ((0, 17),)
