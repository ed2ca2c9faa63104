"""A composite such as 111+222 is one concept, unlike the alternatives 111|222."""

import pytest

import harmonizer
from harmonizer.plugins import FORMATS, Loss
from tests.builders import S, codes_of, corpus_of, described

CORPUS = corpus_of(S)


def table(concepts, heading="concepts"):
    return f"document\tstart\tend\tgroup\t{heading}\n1\t0\t4\tDisease\t{concepts}\n"


@pytest.mark.parametrize("heading", ["concepts", "code"])
@pytest.mark.parametrize(
    ("gold", "run", "f1"),
    [
        ("111+222", "111", 0),
        ("111", "111+222", 0),
        ("111+222", "111+222+333", 0),
        ("111+222", "222 + 111", 1),
        ("111+222", "111|222", 1),
        ("111|222", "111+222", 1),
        ("D009386+OMIM:175100", "mim:175100+MESH:D009386", 1),
    ],
)
def test_a_composite_matches_only_as_a_whole(folder, heading, gold, run, f1):
    layers = [folder.read(table(concepts, heading), CORPUS) for concepts in (run, gold)]
    report = harmonizer.score(*layers, matches=["concept", "document-concepts"])
    assert {score.f1 for score in report} == {f1}
    assert {row["f1"] for row in harmonizer.concept_scores(*layers)["scores"]} == {f1}


@pytest.mark.parametrize("gold", ["111|222", "111;222", "111,222", "111|222+333"])
def test_any_alternative_is_right(folder, gold):
    layers = [folder.read(table(concepts), CORPUS) for concepts in ("111", gold)]
    assert harmonizer.score(*layers, matches=["concept"])["all", "concept"].f1 == 1


def test_an_endless_list_of_concepts_is_refused(folder):
    assert codes_of(folder.read, table("a;" * 50_001), CORPUS) == ["too-large"]


@pytest.mark.parametrize("concept", ["c.123+1del", "tmVar:c|SUB|G|123+1|A", "CD4+", "Na+/K+"])
def test_other_plus_signs_stay_as_they_are(folder, concept):
    assert described(folder.read(table(concept), CORPUS)) == [("IL-2", "DISO", concept)]


@pytest.mark.parametrize(
    "format", [name for name, format in FORMATS.items() if format.writes() and format.reads()]
)
@pytest.mark.parametrize("concepts", ["111+222|333", "MESH:D009386+OMIM:175100"])
def test_a_composite_survives_every_format_that_holds_concepts(folder, format, concepts):
    gold = folder.read(table(concepts), CORPUS)
    losses = harmonizer.write(gold, path := folder.path / "out", format=format)
    expected = [("IL-2", "DISO")] if Loss.CONCEPTS in losses else [("IL-2", "DISO", *concepts.split("|"))]
    assert described(harmonizer.read(path, CORPUS, format=format)) == expected
