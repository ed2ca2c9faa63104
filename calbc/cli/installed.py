"""What every start must know about plug-ins, found without loading the library if there are only ours."""

import ast
import math
import sys
from pathlib import Path

import harmonizer


def _has_registries() -> bool:
    return "harmonizer.core.registry" in sys.modules


def broken_plugins() -> list[str]:
    """None for a command that has used no plug-in."""
    if not _has_registries():
        return []
    from harmonizer.core import registry

    return list(map(str, registry.broken_plugins()))


def analysis_summaries() -> dict[str, str]:
    """The help of each analysis, by its name and in the registry's order."""
    from importlib.metadata import entry_points

    # A program that has loaded the registries may have added to them itself.
    if _has_registries() or entry_points(group="calbc.plugins"):
        from harmonizer.analyses.shared.analyser import ANALYSES

        return {name: kind.help() for name, kind in ANALYSES.items()}
    found = []
    for path in Path(harmonizer.__file__).with_name("analyses").glob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            match node:
                case ast.ClassDef(decorator_list=[ast.Call(ast.Attribute(attr="register"), [name])]):
                    found.append((_position(node), ast.literal_eval(name), ast.get_docstring(node) or ""))
    return {name: help for _, name, help in sorted(found)}


def _position(analysis: ast.ClassDef) -> float:
    for node in analysis.body:
        match node:
            case ast.Assign([ast.Name("position")], position):
                return float(ast.literal_eval(position))
    return math.inf
