"""The command that lists the installed plug-ins."""

from calbc.cli import inputs as option
from calbc.cli.console import print_json, print_table
from harmonizer.core.registry import broken_plugins
from harmonizer.registries import REGISTRIES


def plugins(as_json: option.AsJson = False) -> None:
    """List the installed formats, metrics, methods and analyses."""
    found = [plugin for registry in REGISTRIES for plugin in registry.values()]
    if as_json:
        listed = [{"kind": own.kind, "name": own.name, "package": own.package} for own in found]
        print_json({"plugins": listed, "broken": [broken._asdict() for broken in broken_plugins()]})
    else:
        rows = [(own.kind, own.name, own.package, ", ".join(own.model_fields), own.help()) for own in found]
        print_table(["Kind", "Name", "Package", "Options", "About"], rows, labels=5)
