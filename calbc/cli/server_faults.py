"""What the commands that use a server's own data say when they cannot."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError

from assessment.refusals import Refused
from assessment.storage import disk
from assessment.storage.store import Unavailable
from calbc.cli.console import fail
from harmonizer.core.problems import printable


@contextmanager
def explain_faults() -> Iterator[None]:
    try:
        yield
    except ImproperlyConfigured as error:
        fail(str(error))
    except (Refused, Unavailable) as error:
        fail(printable(str(error.__cause__ or error), 1000))
    except (OSError, DatabaseError) as error:
        if disk.is_out_of_space(error):
            fail("The disk is full. Free some space, and start again.")
        what = "database" if isinstance(error, DatabaseError) else "data folder"
        fail(f"The {what} cannot be used: {printable(str(error), 1000)}")
