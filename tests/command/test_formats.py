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


NEWS = "document,start,end,group\n1,0,4,PER\n1,20,25,SÍNTOMA\n1,29,33,species\n"


@pytest.mark.parametrize(
    "name", ["out.xml", "out.standoff.xml", "out.bioc", "out.json", "out.parquet", "out.zip"]
)
def test_a_file_that_calbc_wrote_keeps_its_groups(calbc, folder, name):
    folder.file(NEWS, "news.csv")
    calbc(f"convert news.csv {C} --groups PER,SÍNTOMA,SPE -o {name}")
    assert "Wrote 3 spans" in calbc(f"convert {name} -o again.tsv").stderr
    assert json.loads(calbc(f"validate again.tsv {C} --json").stdout)["kept"] == 3


def test_convert_keeps_the_groups_of_pubtator_rather_than_nothing(calbc, folder):
    folder.file(NEWS, "news.csv")
    calbc(f"convert news.csv {C} --groups PER,SÍNTOMA -o out.pubtator")
    assert "Wrote 2 spans" in calbc("convert out.pubtator -o again.tsv").stderr


def test_a_silver_standard_keeps_a_group_that_is_otherwise_a_label(calbc, folder):
    folder.file("document,start,end,group\n1,0,4,DNA\n", "dna.csv")
    calbc(f"harmonize a=dna.csv b=dna.csv {C} --groups DNA -o silver.xml")
    assert json.loads(calbc(f"validate silver.xml {C} --json").stdout)["groups"] == {"DNA": 1}


@pytest.mark.parametrize(("command", "table"), [("score", "scores"), ("interval", "intervals")])
def test_the_groups_of_the_reference_count(calbc, folder, command, table):
    folder.file(NEWS, "news.csv")
    rows = json.loads(calbc(f"{command} news.csv {C} --reference news.csv --json").stdout)[table]
    assert {row["group"] for row in rows if row["f1"] == 1} == {"PER", "SÍNTOMA", "SPE", "all"}


def test_unknown_concepts_and_other_namespaces_are_named(calbc, folder):
    folder.file("D001943\n", "ids.txt")
    for name, concept in (("mesh", "D001943"), ("umls", "C0004096")):
        folder.file(f"1\t0\t4\tIL-2\tDisease\t{concept}\n", name)
    assert "unknown concept: UMLS:C0004096" in calbc(f"validate umls {C} --valid-ids ids.txt").stdout
    assert "other-namespace" in calbc(f"score umls {C} --reference mesh").stderr


def test_a_corpus_can_be_written_alone(calbc, folder):
    folder.file(" One.\n\nTwo.\n", "texts/a.txt")
    calbc("convert texts --no-spans -o corpus.jsonl")
    assert json.loads(Path("corpus.jsonl").read_text())["text"] == " One.\n\nTwo.\n"
