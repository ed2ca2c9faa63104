"""Requests that schemathesis makes from the API's own schema.

They change the shared demo at random, so no file that comes later in the alphabet may use it.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.live.server import outside_environment


@pytest.mark.parametrize(
    ("who", "parameters", "phase"),
    [("demo-eager", 'slug = "demo-2"\nid = 1', "fuzzing"), ("demo-organiser", "", "coverage")],
    ids=["real", "any"],
)
def test_no_request_gets_a_server_error(server, tmp_path, who, parameters, phase):
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{parameters}\n")
    token = server.script(who).headers["Authorization"]
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/api/v1/schema/"]
    command += [
        "--url",
        server.url,
        "--header",
        f"Authorization: {token}",
        "--checks",
        "not_a_server_error",
    ]
    command += ["--phases", phase, "--max-examples", "8", "--seed", "1", "--no-color"]
    environment = outside_environment() | {"no_proxy": "127.0.0.1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"(\d+) generated", done.stdout)[1]) > 100
