import subprocess
import sys

import pytest
from lxml import html

from tests import needs
from tests.live.server import outside_environment, serving


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_installed_outside_the_checkout(tmp_path, source):
    def uv(*arguments):
        command = [needs.program("uv"), "--quiet", *arguments]
        subprocess.run(command, cwd=tmp_path, env=outside_environment(), check=True)

    if source == "wheel":
        # By way of the source archive, so that what it lacks shows too.
        uv("build", "--python", sys.executable, "--out-dir", "dist", needs.CHECKOUT)
        (package,) = tmp_path.glob("dist/*.whl")
    else:
        package = f"git+{needs.git_checkout().as_uri()}"
    uv(
        "export",
        "--project",
        needs.CHECKOUT,
        "--frozen",
        "--no-emit-project",
        "--no-hashes",
        "-o",
        "pins.txt",
    )
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", "env", "--constraints", "pins.txt", package)

    with serving(tmp_path, "--demo", command=[tmp_path / "env" / "bin" / "calbc"]) as server:
        visitor = server.script()
        for path in ("/", "/releases/1/", "/accounts/signup/", "/api/v1/docs/"):
            page = visitor.get(server.url + path)
            assert page.status_code == 200
            assets = html.fromstring(page.text).xpath("//link[@rel='stylesheet']/@href | //script/@src")
            assert {visitor.get(server.url + asset).status_code for asset in assets} == {200}
        assert visitor.get(f"{server.url}/static/admin/css/base.css").status_code == 200
