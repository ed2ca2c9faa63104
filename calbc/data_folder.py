"""The folder that holds all of a server's state."""

import fcntl
import os
import secrets
from pathlib import Path

VARIABLE = "CALBC_DATA_DIR"


def data_folder() -> Path:
    folder = Path(os.environ.get(VARIABLE) or "calbc-data").expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "tmp").mkdir(exist_ok=True)
    return folder


def stored_secret_key(folder: Path) -> str:
    """Made on first use, so that no two servers share a key."""
    path = folder / "secret-key"
    with (folder / "secret-key.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
