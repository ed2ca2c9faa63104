import pytest
from playwright.sync_api import sync_playwright

from tests import needs
from tests.live.server import serving
from tests.services import PATIENCE


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One demo for the tests that can share it."""
    settings = {"CALBC_JOB_TIMEOUT": "6", "CALBC_UPLOADS_PER_HOUR": "9999"}
    with serving(tmp_path_factory.mktemp("demo"), "--demo", **settings) as server:
        yield server


@pytest.fixture
def new_page():
    chromium = needs.program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])

        def open_page(url, *, may_fail=None, **options):
            """Requests to addresses that contain `may_fail` are allowed to."""
            page = browser.new_context(base_url=url, **options).new_page()
            page.set_default_timeout(PATIENCE * 1000)
            page.on("pageerror", lambda error: errors.append(error))

            # Failed requests and breaches of the content security policy both end up here.
            def note(said):
                if said.type == "error" and not (may_fail and may_fail in said.location["url"]):
                    errors.append((page.url, said.text))

            page.on("console", note)
            page.goto(url)
            return page

        yield open_page
    assert errors == []
