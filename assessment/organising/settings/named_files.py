"""Matching the files that a browser sent to the paths in a round's TOML file."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import PureWindowsPath
from typing import Any

from django.core.files import File

from harmonizer.core.problems import quoted


def _names_in(path: str) -> tuple[str, ...]:
    # A Windows path knows both kinds of slash.
    return PureWindowsPath(path).parts


class NamedFiles:
    """A browser sends a file's name without its folders, so a script adds the `paths` of a folder."""

    def __init__(
        self, loose: Sequence["File[Any]"], folder: Sequence["File[Any]"], paths: Sequence[str]
    ) -> None:
        known = paths if len(paths) == len(folder) else ()
        self._unclaimed = [
            (_names_in(path or str(file.name)), file) for file, path in zip_longest([*folder, *loose], known)
        ]
        self._taken = Counter[str]()
        self.guesses: list[str] = []

    def take(self, path: str) -> "File[Any] | None":
        """Each file is given once. Those that only their order tells apart are noted in `guesses`."""
        if not (wanted := _names_in(path)):
            return None
        in_folder = [
            entry for entry in self._unclaimed if entry[0][1:] and entry[0][-len(wanted) :] == wanted
        ]
        loose = [entry for entry in self._unclaimed if entry[0] == wanted[-1:]]
        if not (found := sorted(in_folder, key=lambda entry: len(entry[0])) or loose):
            return None
        self._unclaimed.remove(found[0])
        file, name = found[0][1], wanted[-1]
        if not in_folder and len(loose) + self._taken[name] > 1:
            self._taken[name] += 1
            number = self._taken[name]
            self.guesses.append(
                f"{quoted(path, 200)} was taken to be file {number} of that name ({file.size:,} bytes)."
            )
        return file
