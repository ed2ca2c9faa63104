"""The spellings of concepts, lists of valid ones, and which documents a run has seen."""

import json

import pytest

import harmonizer
from harmonizer import Concept, SemanticGroups, Span
from harmonizer.files import read_concept_ids
from harmonizer.ingest.reading import read_by_rules
from harmonizer.ingest.rules import ReadingRules
from tests.builders import IL2, S, citation, codes_of, corpus_of, described
from tests.library.format_samples import bioc_annotation, bioc_collection, bioc_passage, zipped

CORPUS = corpus_of(S, S, S)
VARIANT = "p|SUB|V|600|E"


def line(label, concepts):
    return f"1\t0\t4\tIL-2\t{label}\t{concepts}\n"


@pytest.mark.parametrize(
    ("label", "given", "expected"),
    [
        ("Disease", "D001943|mesh:D001943;MSH:D001943", ["MESH:D001943"]),
        ("Chemical", "C029954,CHEBI_15365,chebi:CHEBI:15365", ["CHEBI:15365", "MESH:C029954"]),
        ("Disease", "C0004096|mim:600807|195967001", ["195967001", "OMIM:600807", "UMLS:C0004096"]),
        ("Species", "10090;NCBI taxon:10090;NCBI:txid10090;taxonomy:10090", ["NCBITaxon:10090"]),
        ("Gene", "EntrezGene:3558;3558(Tax:9606);CUI-less", ["NCBIGene:3558"]),
        ("Gene", "RS#:113488022;rs113488022;CVCL:0030", ["Cellosaurus:CVCL_0030", "dbSNP:rs113488022"]),
        ("Gene", "Ours:D001943", ["Ours:D001943"]),
        ("Gene", f"{VARIANT}|rs1,c|DUP|-9||", ["c|DUP|-9||", VARIANT, "dbSNP:rs1"]),
        (
            "Gene",
            f"673|tmVar:{VARIANT}|HGVS:p.V600E;{VARIANT}",
            ["NCBIGene:673", "HGVS:p.V600E", f"tmVar:{VARIANT}"],
        ),
    ],
)
def test_a_concept_has_one_spelling(folder, label, given, expected):
    (span,) = folder.read(line(label, given), CORPUS)
    assert sorted(map(str, span.concepts)) == sorted(expected)


@pytest.mark.parametrize("format", ["iexml", "standoff", "pubtator", "bioc", "brat", "jsonl", "tsv"])
def test_a_variants_id_is_written_whole(folder, format):
    written = folder.read(line("Gene", f"{VARIANT};673;|DEL||32"), CORPUS)
    harmonizer.write(written, path := folder.path / "out.tar", format=format)
    (span,) = harmonizer.read(path, CORPUS)
    assert {concept.identifier for concept in span.concepts} == {VARIANT, "673", "|DEL||32"}


def test_a_variants_id_in_inline_iexml(folder):
    content = citation(S.replace("IL-2", f'<e id="tmVar:{VARIANT}::PRGE|NCBIGene:673::PRGE">IL-2</e>'))
    assert described(folder.read(content, CORPUS)) == [("IL-2", "PRGE", f"tmVar:{VARIANT}", "NCBIGene:673")]


@pytest.mark.parametrize(
    ("key", "concept"),
    [("NCBI Gene identifier", "NCBIGene:9"), ("ncbi_taxonomy_id", "NCBITaxon:9"), ("Our identifier", "9")],
)
def test_bioc_keys_that_name_a_terminology(folder, key, concept):
    infons = f'<infon key="type">Disease</infon><infon key="{key}">9</infon><infon key="id">1</infon>'
    content = bioc_collection(bioc_passage(0, S, bioc_annotation("IL-2", (0, 4), infons=infons)))
    assert described(folder.read(content)) == [("IL-2", "DISO", concept)]


def test_brat_with_the_group_in_a_note_and_bionlps_labels(folder):
    lines = [
        'T1\tC0021756 0 4\tIL-2\n#1\tAnnotatorNotes T1\t"C0021756", "DISO", "Gene or Genome" ,"GENE"',
        'T2\tC0025929 29 33\tmice\n#2\tAnnotatorNotes T2\t"C0025929", "mice, lab", "Mammal" ,"LIVB"',
        "T3\tGene_or_gene_product 20 25\tSTAT5\nT4\tSimple_chemical 5 9\tgene",
    ]
    assert described(folder.read(zipped({"1.ann": "\n".join(lines)}), CORPUS, groups=SemanticGroups())) == [
        ("IL-2", "PRGE", "UMLS:C0021756"),
        ("gene", "CHED"),
        ("STAT5", "PRGE"),
        ("mice", "SPE", "UMLS:C0025929"),
    ]


def test_a_rounds_own_group_tells_what_a_bare_number_is(folder):
    groups = SemanticGroups(["Species"], as_spelt=True)
    assert described(folder.read(line("Species", "9"), CORPUS, groups=groups))[0][2] == "NCBITaxon:9"


def test_spans_stored_with_their_old_spelling_still_match(folder):
    path = folder.file(line("Disease", "D001943"))
    old, _ = read_by_rules(path, CORPUS, ReadingRules(spells_as_format_1=True))
    assert described(old) == [("IL-2", "DISO", "D001943")]
    new = folder.read(line("Disease", "D001943"), CORPUS)
    assert harmonizer.score(new, old, whole_corpus=True, matches=["concept"])["DISO", "concept"].f1 == 1


@pytest.mark.parametrize(("concepts", "warnings"), [("UMLS:C0004096", 1), ("D1|D001249", 0), ("-1", 0)])
def test_a_run_that_shares_no_namespace_with_its_reference_is_warned(folder, concepts, warnings):
    reference = folder.read(line("Disease", "MESH:D001943") + line("Gene", "UMLS:C0021756"), CORPUS)
    _, receipt = folder.validate(line("Disease", concepts), CORPUS, reference=reference)
    assert receipt.warning_counts.get("other-namespace", 0) == warnings


@pytest.mark.parametrize(
    "listed",
    [
        "D001943\n3558\n",
        "Our list\n\ncode\tterm\nmesh:D001943\tBreast, cancer\n\nNCBIGene:3558\tIL2\n",
        '\ufeff# ours\r\n"id";"name"\r\n"MESH:D001943";"a"\r\n"3558";"b"\r\n',
    ],
)
def test_the_receipt_names_concepts_that_are_not_valid(folder, listed):
    ids = read_concept_ids(folder.file(listed))
    content = line("Disease", "D001943|D000001") + line("Chemical", "D000001") + line("Gene", "3558")
    found, receipt = folder.validate(content, CORPUS, valid_ids=ids)
    assert (len(ids), len(found), receipt.as_dict()["unknown_concepts"]) == (2, 3, {"MESH:D000001": 2})
    assert [own.line for own in receipt.warnings if own.code == "unknown-concept"] == [1, 2]


def test_an_empty_list_of_ids_is_refused(folder):
    assert codes_of(read_concept_ids, folder.file("# none\n")) == ["bad-setting"]


RECORDS = json.dumps([{"document": "1", "spans": [{"start": 0, "end": 4, "group": "PRGE"}]}])


@pytest.mark.parametrize(
    ("content", "unlisted", "seen"),
    [(line("Gene", ""), None, 3), (line("Gene", ""), "unseen", 1), (RECORDS, None, 1), (RECORDS, "empty", 3)],
)
def test_a_run_says_what_its_unlisted_documents_are(folder, content, unlisted, seen):
    found = folder.read(content, CORPUS, unlisted=unlisted)
    assert (found.seen.sum(), found.covered.sum()) == (seen, 3 if unlisted == "empty" else 1)


def test_annotate_takes_the_documents_covered():
    spans = [Span("1", *IL2, "PRGE", concepts=(Concept("NCBIGene", "3558"),))]
    some, every = harmonizer.annotate(CORPUS, spans, documents=["3"]), harmonizer.annotate(CORPUS, spans)
    assert (some.documents, some.seen.tolist(), every.seen.all()) == (["1", "3"], [True, False, True], True)
    assert some.digest != every.digest
    assert codes_of(harmonizer.annotate, CORPUS, spans, documents=["4"]) == ["unknown-document"]
