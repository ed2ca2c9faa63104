"""The manual's worked example, pasted into a shell."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.needs import CHECKOUT

# Commands, and the block right after them that shows what they print.
STEP = re.compile(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


def words_by_line(text):
    return [line.split() for line in text.splitlines()]


def test_the_worked_example_prints_what_the_manual_shows(tmp_path):
    page = (CHECKOUT / "docs" / "example.md").read_text()
    steps = STEP.findall(page)
    assert sum(bool(shown) for _, shown in steps) == page.count("```text") > 0
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for commands, shown in steps:
        shell = subprocess.run(
            ["sh", "-e", "-c", commands],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert shell.returncode == 0, shell.stdout
        assert words_by_line(shell.stdout) == words_by_line(shown)
