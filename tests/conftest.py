import pytest
from hypothesis import HealthCheck, settings

from tests import needs
from tests.builders import Folder

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The slowest tests go first, so that neither process ends up waiting for the other."""
    items.sort(key=lambda item: item.path.parent.name not in ("live", "production"))


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    return needs.real_data()
