"""One concept for each span, and ids that count as one."""

import json

import pytest

import harmonizer
from harmonizer import Concept, Consensus, Run, Span, harmonize
from harmonizer.pipeline import prepare, restore_model
from harmonizer.testing import checks_for
from tests.builders import codes_of, corpus_of

BEST = Consensus(concepts="best")


def runs_on(corpus, *by_team):
    """A team's spans are (document, start, end, ids)."""

    def span(document, start, end, ids):
        return Span(document, start, end, "PRGE", concepts=tuple(Concept("X", id) for id in ids))

    layers = (harmonizer.annotate(corpus, [span(*own) for own in spans]) for spans in by_team)
    return [Run(f"team{number}", "run", layer) for number, layer in enumerate(layers)]


def chosen(runs, method=BEST):
    silver = harmonize(runs, method=method).annotations
    return ["".join(concept.identifier for concept in span.concepts) for span in silver]


def voting(text, *ids):
    return runs_on(corpus_of(text), *([("1", 0, len(text), own)] for own in ids))


def test_the_likeliest_concept_has_a_confidence_and_the_others_keep_their_votes(folder):
    silver = harmonize(voting("TP53", "1", "1", "1", "2"), method=BEST).annotations
    (span,) = silver
    assert (span.concepts, span.concept_votes) == ((Concept("X", "1"),), (3,))
    assert (span.other_concepts, 0.5 < span.concept_confidence < 1) == (((Concept("X", "2"), 1),), True)
    for name in ("out.tsv", "out.xml"):
        harmonizer.write(silver, folder.path / name)
        assert "X:2=1" in (folder.path / name).read_text()
        assert [own.concepts for own in harmonizer.read(folder.path / name, silver.corpus)] == [span.concepts]


def test_a_tie_names_no_concept():
    assert chosen(voting("TP53", "1", "2")) == [""]


def test_a_composite_keeps_its_parts_and_mere_alternatives_do_not():
    assert chosen(voting("BRCA1/2", "12", "1", "1")) == ["12"]
    assert chosen(voting("BRCA1", "12", "1", "1")) == ["1"]


def test_an_abbreviation_takes_the_concept_of_its_long_form():
    spans = [("1", 0, 13, "1"), ("1", 15, 18, ""), ("1", 21, 24, "")]
    assert chosen(runs_on(corpus_of("growth factor (EGF), EGF"), spans, spans)) == ["1"] * 3


def test_the_same_name_in_other_documents_breaks_a_tie():
    agreed = [(str(number), 0, 4, "1") for number in range(1, 9)]
    runs = runs_on(corpus_of(*["TP53"] * 9, shard_size=4), *([*agreed, ("9", 0, 4, id)] for id in "21"))
    assert chosen(runs)[-1] == "1"
    settings = json.loads(json.dumps(prepare(runs, BEST).settings))
    assert chosen(runs, restore_model("consensus", settings, runs)) == ["1"] * 9


def test_gold_teaches_which_run_is_right():
    corpus = corpus_of(*(f"G{number:03}" for number in range(40)))
    *runs, gold = runs_on(corpus, *([(id, 0, 4, own) for id in corpus.ids] for own in "1122"))
    model = harmonizer.train(runs, [gold.annotations], method="totum")
    assert set(chosen(runs, model.with_options(concepts="best"))) == {"2"}


def test_a_model_saved_without_concepts_learns_them_from_the_runs(small, folder):
    stored = harmonizer.train(small.runs, [small.train]).as_dict()
    assert codes_of(harmonizer.load_model, folder.file(json.dumps(stored | {"concept_model": {}}))) == [
        "bad-model"
    ]
    del stored["concept_model"]
    model = harmonizer.load_model(folder.file(json.dumps(stored))).with_options(concepts="best")
    assert "asthma" in chosen(small.runs, model)


@pytest.mark.parametrize("check", checks_for(harmonizer.Weighted(concepts="best")), ids=str)
def test_the_contract_of_methods_holds(check):
    check()


@pytest.mark.parametrize(
    "table",
    [
        "X:1\tX:2\n",
        "\ufeffours,theirs\r\nx:1, X:3\r\n\r\nX:3,X:2\r\n",
        "# curie_map:\nsubject_id\tpredicate_id\tobject_id\tpredicate_modifier\nX:1\tskos:exactMatch\tX:2\n"
        "X:1\tskos:broadMatch\tX:4\nX:1\tskos:exactMatch\tX:4\tNot\n",
    ],
)
def test_equivalent_ids_vote_as_one(folder, table):
    same = harmonizer.read_equivalents(folder.file(table))
    runs = [Run(run.team, "run", same.applied_to(run.annotations)) for run in voting("TP53", "1", "2", "4")]
    (span,) = (silver := harmonize(runs)).annotations
    assert (span.concepts, span.concept_votes) == ((Concept("X", "1"), Concept("X", "4")), (2, 1))
    assert silver.manifest["settings"]["equivalents"] == same.digest


@pytest.mark.parametrize(
    ("table", "code"), [("X:1\n", "bad-line"), ("X:1,X:2,X:3\n", "bad-line"), ("a,b\n", "bad-setting")]
)
def test_a_table_that_is_not_pairs_is_refused(folder, table, code):
    assert codes_of(harmonizer.read_equivalents, folder.file(table)) == [code]
