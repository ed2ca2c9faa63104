"""Settings as the environment has them. django-environ would take `$x` for the name of another variable."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar

import environ
from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")
_NO = ("false", "off", "n", "no", "0")


def text(name: str, default: str = "") -> str:
    return os.environ.get(name) or default


def number(name: str, default: T, kind: Callable[[str], T]) -> T:
    try:
        return kind(given) if (given := text(name)) else default
    except ValueError:
        raise ImproperlyConfigured(f"Set {name} to a number, such as {default}.") from None


def flag(name: str) -> bool:
    given = text(name, "false").strip().lower()
    if given not in (*environ.Env.BOOLEAN_TRUE_STRINGS, *_NO):
        raise ImproperlyConfigured(f"Set {name} to true or false.")
    return given not in _NO


def require_extra(extra: str, *modules: str, setting: str) -> None:
    if not all(map(find_spec, modules)):
        raise ImproperlyConfigured(
            f"This {setting} needs the extra calbc[{extra}]. "
            f"Install it with: pip install 'path/to/clone[{extra}]'"
        )
