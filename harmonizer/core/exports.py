"""A package's public names, imported when they are first used.

Importing any module runs its package's `__init__.py`, which would otherwise load the whole library.
"""

import ast
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any

# Two threads that import the library's modules at once could deadlock, or lose a plug-in from a registry.
IMPORTING = threading.RLock()


def import_on_use(name: str) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """The `__all__`, `__getattr__` and `__dir__` of a package.

    Its public names are those that it imports as `Name as Name`, which is how type checkers know them too.
    """
    package = sys.modules[name]
    nodes = ast.walk(ast.parse(package.__loader__.get_source(name)))  # type: ignore[union-attr]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    homes = {alias.name: str(node.module) for node in imports for alias in node.names if alias.asname}

    def get(attribute: str) -> Any:
        if attribute not in homes:
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        with IMPORTING:
            value = getattr(import_module(homes[attribute]), attribute)
        setattr(package, attribute, value)
        return value

    return sorted(homes), get, lambda: sorted({*vars(package), *homes})
