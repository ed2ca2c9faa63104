import pytest
from hypothesis import HealthCheck, settings

from tests import needs
from tests.builders import Folder

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    return needs.real_data()
