"""What a written silver standard says beside its spans, and that reading gives it back."""

from dataclasses import replace

import pandas as pd
import pytest

import harmonizer
from harmonizer import Concept, Run, Span
from harmonizer.core.name_lists import NameLists
from harmonizer.core.signature import trim_setting
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.pipeline import Validation, Writing, run_locally
from harmonizer.plugins import Loss
from harmonizer.storage import FolderStore, load_annotations, save_annotations
from tests.builders import IL2, STAT5, S, corpus_of, layer
from tests.library.export.test_written_formats import WITH_PROVENANCE, WRITERS, written

WITHOUT_RECORD = ["pubtator", "conll"]
ODD_WORDS = frozenset(["l'", "für", "a,b;c|d", '"--?>', "100%", "<&", "calbc:en", "и"])
CORPUS = corpus_of(S, "Nothing.", S)


def silver_of(stop_words, corpus=CORPUS):
    spans = [Span(document.id, *IL2, "PRGE") for document in corpus if document.text == S]
    runs = [Run(team, "run", harmonizer.annotate(corpus, spans), admitted=True) for team in "ab"]
    return harmonizer.harmonize(runs, stop_words=stop_words).annotations


@pytest.mark.parametrize("words", [STOP_WORDS, ODD_WORDS, frozenset()], ids=["english", "odd", "none"])
@pytest.mark.parametrize("format", [name for name in WRITERS if name not in WITHOUT_RECORD])
def test_the_trimmed_words_are_read_back(tmp_path, format, words):
    path, losses = written(silver_of(words), tmp_path, format)
    read, receipt = harmonizer.validate(path, CORPUS)
    assert read.trimmed_words == words
    assert read.scored_groups == ("PRGE",)
    assert Loss.TRIMMING not in losses
    assert receipt.unread == {}


@pytest.mark.parametrize("format", WITHOUT_RECORD)
def test_a_format_without_room_for_the_record_says_so(tmp_path, format):
    assert written(silver_of(STOP_WORDS), tmp_path, format)[1][Loss.TRIMMING] == 1


def test_a_list_too_long_to_record_counts_as_lost(tmp_path):
    words = {f"word{number}" for number in range(3000)}
    assert written(silver_of(words), tmp_path, "iexml")[1] == {Loss.TRIMMING: 1}


@pytest.mark.parametrize("format", WRITERS)
def test_other_annotations_have_no_record_even_if_validation_trimmed_them(tmp_path, format):
    harmonizer.write(layer(CORPUS, IL2), first := tmp_path / "first.xml")
    path, losses = written(harmonizer.validate(first, CORPUS)[0], tmp_path, format)
    read = harmonizer.read(path, CORPUS)
    assert read.trimmed_words == frozenset()
    assert read.scored_groups is None
    assert Loss.TRIMMING not in losses


def test_the_english_words_that_files_name_never_change():
    assert trim_setting(STOP_WORDS) == "c1eda35d0a2f"


@pytest.mark.parametrize("separator", ["\t", ","])
def test_pandas_loads_the_table_and_the_record_outlasts_its_first_row(tmp_path, separator):
    table = pd.read_csv(written(silver_of(ODD_WORDS), tmp_path, "tsv")[0], sep="\t")
    assert table[["document", "start", "end"]].to_numpy().tolist() == [[1, *IL2], [3, *IL2]]
    table[1:].to_csv(edited := tmp_path / "edited", sep=separator, index=False)
    assert harmonizer.read(edited, CORPUS).trimmed_words == ODD_WORDS


def test_the_record_outlasts_a_title_and_other_headings(folder):
    table = pd.read_csv(written(silver_of(STOP_WORDS), folder.path, "tsv")[0], sep="\t")
    content = "My corrections\n" + table.iloc[:, ::-1].rename(columns=str.upper).to_csv(index=False)
    assert folder.read(content, CORPUS).trimmed_words == STOP_WORDS


def test_the_record_is_stored(tmp_path):
    store = FolderStore(tmp_path)
    loaded = load_annotations(save_annotations(silver_of(ODD_WORDS), store), CORPUS, store)
    assert loaded.trimmed_words == ODD_WORDS
    assert loaded.scored_groups == ("PRGE",)


@pytest.mark.parametrize("name", ["a.xml", "a.jsonl", "a.bioc.xml"])
def test_a_file_with_a_record_is_written_and_read_in_parts(tmp_path, name):
    corpus, store = harmonizer.Corpus(corpus_of(*[S] * 400), shard_size=20), FolderStore(tmp_path)
    harmonizer.write(silver := silver_of(ODD_WORDS, corpus), whole := tmp_path / f"whole-{name}")
    run_locally(Writing(silver, path := tmp_path / name, store))
    assert path.read_bytes() == whole.read_bytes()
    validation = Validation(path, corpus, store, parts=2)
    assert validation.can_be_split()
    read, _ = validation.annotations_and_receipt(list(map(validation.work, validation.plan())))
    assert read.trimmed_words == ODD_WORDS


@pytest.mark.parametrize("format", WRITERS)
def test_a_document_that_is_not_covered_is_in_no_format(tmp_path, format):
    silver = silver_of(STOP_WORDS)
    silver = replace(silver, covered=silver.covered & [True, False, True])
    assert harmonizer.read(written(silver, tmp_path, format)[0], CORPUS).documents == ["1", "3"]


@pytest.fixture(scope="module")
def noted():
    concepts = (Concept("NCBIGene", "3558"), Concept("UMLS", "C0021756"))
    spans = [Span("1", *IL2, "PRGE", concepts=concepts), Span("1", *IL2, "CHED"), Span("1", *STAT5, "PRGE")]
    annotations = harmonizer.annotate(CORPUS, spans)
    notes = [
        [("decided_by=expert", 0)],
        [("concept_confidence=0.75", 0), ("other_concept=tmVar:p%7CSUB%7CV%7C600%7CE:", 2)],
        [
            ("concept_confidence=0.0", 0),
            ("other_concept=:a%20b=c:", 1),
            ("other_concept=UMLS:C0000001:T116,T126", 3),
        ],
    ]
    links = NameLists.from_lists([[name for name, _ in listed] for listed in notes])
    links.votes[:] = [votes for listed in notes for _, votes in listed]
    return annotations.with_mentions([replace(annotations.tables[0], notes=links)])


@pytest.mark.parametrize("format", WITH_PROVENANCE)
def test_marks_and_notes_on_concepts_are_read_back(tmp_path, noted, format):
    read, _ = harmonizer.validate(written(noted, tmp_path, format)[0], CORPUS, provenance=True)
    assert list(map(repr, read)) == list(map(repr, noted))


@pytest.mark.parametrize("format", ["standoff", "pubtator", "docbin"])
def test_notes_that_a_format_cannot_hold_are_counted(tmp_path, noted, format):
    lost = {"experts' marks": 1, "concept confidences": 2, "other concepts": 3}
    assert written(noted, tmp_path, format)[1] == lost


def test_an_upload_cannot_claim_an_experts_mark(tmp_path, noted):
    assert not any(span.by_expert for span in harmonizer.read(written(noted, tmp_path, "iexml")[0], CORPUS))
