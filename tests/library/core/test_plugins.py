"""Declaring, finding and choosing plug-ins."""

import json
from types import SimpleNamespace
from typing import Literal
from unittest.mock import Mock

import pytest
from pydantic import Field

import harmonizer
from harmonizer.analyses.shared.sheets import sheets
from harmonizer.core.plugin import Option, blaming
from harmonizer.pipeline import restore_model
from harmonizer.plugins import ALL_RUNS, ANALYSES, FORMATS, METHODS, METRICS, Method, OptionError, SpanMatch
from harmonizer.store.parquet import load_spans
from tests.builders import codes_of, problems_of


class Loose(SpanMatch):
    """Any overlap.

    More for programmers.
    """

    least: int = Field(default=1, ge=1, le=9, description="Shared characters.")
    side: Literal["right", "left"] = "left"
    remark: str | None = None

    def matches(self, overlaps):
        return overlaps.extra_left > -1000


def test_options_are_described_for_forms_and_flags(register):
    register(METRICS, Loose)
    least, side, remark = METRICS["trial"].options()
    assert least == Option("least", "Least", "Shared characters.", int, 1, {}, 1, 9)
    assert (list(side.choices), remark.type, remark.default) == (["right", "left"], str, None)
    assert METRICS["trial"].help() == "Any overlap."


def test_choices_keep_their_order_and_include_new_plugins(register):
    register(METRICS, Loose)
    (agree,) = (option for option in METHODS["consensus"].options() if option.name == "agree")
    assert list(agree.choices) == ["exact", "nested", "cos98", "cos90", "overlap", "trial"]


@pytest.mark.parametrize("remark", ["plain", 'a, "b") = (c', "", "12", "null", "ü\n"])
def test_a_choice_is_read_back_from_its_text(register, remark):
    chosen = register(METRICS, Loose)(least=3, remark=remark)
    assert METRICS.create(str(chosen)) == chosen


def test_a_choice_can_be_typed_without_quotation_marks(register):
    register(METRICS, Loose)
    assert str(METRICS.create("trial( least = 2, side=right )")) == 'trial(least=2,side="right")'


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"votes": "many"}, "neither a number"),
        ({"reach": -1}, "reach should be"),
        ({"voets": 2}, "no option"),
        ({"self": 2}, "no option"),
    ],
)
def test_a_refusal_names_the_option(options, words):
    with pytest.raises(OptionError, match=words) as caught:
        METHODS.create("consensus", **options)
    assert [caught.value.option] == list(options)


def test_options_show_in_the_rows_and_the_signature(register, small):
    register(METRICS, Loose)
    report = harmonizer.score(small.runs[0].annotations, small.train, matches=["trial(least=2)"])
    assert {score.match for score in report} == {"trial(least=2)"}
    assert "metrics:trial(least=2)" in report.signature


def test_unusable_declarations_are_refused(register):
    class Listed(Loose):
        words: list[str] = []

    with pytest.raises(TypeError, match="must be a number"):
        register(METRICS, Listed)
    with pytest.raises(ValueError, match="calbc has the metric exact"):
        register(METRICS, Loose, "exact")
    with pytest.raises(TypeError, match="lacks decide"):
        register(METHODS, type("Undecided", (Method,), {"__module__": __name__}))


@pytest.mark.parametrize(
    ("registry", "base", "name", "value"),
    [
        (FORMATS, "tsv", "endings", ".x"),
        (FORMATS, "jsonl", "keys", None),
        (ANALYSES, "pairwise", "inputs", ALL_RUNS),
    ],
)
def test_a_mistake_that_would_break_other_plugins_is_refused(register, registry, base, name, value):
    with pytest.raises(TypeError, match=f"Slip.{name} must be a tuple"):
        register(registry, type("Slip", (registry[base],), {"__module__": __name__, name: value}))


def test_a_json_format_is_found_by_its_keys_and_named_if_it_crashes(register, folder, small):
    class Marks(FORMATS["jsonl"]):
        keys = ("marks",)

        def fill(self, document, record, log, request):
            return record["absent"]

    register(FORMATS, Marks)
    (problem,) = problems_of(folder.read, '{"id": "1", "marks": [1]}', small.corpus)
    assert (problem.code, problem.line) == ("broken-plugin", 1)


def test_a_crash_is_named_and_costs_no_other_method_its_row(register, small):
    class Crashing(Method[None]):
        def decide(self, learnt, given):
            return 1 / 0

    register(METHODS, Crashing)
    (problem,) = problems_of(harmonizer.harmonize, small.runs, method="trial")
    assert (problem.code, "method trial of the package tests" in problem.message) == ("broken-plugin", True)
    compared = harmonizer.compare_methods(small.runs)
    assert "weighted" in {row["name"] for row in compared["counts"]}
    assert any("trial could not be tried" in note for note in compared.notes)


class OwnError(Exception):
    pass


def fail(*arguments):
    raise OwnError


def test_a_plugins_own_exception_is_its_crash_but_the_stores_is_not(register):
    def crash():
        with blaming(plugin):
            fail()

    plugin = register(METRICS, Loose)
    assert codes_of(crash) == ["broken-plugin"]
    store = SimpleNamespace(get=Mock(side_effect=OwnError))
    with pytest.raises(OwnError), blaming(plugin):
        load_spans("digest", store)


@pytest.mark.parametrize("options", ["x=" + " " * 50_000 + "(", " " * 50_000, "x=1," * 20_000 + "="], ids=len)
def test_a_long_choice_is_refused_without_backtracking(options):
    assert codes_of(FORMATS.create, f"tsv({options})") == ["bad-setting"]


def test_what_a_removed_plugin_made_can_still_be_shown(small):
    stored = harmonizer.Analysis("gone", "", {"runs": [{"name": "a", "long": 3}]}).as_dict()
    (sheet,) = sheets(harmonizer.Analysis.from_dict(json.loads(json.dumps(stored))))
    assert (sheet.header, list(sheet.cells())) == (["Name", "Long"], [["a", "3"]])
    assert METHODS.label("gone") == "gone"
    assert codes_of(restore_model, "gone", {}, small.runs) == ["bad-setting"]


def test_a_consensus_with_the_options_of_a_union_is_called_one():
    assert harmonizer.Consensus(votes=1, boundary="widest").recorded_name == "union"
    assert harmonizer.Consensus(votes=1.0, boundary="widest").recorded_name == "consensus"
