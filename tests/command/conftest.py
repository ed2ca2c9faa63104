import pytest
from typer.testing import CliRunner

from calbc.cli import app
from tests.builders import IL2, IL2_GENE, STAT5, S, iexml, tagged


@pytest.fixture
def calbc(folder, monkeypatch):
    """Runs the command in a folder that holds a small round."""
    monkeypatch.chdir(folder.path)
    folder.file(iexml(S), "corpus.xml")
    folder.file(iexml(tagged(IL2, STAT5)), "runs/a/run.xml.gz")
    folder.file(iexml(tagged(IL2_GENE, (26, 33))), "runs/b/run.xml")
    folder.file(iexml(tagged(IL2, STAT5)), "gold.xml")
    folder.file(iexml(S.replace("mice", "[red]rats")), "drifted.xml")

    def run(line, status=0):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
