"""For the servers that the tests start: the real settings, with passwords that are quick to hash."""

from calbc.settings import *  # noqa: F403
from tests import quick

quick.collect_garbage_seldom()
PASSWORD_HASHERS = ["tests.quick.Hasher"]
