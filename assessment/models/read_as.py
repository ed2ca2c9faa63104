"""How an uploader said that a file is to be read, which `Upload.format` stores."""

import json
from collections.abc import Mapping
from typing import NamedTuple

NO_LABEL = ""


class ReadAs(NamedTuple):
    """`format` is a name with any options, or empty for detection. `labels` maps labels to groups.

    The group of `NO_LABEL` is that of mentions without one. Stored, the labels are JSON on a second line.
    """

    format: str
    labels: Mapping[str, str]

    @classmethod
    def parse(cls, stored: str) -> "ReadAs":
        format, _, labels = stored.partition("\n")
        return cls(format, json.loads(labels or "{}"))

    def __str__(self) -> str:
        if not self.labels:
            return self.format
        labels = json.dumps(self.labels, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
        return f"{self.format}\n{labels}"
