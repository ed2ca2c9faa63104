import pytest

from tests.builders import IL2, STAT5
from tests.server.challenge import Challenge, run_file


@pytest.fixture
def start(db, settings, tmp_path):
    """Starts a challenge with the given corpus, seeds and settings."""
    settings.MEDIA_ROOT = tmp_path / "files"
    return Challenge


@pytest.fixture
def challenge(start):
    return start()


@pytest.fixture
def seeded(start):
    """The reference is IL-2 and STAT5 in every document."""
    return start(seeds={"seed": run_file(IL2, STAT5)})
