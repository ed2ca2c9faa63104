"""Whether the server has room to write. This needs no settings, so it can be asked before they load."""

import errno
import shutil
import sqlite3
from pathlib import Path
from tempfile import TemporaryFile

# With less, even an upload of the usual size would fail.
_LEAST_FREE_BYTES = 16 * 2**20


def is_out_of_space(error: BaseException) -> bool:
    # Django wraps the database's own error.
    cause = error.__cause__
    if isinstance(cause, sqlite3.Error):
        return getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def is_full(folder: Path) -> bool:
    try:
        # A quota, or a lack of inodes, does not show in the free space.
        with TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"?")
    except OSError as error:
        return is_out_of_space(error)
    return shutil.disk_usage(folder).free < _LEAST_FREE_BYTES
