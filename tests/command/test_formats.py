import json
from pathlib import Path

import pytest

from harmonizer.plugins import FORMATS

C = "--corpus corpus.xml"
OUTPUTS = [f"out{format.download_ending()}" for format in FORMATS.values() if format.writes()]


def test_the_help_offers_every_format(calbc):
    assert ",".join(FORMATS) in "".join(calbc("validate --help").stdout.split())


@pytest.mark.parametrize("output", [*OUTPUTS, "out --to brat"])
def test_what_convert_writes_scores_as_its_source(calbc, output):
    assert "Wrote 2 spans in 1 documents" in calbc(f"convert gold.xml -o {output}").stderr
    report = json.loads(calbc(f"score {output.split()[0]} {C} --reference gold.xml --json").stdout)
    assert (report["scores"][0]["agreement"], report["scores"][0]["f1"]) == (2, 1)


def test_convert_says_what_the_format_cannot_hold(calbc, folder):
    folder.file("document,start,end,group,concepts\n1,0,4,gene,\n1,0,9,gene,X:1|X:2\n", "run.csv")
    said = " ".join(calbc(f"convert run.csv {C} -o out.conll").stderr.split())
    assert "overlapping spans 1, concepts 2" in said and "Wrote 1 spans" in said


def test_convert_keeps_the_teams_of_a_silver_standard(calbc):
    calbc(f"harmonize --runs runs {C} -o silver.xml")
    calbc("convert silver.xml -o silver.jsonl")
    assert json.loads(Path("silver.jsonl").read_text())["spans"][0]["teams"] == ["a", "b"]


def test_convert_can_leave_out_the_text(calbc):
    calbc("convert gold.xml -o out.standoff.xml --no-text")
    assert "STAT5" not in Path("out.standoff.xml").read_text()
    assert "without text" in calbc("convert gold.xml -o out.conll --no-text", 2).stderr


def test_the_format_and_a_default_group_can_be_named(calbc, folder):
    folder.file("1;0;4\n", "bare.csv")
    assert "--format" in calbc(f"validate bare.csv {C}", 1).stderr
    assert "--default-group" in calbc(f"validate bare.csv {C} --format csv").stderr
    receipt = json.loads(calbc(f"validate bare.csv {C} --format csv --default-group DISO --json").stdout)
    assert receipt["groups"] == {"DISO": 1}
