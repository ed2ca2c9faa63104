import json
from pathlib import Path

ROUND = "--runs runs --corpus corpus.xml"


def test_the_questions_filled_in_are_the_answers(calbc):
    calbc(f"review ask {ROUND} --method weighted --count 1 -o questions.tsv")
    header, row = (line.split("\t") for line in Path("questions.tsv").read_text().splitlines())
    row[header.index("answer")] = "yes"
    Path("answers.tsv").write_text("\t".join(header) + "\n" + "\t".join(row) + "\n")
    calbc(f"harmonize {ROUND} --answers answers.tsv --concepts best -o silver.tsv")
    marked = [
        line.split("\t")[:4] for line in Path("silver.tsv").read_text().splitlines() if "expert" in line
    ]
    assert marked == [row[:4]]
    later = json.loads(calbc(f"review ask {ROUND} --answers answers.tsv -o next.tsv --json").stdout)
    assert row[4] not in [question["text"] for question in later["questions"]]


def test_an_audit_draws_sentences_and_estimates_from_them(calbc):
    calbc("review audit --corpus corpus.xml -o sentences.tsv")
    line = "review audit runs/a/run.xml.gz --corpus corpus.xml --sentences sentences.tsv"
    calbc(line, status=2)
    assert "100.0" in calbc(f"{line} --annotations gold.xml").stdout


def test_scores_take_equivalent_ids_as_one(calbc):
    for name in "12":
        Path(f"{name}.csv").write_text(f"document,start,end,group,concepts\n1,0,4,PRGE,X:{name}\n")
    Path("same.csv").write_text("X:1,X:2\n")
    line = "score 1.csv --reference 2.csv --corpus corpus.xml --metric concept --json"
    reports = (json.loads(calbc(line + more).stdout) for more in ("", " --equivalents same.csv"))
    assert [report["scores"][0]["agreement"] for report in reports] == [0, 1]
