import pytest

from tests.server.challenge import Challenge


@pytest.fixture
def challenge(db, settings, tmp_path):
    settings.DATA_DIR = tmp_path / "data"
    return Challenge()
