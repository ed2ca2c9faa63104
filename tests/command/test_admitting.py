"""The command says who has no vote and what is not covered, and can let a flagged run in."""

import json

from tests.builders import IL2, STAT5, S, iexml, tagged

LINE = "harmonize a=a.xml b=b.xml spam=spam.xml --corpus all.xml -o silver.xml"


def test_spam_votes_only_when_it_is_admitted(calbc, folder):
    folder.file(iexml(*[S] * 20), "all.xml")
    folder.file(iexml(*[tagged(IL2, STAT5)] * 20), "a.xml")
    folder.file(iexml(*[tagged(IL2)] * 8), "b.xml")
    folder.file(iexml(*[tagged((0, len(S)))] * 20), "spam.xml")
    printed = calbc(LINE).stderr
    assert "spam/spam: Set aside by screening as spam" in printed
    assert "12 of the 20 documents are not covered" in printed
    manifest = json.loads(calbc(f"{LINE} --admit spam --json").stdout)["manifest"]
    assert manifest["not_voting"] == []
    assert manifest["spans"] == {"PRGE": 40}
