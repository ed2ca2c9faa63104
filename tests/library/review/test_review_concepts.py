"""The concepts of experts' answers."""

from dataclasses import replace

import pytest

import harmonizer
from harmonizer import Answer, Concept, Run, Span, collect_answers, harmonize
from harmonizer.pipeline import NO_CONCEPT, amended, parse_concepts, prepare
from harmonizer.tables import Shard
from tests.builders import IL2, IL2_GENE, S, codes_of, corpus_of, problems_of

CORPUS = corpus_of(f"{S} {S}", S)
AGAIN, LONGER = (35, 39), (0, 19)
VOTED, OTHER = Concept("NCBIGene", "3558"), Concept("NCBIGene", "3559")


def span(extent, concepts="", group="PRGE"):
    return Span("1", *extent, group, concepts=parse_concepts(concepts))


def yes(*given):
    return Answer(span(*given), True)


def no(*given):
    return Answer(span(*given), False)


def runs_of(*by_team):
    return [Run(f"team{n}", "run", harmonizer.annotate(CORPUS, spans)) for n, spans in enumerate(by_team)]


BOTH = [span(IL2, "NCBIGene:3558"), span(AGAIN, "NCBIGene:3558")]
RUNS = runs_of(BOTH, BOTH, [span(IL2_GENE, "NCBIGene:3558")])


def rebuilt(answers, concepts):
    return harmonize(RUNS, method=harmonizer.Consensus(concepts=concepts), answers=answers).annotations


def edited(answers, concepts):
    model = prepare(RUNS, harmonizer.Consensus(concepts=concepts))
    silver = harmonize(RUNS, method=model).annotations
    table = amended(Shard(CORPUS, 0), silver.tables[0], answers, runs=RUNS, model=model)
    return harmonizer.Annotations.of_mentions(CORPUS, "", [table], {}, silver.covered)


def spans_after(*answers, apply=rebuilt, concepts="best", **options):
    found = apply(collect_answers(CORPUS, answers, **options), concepts)
    return {(span.start, span.end): span for span in found}


in_every_way = pytest.mark.parametrize(
    ("apply", "concepts"), [(apply, concepts) for apply in (rebuilt, edited) for concepts in ("all", "best")]
)


@in_every_way
def test_a_right_span_with_a_wrong_id_has_none(apply, concepts):
    found = spans_after(yes(IL2, "NIL"), apply=apply, concepts=concepts)[IL2]
    assert found.by_expert
    assert found.concepts == ()
    assert found.concept_confidence is None
    assert found.other_concepts == ((VOTED, 3),)


def test_the_names_other_mentions_lose_the_wrong_id_too():
    assert spans_after(yes(IL2, "NIL"))[AGAIN].concepts == ()


@in_every_way
def test_a_voted_id_follows_moved_edges_as_the_vote_that_it_was(apply, concepts):
    before = spans_after(apply=apply, concepts=concepts)[IL2]
    moved = spans_after(no(IL2), yes(LONGER), apply=apply, concepts=concepts)[LONGER]
    assert moved.concepts == before.concepts
    assert moved.concept_votes == before.concept_votes
    assert moved.concept_confidence == before.concept_confidence


@in_every_way
def test_an_accepted_rival_has_its_teams_and_concepts(apply, concepts):
    rival = spans_after(no(IL2), yes(IL2_GENE), apply=apply, concepts=concepts)[IL2_GENE]
    assert rival.teams == ("team2",)
    assert rival.concepts == (VOTED,)


def test_answers_of_format_1_give_what_they_gave():
    moved, rival = (
        replace(collect_answers(CORPUS, [no(IL2), yes(to)]), format=1) for to in (LONGER, IL2_GENE)
    )
    assert next(iter(rebuilt(moved, "all"))).concepts == ()
    assert next(iter(edited(rival, "all"))).teams == ()


def test_different_ids_leave_the_span_without_any_in_either_order():
    first, second = yes(IL2, "NCBIGene:3558"), yes(IL2, "NCBIGene:3559")
    for answers in ([first, second], [second, first], [first, second, yes(IL2)], [first, second, second]):
        assert spans_after(*answers)[IL2].concepts == ()
        assert set(collect_answers(CORPUS, answers).disputed[0].concepts) == {VOTED, OTHER}
    assert spans_after(first, second, no(IL2), second)[IL2].concepts == (OTHER,)


def test_two_spellings_or_equivalents_of_an_id_are_no_dispute():
    same = harmonizer.Equivalents([("NCBIGene:3558", "UniProt:P60568")])
    answers = yes(IL2, "3558"), yes(IL2, "entrez:3558"), yes(IL2, "UniProt:P60568")
    assert spans_after(*answers, equivalents=same)[IL2].concepts == (VOTED,)


@pytest.mark.parametrize(
    "slip",
    [
        *("HIV-1", "NCBIGen:3251", "NCBIGene:3251y", "NCBIGene:32 51", "MESH:D001943", "3251y"),
        *("NCBIGene:1|NCBIGene:2y", "NCBIGene:1+2y", "NIL|NCBIGene:1"),
    ],
)
@pytest.mark.parametrize("runs", [RUNS, runs_of([span(IL2)], [span(IL2)])], ids=["linked", "unlinked"])
def test_a_slip_of_the_hand_is_refused(runs, slip):
    answers = collect_answers(CORPUS, [yes(IL2, slip)])
    if runs is RUNS or slip != "MESH:D001943":
        assert codes_of(harmonize, runs, answers=answers) == ["bad-concept"]
    else:
        assert len(harmonize(runs, answers=answers).annotations) == 1


@pytest.mark.parametrize(
    ("voted", "good", "bad"),
    [("C50.9", "D12.1", "HIV-1"), ("local:12", "LOCAL:7", "local:7y"), ("NCBIGene:1", "2+3", "2+y")],
)
def test_the_runs_show_what_an_id_looks_like(voted, good, bad):
    runs = runs_of([span(IL2, voted)], [span(IL2, voted)])
    (found,) = harmonize(runs, answers=collect_answers(CORPUS, [yes(IL2, good)])).annotations
    assert found.concept_confidence == 1
    assert codes_of(harmonize, runs, answers=collect_answers(CORPUS, [yes(IL2, bad)])) == ["bad-concept"]


def test_the_list_refuses_other_ids_and_admits_its_own():
    listed = {"valid_ids": ["3251", "HGNC:6001"]}
    assert str(*spans_after(yes(IL2, "NCBIGene:3251"), **listed)[IL2].concepts) == "NCBIGene:3251"
    assert str(*spans_after(yes(IL2, "HGNC:6001"), **listed)[IL2].concepts) == "HGNC:6001"
    assert "not on the list" in problems_of(spans_after, yes(IL2, "NCBIGene:3252"), **listed)[0].message
    assert "terminology" in problems_of(spans_after, yes(IL2, "NCBIGen:3251"), **listed)[0].message


def test_a_table_says_nil_in_any_case_and_cannot_lose_a_cell(folder):
    def read(cell):
        table = f"document,start,end,group,concepts,answer\n1,0,4,PRGE,{cell},yes\n"
        return harmonizer.read_answers([folder.file(table)], CORPUS)

    assert [span.concepts for span in read("nil").accepted] == [(NO_CONCEPT,)]
    assert codes_of(read, "NCBIGene:") == ["bad-concept"]


def is_taken(typed, voted):
    run = harmonizer.annotate(CORPUS, [span(IL2, voted)])
    try:
        collect_answers(CORPUS, [yes(IL2, typed)]).check_concepts([run])
    except harmonizer.InputError:
        return False
    return True


@pytest.mark.parametrize(
    ("voted", "good", "bad"),
    [
        ("NCBIGene:3558|NCBIGen:1", "NCBIGene:3251", "NCBIGen:3251"),
        ("NCBIGene:3558|NCBIGen:1|NCBIGen:2|NCBIGen:3", "NCBIGene:3251", "NCBIGen:3251"),
        ("NCBIGene:3558|IL-2", "NCBIGene:3251", "HIV-1"),
        ("NCBIGene:3558|NCBIGene:1y", "NCBIGene:3251", "NCBIGene:3251y"),
        ("local:1|local:2|local:IL-2|stray:1", "local:3", "local:3y"),
        ("local:1|local:2|local:IL-2|stray:1", "local:3", "stray:2"),
        ("CL:0000001|CLO:1|CLO:2|CLO:3", "CLO:4", "CL:4"),
        ("MESH:D001943", "MESH:D000086382", "MESH:D0019433"),
        ("MESH:D001943", "MESH:M0002910", "MESH:C0006142"),
        ("MESH:D001943|MESH:D001944|OMIM:114480", "OMIM:114500", "MESH:M002910"),
        ("HGNC:IL2", "HGNC:IL4", "HGNC:6001y"),
        ("HGNC:IL2|HGNC:6001|HGNC:6002", "HGNC:IL2", "HGNC:IL4"),
    ],
)
def test_what_the_runs_commonly_use_is_taken_and_a_stray_admits_nothing(voted, good, bad):
    assert is_taken(good, voted)
    assert not is_taken(bad, voted)
