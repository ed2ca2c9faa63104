"""What some tests need from outside the checkout. They skip without it, except in CI."""

import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
_TOOLS = Path(os.environ.get("CALBC_TEST_TOOLS") or CHECKOUT / ".tools" / "conda")


def _lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def real_data():
    path = Path(os.environ.get("CALBC_TEST_DATA") or CHECKOUT.parent / "shared" / "data")
    if not (path / "rounds").is_dir():
        _lacking(f"the real rounds are not in {path}; set CALBC_TEST_DATA")
    return path


def program(*names):
    path = os.pathsep.join([str(_TOOLS / "bin"), os.environ["PATH"]])
    found = (shutil.which(name, path=path) for name in names)
    return next(filter(None, found), None) or _lacking(f"{names[0]} is not on the PATH or in {_TOOLS}")


def postgresql():
    """The folder of its programs, which Debian keeps off the PATH."""
    return (
        Path(program("initdb", *map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")))).resolve().parent
    )


def own_mounts():
    """The start of a command line that may mount a disk, which no other process sees."""
    command = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        # Not even CI can install this.
        pytest.skip("this system lets no process have mounts of its own")
    return command


def git_checkout():
    if not (CHECKOUT / ".git").exists():
        _lacking("this copy of the project is not a git checkout")
    return CHECKOUT


def spacy_model():
    models = _TOOLS / "en_core_web_sm"
    found = sorted(models.glob("*/config.cfg"))
    if not found or not find_spec("spacy"):
        _lacking(f"spaCy is not installed, or its small English model is not in {models}")
    return found[-1].parent
