import pytest

from tests.live.server import serving


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One demo for the tests that can share it."""
    with serving(tmp_path_factory.mktemp("demo"), "--demo", CALBC_JOB_TIMEOUT="3") as server:
        yield server
