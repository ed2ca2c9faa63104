"""No label is dropped, and no two that a file tells apart are merged."""

import os
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harmonizer
from harmonizer import Run, SemanticGroups
from harmonizer.core.label_groups import Stated, groups_for_labels
from tests.builders import S, codes_of, corpus_of, iexml

CORPUS = corpus_of(S)
PLACES = ["0,4", "5,9", "10,19", "20,25"]
LABELS = ["PRGE", "Gene", "GGP", "DNA", "protein", "CHEM", "CHED", "drug", "Disease", "Symptom", "body part"]


def table(labels):
    rows = (f"1,{place},{label}" for place, label in zip(PLACES, labels.split(), strict=False))
    return "\n".join(["document,start,end,group", *rows])


@pytest.mark.parametrize(
    ("gold", "run", "f1"),
    [
        ("DNA protein", "protein RNA", 0),
        ("DNA protein", "dna PROTEIN", 1),
        ("protein DNA", "protein", 2 / 3),
        ("protein", "protein DNA", 2 / 3),
        ("Gene", "PRGE", 1),
        ("protein", "Gene", 1),
        ("Gene DNA", "PRGE DNA", 1),
        ("ENFERMEDAD SINTOMA", "Disease sintoma", 1),
        ("SpecificDisease Modifier", "Modifier SpecificDisease", 0),
        ("Gene", "Gene Symptom", 2 / 3),
    ],
)
def test_files_that_are_read_apart_meet_on_their_labels(folder, gold, run, f1):
    report = harmonizer.score(folder.read(table(run), CORPUS), folder.read(table(gold), CORPUS))
    assert report["all", "exact"].f1 == pytest.approx(f1)


@given(st.lists(st.sets(st.sampled_from(LABELS), min_size=1), min_size=1, max_size=3), st.booleans())
def test_groups_from_several_files_keep_each_files_labels_apart_in_any_order(files, as_spelt):
    first, *others = (
        groups_for_labels([map(Stated, labels) for labels in order], as_spelt=as_spelt)
        for order in permutations(files)
    )
    assert all(other.settings == first.settings for other in others)
    for labels in files:
        groups = {group for label in labels for group in first.resolve(label=label)}
        assert len(groups & set(first.names)) == len(labels)


def test_synonyms_in_different_files_are_one_group_as_spelt(folder):
    paths = [folder.file(table(labels)) for labels in ("Gene Disease", "GGP Symptom")]
    groups = harmonizer.groups_in(paths, CORPUS, as_spelt=True)
    assert groups.names == ("Disease", "GGP", "Symptom")
    assert {groups.resolve(label=label) for label in ("Gene", "GGP", "PRGE")} == {("GGP",)}


def test_named_groups_take_in_their_synonyms(folder):
    assert folder.read(table("DNA protein"), CORPUS, groups=SemanticGroups(["PRGE"])).counts == {"PRGE": 2}


def test_semantic_types_still_fall_into_their_groups(folder):
    content = iexml('<e id="::T116:CHEM">p53</e> <e id="::T028">TP53</e> <e id="::T023:ANAT">liver</e>')
    assert folder.read(content).counts == {"ANAT": 1, "PRGE": 2}


def test_runs_vote_on_their_labels(folder):
    runs = [Run(labels, "", folder.read(table(labels), CORPUS)) for labels in ("protein", "protein DNA")]
    assert harmonizer.harmonize(runs).annotations.counts == {"protein": 1}


def test_a_model_finds_its_groups_in_runs_that_have_fewer_labels(folder):
    runs = [Run(team, "", folder.read(table("protein protein"), CORPUS)) for team in "ab"]
    model = harmonizer.train(runs, [folder.read(table("protein protein DNA"), CORPUS)], method="totum-id")
    assert harmonizer.harmonize(runs, method=model).annotations.counts == {"protein": 2}


def test_a_pipe_is_refused_rather_than_read_with_a_loss():
    reader, writer = os.pipe()
    with os.fdopen(reader) as pipe:
        with os.fdopen(writer, "w") as file:
            file.write(table("DNA protein"))
        assert codes_of(harmonizer.read, f"/dev/fd/{pipe.fileno()}", CORPUS) == ["bad-setting"]
