"""Two runs stay two, whatever their teams and they are called."""

from dataclasses import replace

import pytest

import harmonizer
from harmonizer import Run

NAMES = [("a/b", "c"), ("a", "b/c"), ('"a', 'b"/c')]


@pytest.fixture
def runs(small):
    return [Run(*names, run.annotations) for names, run in zip(NAMES, small.runs[-3:], strict=True)]


def test_a_team_with_a_slash_is_quoted(runs):
    assert [str(run) for run in runs[:2]] == ['"a/b"/c', "a/b/c"]
    assert len(set(map(str, runs))) == 3


def test_each_run_has_its_own_own_vote_score(runs):
    def scores(runs):
        return sorted(row["f1"] or 0 for row in harmonizer.own_vote(runs)["scores"])

    assert scores(runs) == scores([replace(run, team=str(number)) for number, run in enumerate(runs)])


def test_no_table_loses_a_run(runs, small):
    labels = set(map(str, runs))
    assert {row["reference_run"] for row in harmonizer.pairwise(runs)["pairs"]} == labels
    assert {row["name"] for row in harmonizer.gold_scores(runs, [small.train])["scores"]} == labels
    assert {row["name"] for row in harmonizer.compare_methods(runs)["counts"] if not row["method"]} == labels


def test_gold_that_is_called_merged_keeps_its_rows(runs, small):
    gold = {"merged": small.train, "merged gold": small.test}
    assert len({row["gold"] for row in harmonizer.gold_scores(runs, gold)["scores"]}) == 3
