"""A package's public names, imported when they are first used.

Importing any module runs its package's `__init__.py`, which would otherwise load the whole library.
"""

import ast
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any


def import_on_use(name: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A `__getattr__` and a `__dir__` for the package that lists its imports under `if TYPE_CHECKING`."""
    package = sys.modules[name]

    @cache
    def homes() -> dict[str, str]:
        nodes = ast.walk(ast.parse(package.__loader__.get_source(name)))  # type: ignore[union-attr]
        imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
        return {alias.name: str(node.module) for node in imports for alias in node.names}

    def get(attribute: str) -> Any:
        if attribute not in package.__all__:
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        value = getattr(import_module(homes()[attribute]), attribute)
        setattr(package, attribute, value)
        return value

    return get, lambda: sorted({*vars(package), *package.__all__})
