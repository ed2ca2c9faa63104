"""Which documents and groups count against a reference."""

import pytest

import harmonizer
from harmonizer import Concept, Run, Span, as_reference
from harmonizer.files import read_document_ids
from harmonizer.pipeline import Reporting, against_best, run_locally
from tests.builders import GENE, IL2, MICE, STAT5, S, codes_of, corpus_of, layer

CORPUS = corpus_of(S, S, S, S, shard_size=3)
TRUE = [*((id, *place, "PRGE") for id in "124" for place in (IL2, STAT5)), ("1", *GENE, "PRGE")]
RUN = layer(CORPUS, *TRUE, ("3", *IL2, "PRGE"), ("3", *STAT5, "PRGE"), ("1", *MICE, "SPE"))
GOLD = layer(CORPUS, *TRUE)


@pytest.fixture
def table(folder):
    rows = (",".join(map(str, span)) for span in TRUE)
    return folder.read("\n".join(["document,start,end,group", *rows]), CORPUS)


@pytest.mark.parametrize(
    ("documents", "counts"),
    [("all", (4, 7, 10)), ("listed", (3, 7, 8)), (["2", "3"], (2, 2, 4)), (iter([1, 2, 3, 4]), (4, 7, 10))],
)
def test_the_scored_documents_are_those_that_are_stated(table, documents, counts):
    report = harmonizer.score(RUN, as_reference(table, documents=documents))
    assert (report.documents, report["all", "exact"].reference, report["all", "exact"].submitted) == counts


@pytest.mark.parametrize(
    "scoring",
    [
        harmonizer.score,
        harmonizer.interval,
        harmonizer.concept_scores,
        Reporting,
        lambda run, gold: harmonizer.paired_test(run, run, gold),
        lambda run, gold: harmonizer.diff(run, run, gold=gold),
        lambda run, gold: harmonizer.gold_scores({"a": run}, [gold]),
        lambda run, gold: harmonizer.mann_whitney({"a": run}, {"b": run}, gold),
        lambda run, gold: harmonizer.compare_methods(
            [Run("a", "", run), Run("b", "", GOLD)], test_gold=[gold]
        ),
        lambda run, gold: against_best({"a": run}, gold),
    ],
)
def test_nothing_guesses_the_documents_of_a_table(table, scoring):
    assert codes_of(scoring, RUN, table) == ["unstated-documents"]


def test_a_table_that_names_every_document_leaves_nothing_open(folder):
    gold = folder.read("document,start,end,group\n" + "".join(f"{id},0,4,PRGE\n" for id in "1234"), CORPUS)
    assert run_locally(Reporting(RUN, gold, scored=range(2, 4), previous=GOLD))["documents"] == 2


@pytest.mark.parametrize(
    ("documents", "code"), [(["9"], "unknown-document"), ([], "bad-setting"), ("12", "bad-setting")]
)
def test_a_wrong_statement_is_refused(table, documents, code):
    assert codes_of(as_reference, table, documents=documents) == [code]


@pytest.mark.parametrize(
    "content", ["1\n3", "id;remark\n1;long\n3;", '\ufeffPMID\r\n"1"\r\n\r\n# Empty:\r\n 3 \r\n1\r\n']
)
def test_a_list_of_documents_as_users_save_it(folder, content):
    assert read_document_ids(folder.file(content), CORPUS) == ["1", "3"]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("9\n1", "unknown-document"),
        ("id\n", "bad-setting"),
        ("1\n#N/A", "unknown-document"),
        ("1, 2", "bad-line"),
    ],
)
def test_a_wrong_list_of_documents_is_refused(folder, content, code):
    assert codes_of(read_document_ids, folder.file(content), CORPUS) == [code]


def test_a_group_that_the_gold_lacks_counts_in_every_figure():
    report = run_locally(Reporting(RUN, GOLD, metrics=["exact", "macro-exact"]))
    expected = pytest.approx([14 / 17, (14 / 16 + 0) / 2])
    assert [row["f1"] for row in report["scores"] if row["group"] == "all"] == expected
    assert [row["f1"] for row in report["intervals"] if row["group"] == "all"] == expected
    assert {"group": "all", "kind": "spurious", "count": 3} in report["errors"]


def test_a_group_that_only_one_of_several_runs_has_counts_against_it():
    (*_, paired) = harmonizer.paired_test(GOLD, RUN, GOLD, metric="macro-exact")["differences"]
    assert (paired["first"], paired["second"]) == pytest.approx((1, 7 / 16))
    assert [v.f1 for v in against_best({"a": GOLD, "b": RUN}, GOLD)] == pytest.approx([1, 14 / 17])
    changes = harmonizer.diff(GOLD, RUN, gold=GOLD)["changes"]
    assert [row["wrong"] for row in changes if (row["group"], row["change"]) == ("all", "new")] == [3]


def test_a_concept_of_a_group_that_the_gold_lacks_is_false():
    concepts = (Concept("DB", "1"),)
    spans = [Span("1", *IL2, "PRGE", concepts=concepts), Span("1", *MICE, "SPE", concepts=concepts)]
    found = harmonizer.concept_scores(*(harmonizer.annotate(CORPUS, some) for some in (spans, spans[:1])))
    assert {row["precision"] for row in found["scores"] if row["group"] == "all"} == {1 / 2}


def test_stated_groups_are_the_only_ones_that_count():
    report = harmonizer.score(RUN, as_reference(RUN, groups=["SPE", "DISO"]), matches=["exact"])
    assert [(score.group, score.reference) for score in report] == [("DISO", 0), ("SPE", 1), ("all", 1)]


def test_scores_alone_have_the_same_rows_and_nulls_whatever_groups_the_gold_has():
    def shown(gold):
        stated = as_reference(gold, groups=["DISO", "PRGE", "SPE"])
        report = run_locally(Reporting(RUN, stated, scores_only=True))
        names = ("group", "match", "precision", "recall", "f1", "low", "high")
        rows = (row for row in report["scores"] + report["intervals"] if row["group"] != "all")
        return [[row.get(name) for name in names] for row in rows]

    others = [(id, *GENE, group) for id in "234" for group in ("DISO", "SPE")]
    assert shown(GOLD) == shown(layer(CORPUS, *TRUE, *others))


def test_a_silver_standard_judges_only_its_groups_and_trims_as_it_was_built():
    silver = harmonizer.harmonize([Run("a", "", layer(CORPUS, MICE)), Run("b", "", layer(CORPUS, MICE, IL2))])
    run = layer(CORPUS, (26, 33), ("1", *IL2, "SPE"))
    assert harmonizer.score(run, silver.annotations)["all", "exact"].f1 == 1


def test_partial_annotations_are_measured_on_their_own_documents():
    partial = Run("a", "", as_reference(GOLD, documents=["2", "3"]))
    rows = harmonizer.contributions([partial])["granularity"]
    assert {(row["units"], row["annotated_share"], row["mean_spans"]) for row in rows} == {(2, 1 / 2, 1)}
    phrases = layer(CORPUS, *((id, *IL2, "NP") for id in "1234"))
    rows = harmonizer.phrase_compliance([partial], phrases)["compliance"]
    assert {row["covered_share"] for row in rows if row["direction"] == "phrases in spans"} == {1 / 2}
