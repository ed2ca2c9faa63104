"""The real settings, with state in a throwaway folder and a broker that nobody listens to.

With CALBC_TEST_STACK=production the database is PostgreSQL and the broker is Redis.
"""

import atexit
import os
import shutil
import tempfile
from importlib import import_module

from tests import quick

quick.collect_garbage_seldom()
os.environ["CALBC_DATA_DIR"] = tempfile.mkdtemp(prefix="calbc-tests-")
atexit.register(shutil.rmtree, os.environ["CALBC_DATA_DIR"], ignore_errors=True)
# Never the developer's own.
os.environ.update(dict.fromkeys(["DATABASE_URL", "CELERY_BROKER_URL", "CALBC_STORAGE_URL"], ""))
if os.environ.get("CALBC_TEST_STACK") == "production":
    os.environ.update(import_module("tests.services").production_stack())

from calbc.settings import *  # noqa: E402, F403

ALLOWED_HOSTS = ["testserver"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
SHARD_SIZE = 2
# Or each new test client would begin by listing all static files.
WHITENOISE_AUTOREFRESH = True
