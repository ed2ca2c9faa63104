"""`calbc plugins`."""

from calbc.cli import options
from calbc.cli.console import print_json, print_table
from harmonizer.core.registry import broken_plugins
from harmonizer.registries import REGISTRIES


def plugins(as_json: options.AsJson = False) -> None:
    found = [plugin for registry in REGISTRIES for plugin in registry.values()]
    if as_json:
        listed = [{"kind": plugin.kind, "name": plugin.name, "package": plugin.package} for plugin in found]
        print_json({"plugins": listed, "broken": [broken._asdict() for broken in broken_plugins()]})
    else:
        rows = [
            (plugin.kind, plugin.name, plugin.package, ", ".join(plugin.model_fields), plugin.help())
            for plugin in found
        ]
        print_table(["Kind", "Name", "Package", "Options", "About"], rows, labels=5)
