import json
import random
import tempfile

import pytest

import harmonizer
from harmonizer import Concept, Run, Span, harmonize, load_model, train
from harmonizer.core.corpus import Shard
from harmonizer.methods.shared.method import Training
from harmonizer.methods.totum import training
from harmonizer.methods.totum.sequences import TAGS, Sequences
from tests.builders import IL2, MICE, STAT5, S, codes_of, corpus_of, extents, layer, places, problems_of

COPIES = 30
CORPUS = corpus_of(*[S] * COPIES, shard_size=7)


def everywhere(*found, corpus=CORPUS, group="PRGE", concept=None):
    concepts = (Concept("X", concept),) if concept else ()
    spans = [Span(id, *extent, group, concepts=concepts) for id in corpus.ids for extent in found]
    return harmonizer.annotate(corpus, spans)


# Screening would take A or C for a copy, and B for spam.
RUNS = [
    Run("A", "run", everywhere(IL2, concept="a"), admitted=True),
    Run("B", "run", everywhere((0, 9), MICE, concept="b"), admitted=True),
    Run("C", "run", everywhere(IL2, concept="a"), admitted=True),
]
GOLD = everywhere(IL2, STAT5)


def test_totum_can_add_what_no_run_found():
    silver = harmonize(RUNS, method=train(RUNS, [GOLD])).annotations
    assert places(silver) == places(GOLD)


def test_totum_id_adds_nothing_and_carries_the_concepts_of_the_runs():
    silver = harmonize(RUNS, method=train(RUNS, [GOLD], method="totum-id")).annotations
    assert extents(silver) == [IL2] * COPIES
    assert {(span.concepts, span.concept_votes) for span in silver} == {
        ((Concept("X", "a"), Concept("X", "b")), (2, 1))
    }


def test_it_is_second_order():
    # The tags go B I O O B I O O among identical tokens: what follows an O depends on the tag before it.
    corpus = corpus_of(*[" ".join("x" * 24)] * COPIES)
    gold = everywhere(*[(start, start + 3) for start in range(0, 47, 8)], corpus=corpus)
    runs = [Run("A", "run", layer(corpus))]
    assert places(harmonize(runs, method=train(runs, [gold])).annotations) == places(gold)


def test_touching_mentions_inside_a_word_stay_two():
    touching = everywhere((20, 24), (24, 25), concept="same")
    runs = [Run("A", "run", touching)]
    assert places(harmonize(runs, method=train(runs, [touching])).annotations) == places(touching)


def test_each_group_learns_from_the_gold_that_annotates_it(folder):
    def gold(ids, extent, group):
        rows = "".join(f"{id},{extent[0]},{extent[1]},{group}\n" for id in ids)
        return folder.read(f"document,start,end,group\n{rows}", CORPUS)

    model = train(RUNS, [gold(CORPUS.ids[:8], IL2, "PRGE"), gold(CORPUS.ids[8:], MICE, "SPE")])
    silver = harmonize(RUNS, method=model).annotations
    assert places(silver) == places(everywhere(IL2)) | places(everywhere(MICE, group="SPE"))


def test_spans_that_bio_cannot_hold_are_counted():
    runs = [Run("A", "run", everywhere(IL2, (0, 9)))]
    silver = harmonize(runs, method=train(runs, [GOLD]))
    assert silver.manifest["losses"] == {"overlapping run spans": COPIES}


def test_our_viterbi_gives_crfsuites_labels(tmp_path):
    chance = random.Random(1)
    corpus = corpus_of(*(" ".join(chance.choices("bcdef", k=chance.randint(5, 15))) for _ in range(60)))

    def noise():
        starts = ((id, 2 * chance.randrange(3)) for id in corpus.ids)
        return layer(corpus, *[(id, at, at + chance.choice([1, 3, 5]), "PRGE") for id, at in starts])

    run, gold = noise(), noise()
    examples = training.gather(Training([Run("A", "run", run)], [gold], ()), "PRGE", keeps_to_runs=False)
    fitted = training.fit(examples, tmp_path, c1=0.01, c2=0.01)
    theirs = [
        label[1] for s in examples.features for label in fitted.predict_single(training.feature_names(s))
    ]
    sequences = Sequences(Shard(corpus, 0), run.tables)
    tags = [sequences.tags(run.tables[0])[0]]
    ours = training.weights_of(fitted, examples, 1).predict(sequences, tags, sequences.sentence_starts(tags))
    assert [TAGS[tag] for tag in ours] == theirs
    assert set(theirs) == set(TAGS)


def test_a_model_belongs_to_its_runs_in_any_order_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    trained = train(RUNS, [GOLD])
    trained.save(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]

    model, (a, b, c) = load_model(tmp_path / "model"), RUNS
    first, second = harmonize([a, b, c], method=trained), harmonize([c, a, b], method=model)
    assert (list(first.annotations), first.manifest) == (list(second.annotations), second.manifest)
    (problem,) = problems_of(harmonize, [a, c], method=model)
    assert (problem.code, "B/run" in problem.message) == ("missing-run", True)
    assert codes_of(harmonize, [*RUNS, Run("D", "run", GOLD)], method=model) == ["unexpected-run"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: json.dumps(json.loads(text) | {"format": 99}),
        lambda text: json.dumps(json.loads(text) | {"runs": [["A", "run"]]}),
        lambda text: "[]",
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    train(RUNS, [GOLD]).save(path := tmp_path / "model")
    path.write_text(damage(path.read_text()))
    assert codes_of(load_model, path) == ["bad-model"]


def test_gold_without_spans_is_refused():
    assert codes_of(train, RUNS, [layer(CORPUS)]) == ["empty-gold"]
