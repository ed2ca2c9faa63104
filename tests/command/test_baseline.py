import json

from tests.builders import iexml


def test_a_baseline_learns_the_golds_own_labels_and_writes_a_run(calbc, folder):
    folder.file(iexml(*['Tiene <e id="CIE:R50::SÍNTOMA">fiebre</e> desde ayer.'] * 5), "train.xml")
    folder.file(iexml("Sin fiebre desde hoy."), "new.xml")
    trained = calbc("baseline train --corpus train.xml --gold train.xml --language es -o model.json")
    assert "Trained on 5 of the 5" in trained.stdout
    calbc("baseline tag model.json --corpus new.xml -o run.jsonl")
    (span,) = json.loads((folder.path / "run.jsonl").read_text())["spans"]
    assert (span["text"], span["group"], span["concepts"]) == ("fiebre", "SÍNTOMA", ["CIE:R50"])


def test_bad_input_is_named_and_nothing_is_written(calbc, folder):
    for line, message in [
        ("tag gold.xml --corpus corpus.xml -o out.xml", "bad-model"),
        ("train --corpus corpus.xml --gold corpus.xml -o out.xml", "empty-gold"),
        ("train --corpus corpus.xml --gold gold.xml -o absent/out.xml", "folder does not exist"),
    ]:
        assert message in calbc(f"baseline {line}", status=1).stderr
    assert not (folder.path / "out.xml").exists()
