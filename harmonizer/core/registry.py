"""Finding plug-ins by name: in calbc's own folders, and in packages that declare an entry point.

Both kinds are plain modules that call `Registry.register`, and they are imported on first use.
"""

import inspect
import json
import pkgutil
import re
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NamedTuple, TypeVar

from harmonizer.core.exports import IMPORTING
from harmonizer.core.plugin import BUILT_IN, Plugin
from harmonizer.core.problems import printable, quoted, refusal

ENTRY_POINT_GROUP = "calbc.plugins"
P = TypeVar("P", bound=Plugin)
Class = TypeVar("Class", bound=type[Plugin])

_NAME = re.compile(r"[a-z][a-z0-9-]{0,39}")
# Possessive throughout, because teams type this text and backtracking would take cubic time.
_SETTING = r"""\s*+(\w++)\s*+=\s*+("(?:[^"\\]|\\.)*+"|[^,()"]*+)\s*+(?:,|(?=\)$))"""
_WITH_OPTIONS = re.compile(rf"([^(]*)\((?:{_SETTING})*+\)")


class BrokenPlugin(NamedTuple):
    """`name` is that of the entry point, since the plug-in may not have got as far as naming itself."""

    name: str
    package: str
    reason: str

    def __str__(self) -> str:
        return f"The plug-in {self.name} of the package {self.package} is broken: {self.reason}"


class _Installed:
    """The plug-ins of other packages, which are imported once for all registries."""

    def __init__(self) -> None:
        self.broken: list[BrokenPlugin] = []
        self._is_loaded, self._loading = False, list[EntryPoint]()

    def load(self) -> None:
        if self._is_loaded:
            return
        self._is_loaded = True
        for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.value):
            self._loading = [entry]
            try:
                entry.load()
            except (Exception, SystemExit) as error:
                reason = printable(f"{type(error).__name__}: {error}", 300)
                self.broken.append(BrokenPlugin(entry.name, _package_of(entry), reason))
        self._loading = []

    def package_of(self, plugin: type) -> str:
        top = plugin.__module__.partition(".")[0]
        if top == "harmonizer":
            return BUILT_IN
        # A program or a test may import the module itself, before any entry point is loaded.
        declared = (e for e in entry_points(group=ENTRY_POINT_GROUP) if e.module.partition(".")[0] == top)
        return next(map(_package_of, self._loading or declared), top)


def _package_of(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


_installed = _Installed()


def broken_plugins() -> list[BrokenPlugin]:
    """The installed plug-ins that cannot be used."""
    with IMPORTING:
        _installed.load()
        return list(_installed.broken)


def note_broken(plugin: type[Plugin], reason: str) -> None:
    if (broken := BrokenPlugin(plugin.name, plugin.package, reason)) not in _installed.broken:
        _installed.broken.append(broken)


class Registry(Mapping[str, type[P]]):
    """The classes of one kind of plug-in, by name."""

    def __init__(self, kind: str, base: type[P], *, folder: str) -> None:
        self.kind, self._base, self._folder = kind, base, folder
        self._classes: dict[str, type[P]] = {}
        self._has_built_ins = False

    def register(self, name: str) -> Callable[[Class], Class]:
        """A class decorator. It raises `TypeError` or `ValueError` if the declaration is unusable."""

        def add(plugin: Any) -> Any:
            package = _installed.package_of(plugin)
            if package != BUILT_IN:
                # First, so that no other package can take the name of a built-in plug-in.
                self._load_built_ins()
            self._check(name, plugin)
            plugin.kind, plugin.name, plugin.package = self.kind, name, package
            plugin.label = vars(plugin).get("label", name)
            if package != BUILT_IN:
                # A mistake should show now, and not later on a page that lists every plug-in.
                plugin.check_declaration()
            classes = sorted([*self._classes.values(), plugin], key=lambda kind: (kind.position, kind.name))
            self._classes = {kind.name: kind for kind in classes}
            return plugin

        return add

    def _check(self, name: str, plugin: type) -> None:
        if not issubclass(plugin, self._base):
            raise TypeError(f"{plugin.__name__} must be a subclass of {self._base.__name__}.")
        if inspect.isabstract(plugin):
            raise TypeError(f"{plugin.__name__} lacks {', '.join(sorted(plugin.__abstractmethods__))}.")
        if not _NAME.fullmatch(name):
            raise ValueError(f"The name {quoted(name)} must be up to 40 small letters, digits and hyphens.")
        if name in self._classes:
            raise ValueError(f"The package {self._classes[name].package} has the {self.kind} {name} already.")

    def _load_built_ins(self) -> None:
        with IMPORTING:
            if not self._has_built_ins:
                self._has_built_ins = True
                for module in pkgutil.iter_modules(import_module(self._folder).__path__):
                    import_module(f"{self._folder}.{module.name}")

    def _loaded(self) -> Mapping[str, type[P]]:
        with IMPORTING:
            self._load_built_ins()
            _installed.load()
            return self._classes

    def __getitem__(self, name: str) -> type[P]:
        return self._loaded()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded())

    def __len__(self) -> int:
        return len(self._loaded())

    def named(self, name: str) -> type[P]:
        """The class with that name. Raises `InputError` if none is installed."""
        if name not in self:
            message = f"There is no {self.kind} {quoted(name)}. Choose from {', '.join(self)}."
            raise refusal("bad-setting", " ".join([message, *map(str, broken_plugins())]))
        return self[name]

    def label(self, name: str) -> str:
        """What pages call a stored choice, also after its plug-in has been removed."""
        plugin = self.get(name)
        return plugin.label if plugin else name

    def create(self, choice: str | P, /, **options: Any) -> P:
        """The plug-in that `name` or `name(option=value,...)` stands for. Raises `InputError`."""
        if not isinstance(choice, str):
            return choice.with_options(**options) if options else choice
        if found := _WITH_OPTIONS.fullmatch(choice):
            settings = re.findall(_SETTING, choice[found.end(1) + 1 :])
            choice, options = found[1], {name: _value(text) for name, text in settings} | options
        return self.named(choice)(**options)


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text.strip()
