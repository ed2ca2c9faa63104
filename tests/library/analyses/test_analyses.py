"""The papers' tables, against counts made by hand or by brute force."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harmonizer
from harmonizer import Concept, Run, Span, annotate
from harmonizer.analyses.shared.sheets import sheets
from harmonizer.core.corpus import Section
from harmonizer.testing import sample_round
from tests import needs
from tests.builders import ACTIVATES, GENE, IL2, IL2_GENE, MICE, STAT5, S, codes_of, corpus_of, iexml, layer
from tests.library import brute_force, strategies
from tests.made_up_round import on_documents


def one(rows, **wanted):
    (row,) = (row for row in rows if row.items() >= wanted.items())
    return row


def figures(row, names):
    return [row[name] for name in names.split()]


@settings(max_examples=40)
@given(st.data())
def test_pairwise_counts_are_those_of_brute_force(data):
    texts = data.draw(strategies.texts)
    corpus = corpus_of(*texts.values(), shard_size=2)
    runs = {name: data.draw(strategies.spans(texts)) for name in "ab"}
    rows = harmonizer.pairwise({name: layer(corpus, *spans) for name, spans in runs.items()})["pairs"]
    for row in rows:
        pair = (brute_force.trim(texts, runs[row[side]]) for side in ("reference_run", "evaluated_run"))
        if row["group"] == "boundaries":
            pair = ({(*span[:3], "") for span in spans} for spans in pair)
        else:
            pair = ({span for span in spans if row["group"] in ("all", span[3])} for spans in pair)
        expected = brute_force.counts(texts, row["match"], *pair)
        assert figures(row, "reference submitted agreement covered") == list(expected)
    assert {row["group"] for row in rows} >= {"all", "boundaries"}


def test_trimming_gains_the_agreements_that_a_stop_word_spoilt():
    corpus = corpus_of(S)
    runs = {"a": layer(corpus, IL2, MICE), "b": layer(corpus, IL2, (26, 33), (26, 28))}
    result = harmonizer.trimming_effect(runs)
    assert figures(one(result["runs"], name="b"), "before shortened dropped after") == [3, 1, 1, 2]
    row = one(result["pairs"], reference_run="a", group="all", match="exact")
    assert figures(row, "agreement_before agreement_after gain") == [1, 2, 1]
    assert codes_of(harmonizer.trimming_effect, runs, stop_words=()) == ["bad-setting"]


@pytest.mark.parametrize(
    ("old", "new", "changes", "verdict"),
    [
        ([IL2], [IL2], ["matched"], "right"),
        ([], [IL2], ["new"], "right"),
        ([], [MICE], ["new"], "wrong"),
        ([MICE], [], ["removed"], "right"),
        ([IL2], [], ["removed"], "wrong"),
        ([GENE], [IL2_GENE], ["add left"], "still_wrong"),
        ([IL2], [IL2_GENE], ["add right"], "wrong"),
        ([IL2_GENE], [GENE], ["remove left"], "still_wrong"),
        ([IL2_GENE], [IL2], ["remove right"], "right"),
        ([(3, 9)], [IL2], ["add left", "remove right"], "right"),
    ],
)
def test_each_change_is_named_and_judged(old, new, changes, verdict):
    corpus = corpus_of(S)
    result = harmonizer.diff(layer(corpus, *old), layer(corpus, *new), gold=layer(corpus, IL2))
    rows = [row for row in result["changes"] if row["group"] == "all" and row["count"]]
    assert [(row["change"], row["count"], row[verdict]) for row in rows] == [(c, 1, 1) for c in changes]


def test_a_split_span_is_one_change_and_one_new_span_and_examples_are_counted():
    corpus = corpus_of(S, S, shard_size=1)
    old = layer(corpus, IL2_GENE, ("2", *IL2_GENE, "PRGE"))
    result = harmonizer.diff(old, layer(corpus, IL2, GENE, ("2", *IL2, "PRGE")))
    assert [figures(row, "change old new count right") for row in result["examples"]] == [
        ["new", "", "gene", 1, None],
        ["remove right", "IL-2 gene", "IL-2", 2, None],
    ]


def linked(corpus, *mentions):
    spans = [
        Span("1", *extent, "PRGE", concepts=tuple(Concept(*name.split(":")) for name in names.split()))
        for extent, names in mentions
    ]
    return annotate(corpus, spans)


@pytest.fixture
def two_sentences():
    return harmonizer.Corpus([harmonizer.Document("1", S, (Section(0, len(S)),), ((0, 19), (20, len(S))))])


def test_concepts_are_scored_by_mention_sentence_and_document(two_sentences):
    reference = linked(two_sentences, (IL2, "up:P1"), (STAT5, "up:P2"), (MICE, "up:P3"))
    run = linked(two_sentences, (IL2_GENE, "UP:p1 up:P9"), (ACTIVATES, "up:P2"), (MICE, "up:P3"), (STAT5, ""))
    rows = [row for row in harmonizer.concept_scores(run, reference)["scores"] if row["group"] == "all"]
    assert [figures(row, "level reference submitted agreement") for row in rows] == [
        ["exact mention", 3, 3, 1],
        ["nested mention", 3, 3, 2],
        ["sentence", 3, 4, 2],
        ["document", 3, 4, 3],
    ]
    assert figures(rows[0], "reference_alternatives submitted_alternatives") == [1, 4 / 3]


def test_a_reference_without_concepts_gets_a_note_and_no_figure(two_sentences):
    result = harmonizer.concept_scores(linked(two_sentences, (IL2, "up:P1")), layer(two_sentences, IL2))
    assert {row["f1"] for row in result["scores"]} == {None}
    assert result.notes[0] == "The reference gives no PRGE concepts."


def test_contributions_by_team_terminology_and_unit(two_sentences):
    runs = [
        Run("a", "1", linked(two_sentences, (IL2, "up:P1 up:P2 eg:7"), (GENE, "up:P1"))),
        Run("a", "2", layer(two_sentences, IL2, MICE)),
        Run("b", "1", layer(two_sentences, IL2)),
    ]
    result = harmonizer.contributions(runs)
    assert [figures(row, "team runs spans only_here") for row in result["teams"]] == [
        ["a", 2, 3, 2],
        ["b", 1, 1, 0],
    ]
    assert [figures(row, "terminology spans concepts") for row in result["terminologies"]] == [
        ["EG", 1, 1],
        ["UP", 2, 2],
    ]
    row = one(result["granularity"], name="a/1", unit="sentence")
    assert figures(row, "units annotated mean_spans mean_concepts") == [2, 1, 1, 1.5]


def test_mentions_are_counted_across_different_corpora(small):
    other = layer(corpus_of(S), IL2, ACTIVATES)
    result = harmonizer.mention_statistics({"gold": small.train, "other": other}, top=2)
    expected = Counter(span.text for span in small.train)
    frequent = [row for row in result["frequent"] if (row["name"], row["group"]) == ("gold", "all")]
    assert [(row["text"], row["count"]) for row in frequent] == expected.most_common(2)
    row = one(result["summary"], name="other", group="all")
    assert figures(row, "mentions distinct only_here only_here_share") == [2, 2, 1, 0.5]


def test_compliance_with_chunks_in_both_directions(folder):
    path = folder.file(iexml("<c>IL-2 gene</c> activates <c>STAT5</c> in <c>mice</c>."))
    corpus = harmonizer.read_corpus(path)
    runs = {"run": layer(corpus, IL2, ACTIVATES, STAT5, (20, 33))}
    rows = harmonizer.phrase_compliance(runs, harmonizer.read_phrases(path, corpus))["compliance"]
    assert [figures(row, "direction match reference covered") for row in rows] == [
        ["spans in phrases", "exact", 4, 1],
        ["spans in phrases", "nested", 4, 2],
        ["phrases in spans", "exact", 3, 1],
        ["phrases in spans", "nested", 3, 2],
    ]
    assert codes_of(harmonizer.read_phrases, folder.file(iexml(S)), corpus) == ["no-phrases"]


def test_spacy_finds_the_noun_phrases():
    model, corpus = needs.spacy_model(), corpus_of("", "The drug harmed the old mice.", shard_size=1)
    phrases = harmonizer.find_phrases(corpus, model=model)
    assert [(span.document, span.text) for span in phrases] == [("2", "The drug"), ("2", "the old mice")]
    assert codes_of(harmonizer.find_phrases, corpus, model=model / "absent") == ["no-spacy"]


def test_totums_table_has_a_tag_for_each_run_and_the_gold(tmp_path):
    corpus = corpus_of("IL-2 binds", "p53")
    runs = [Run("a", "x", layer(corpus, IL2, (3, 4))), Run("b", "x", layer(corpus, (0, 2)))]
    gold = on_documents(layer(corpus, IL2), ["1"])
    assert harmonizer.write_totum_table(runs, tmp_path / "t", gold=[gold])["overlapping_spans"] == 1
    assert (tmp_path / "t").read_text().replace("\t", " ").splitlines() == [
        "# start end token PRGE:a/x PRGE:b/x PRGE:gold",
        *("", "# document = 1", "0 2 IL B B B", "2 3 - I O I", "3 4 2 I O I", "5 10 binds O O O"),
        *("", "# document = 2", "0 3 p53 O O _"),
    ]


ANALYSES = {
    "screen": lambda runs, gold: harmonizer.screen(runs, reference=gold),
    "compare": lambda runs, gold: harmonizer.compare_methods(runs, test_gold=[gold]),
    "gold-scores": lambda runs, gold: harmonizer.gold_scores(runs, [gold]),
    "interval": lambda runs, gold: harmonizer.interval(runs[0].annotations, gold),
    "paired-test": lambda runs, gold: harmonizer.paired_test(runs[0].annotations, runs[-1].annotations, gold),
    "mann-whitney": lambda runs, gold: harmonizer.mann_whitney(runs, {"gold": gold}, gold),
    "pairwise": lambda runs, gold: harmonizer.pairwise(runs),
    "trimming": lambda runs, gold: harmonizer.trimming_effect(runs),
    "phrases": lambda runs, gold: harmonizer.phrase_compliance(runs, gold),
    "contributions": lambda runs, gold: harmonizer.contributions(runs),
    "mentions": lambda runs, gold: harmonizer.mention_statistics(runs),
    "concepts": lambda runs, gold: harmonizer.concept_scores(runs[0].annotations, gold),
    "diff": lambda runs, gold: harmonizer.diff(runs[0].annotations, runs[-1].annotations, gold=gold),
    "own-vote": lambda runs, gold: harmonizer.own_vote(runs, method=harmonizer.Consensus(votes=1)),
}


def check_it_can_be_stored_and_shown(result):
    assert harmonizer.Analysis.from_dict(json.loads(json.dumps(result.as_dict(), allow_nan=False))) == result
    for sheet in sheets(result):
        assert all(len(cells) == len(sheet.header) for cells in sheet.cells())


@pytest.mark.parametrize("name", ANALYSES)
def test_the_shard_size_changes_no_analysis(small, name):
    whole, sharded = (ANALYSES[name](r.runs, r.train) for r in (small, sample_round(shard_size=7)))
    assert whole == sharded
    assert whole.name == name
    assert list(sheets(whole))
    check_it_can_be_stored_and_shown(whole)


@pytest.mark.parametrize("name", ANALYSES)
@settings(max_examples=15)
@given(data=st.data())
def test_scant_input_gives_figures_nulls_or_a_message(name, data):
    texts = data.draw(strategies.texts)
    corpus = corpus_of(*texts.values(), "", shard_size=2)
    gold, *layers = (
        layer(corpus, *s) for s in data.draw(st.lists(strategies.spans(texts), min_size=2, max_size=4))
    )
    try:
        result = ANALYSES[name]([Run(f"team {n}", "run", spans) for n, spans in enumerate(layers)], gold)
    except harmonizer.InputError:
        assert not len(gold)
    else:
        check_it_can_be_stored_and_shown(result)
