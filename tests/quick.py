"""What makes the tests' processes cheaper, and changes no result."""

import gc

from django.contrib.auth.hashers import PBKDF2PasswordHasher


class Hasher(PBKDF2PasswordHasher):
    """The real algorithm, so that a server with the real settings can check these passwords."""

    iterations = 1


def collect_garbage_seldom():
    """Importing and migrating make many objects and little garbage, and a quarter of their time went here."""
    gc.set_threshold(50_000)
