"""Choosing a plug-in on someone's behalf."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from assessment.refusals import Refused
from harmonizer import InputError
from harmonizer.core.plugin import Plugin
from harmonizer.core.registry import Registry

P = TypeVar("P", bound=Plugin)


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    """Passes on what the library refuses, with its code."""
    try:
        yield
    except InputError as error:
        raise Refused(error.problems[0].message, error.problems[0].code) from None


def create_plugin(registry: Registry[P], choice: str | P, /, **options: Any) -> P:
    with refusing_bad_input():
        return registry.create(choice, **options)
