"""What each released format stored opens whole: as a data folder, and from a backup."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.live.server import outside_environment, serving
from tests.live.stored_data import SETTINGS, as_organiser, served
from tests.services import eventually

STORED = Path(__file__).with_name("stored")


def cut_to(found, expected):
    """A later version may add keys."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: cut_to(value, expected[key]) for key, value in found.items() if key in expected}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(cut_to, found, expected))
    return found


def assert_pruning_loses_nothing(server, session, expected):
    eventually(lambda: not server.rows("SELECT 1 FROM @job WHERE state != 'done'"))
    said = server.command("prune", "--min-age", "0").stdout
    assert "on request: 1 file(s)" in said, said
    for path, then in expected["served"].items():
        if path.endswith("as=parquet"):
            assert session.get(server.url + path).json()["code"] == "file-pending"
            assert eventually(lambda path=path: session.get(server.url + path)).content.startswith(b"PAR1")
        elif "/download/" in path or path.endswith(("/file/", "/manifest/")):
            assert cut_to(served(server, session, path), then) == then, path


def test_the_first_format_is_kept():
    assert (STORED / "format-1.tar.xz").is_file()


@pytest.mark.parametrize("source", ["data folder", "backup"])
@pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_stored_data_serves_what_it_served_and_verifies(stored, source, tmp_path):
    with tarfile.open(stored) as archive:
        archive.extractall(tmp_path, filter="data")
    if source == "backup":
        shutil.rmtree(tmp_path / "data")
        environment = outside_environment() | SETTINGS | {"CALBC_DATA_DIR": str(tmp_path / "data")}
        restore = [sys.executable, "-m", "calbc", "restore", tmp_path / "backup.tar"]
        subprocess.run(restore, env=environment, check=True)
    expected = json.loads((tmp_path / "expected.json").read_text())
    with serving(tmp_path, **SETTINGS) as server:
        session = as_organiser(server)
        for path, then in expected["served"].items():
            assert cut_to(served(server, session, path), then) == then, path
        assert [page for page in expected["pages"] if session.get(server.url + page).status_code != 200] == []
        if source == "data folder":
            assert_pruning_loses_nothing(server, session, expected)
        releases = expected["served"]["/api/v1/releases/"]["count"]
        assert f"rebuilt {releases} release(s): no fault" in server.command("verify").stdout
