"""The real settings, with state in a throwaway folder and a broker that nobody listens to."""

import atexit
import os
import shutil
import tempfile

os.environ["CALBC_DATA_DIR"] = tempfile.mkdtemp(prefix="calbc-tests-")
atexit.register(shutil.rmtree, os.environ["CALBC_DATA_DIR"], ignore_errors=True)

from calbc.settings import *  # noqa: E402, F403

ALLOWED_HOSTS = ["testserver"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
SHARD_SIZE = 2
