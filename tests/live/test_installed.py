import subprocess
import sys

import pytest
from lxml import html

from tests import needs
from tests.live.server import outside_environment, serving


def uv(folder, *arguments):
    subprocess.run(
        [needs.program("uv"), "--quiet", *arguments], cwd=folder, env=outside_environment(), check=True
    )


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One environment for both installs, since compiling the dependencies takes most of the time."""
    folder = tmp_path_factory.mktemp("installed")
    pins = "--frozen", "--no-emit-project", "--no-hashes", "-o", "pins.txt"
    uv(folder, "export", "--project", needs.CHECKOUT, *pins)
    uv(folder, "venv", "--python", sys.executable, "env")
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_installed_outside_the_checkout(home, tmp_path, source):
    if source == "wheel":
        # By way of the source archive, so that what it lacks shows too.
        uv(home, "build", "--python", sys.executable, "--out-dir", "dist", needs.CHECKOUT)
        (package,) = home.glob("dist/*.whl")
    else:
        package = f"git+{needs.git_checkout().as_uri()}"
    uv(
        home,
        "pip",
        "install",
        "--python",
        "env",
        "--constraints",
        "pins.txt",
        "--reinstall-package",
        "calbc",
        package,
    )

    with serving(tmp_path, "--demo", command=[home / "env" / "bin" / "calbc"]) as server:
        visitor = server.script()
        for path in (
            "/",
            "/releases/1/",
            "/rounds/demo-1/leaderboard/",
            "/accounts/signup/",
            "/api/v1/docs/",
        ):
            page = visitor.get(server.url + path)
            assert page.status_code == 200
            assets = html.fromstring(page.text).xpath("//link[@rel='stylesheet']/@href | //script/@src")
            assert {visitor.get(server.url + asset).status_code for asset in assets} == {200}
        assert visitor.get(f"{server.url}/static/admin/css/base.css").status_code == 200
