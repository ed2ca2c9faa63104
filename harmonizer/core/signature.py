"""What a result was made from: input digests, settings and the software version."""

import hashlib
import json
from collections.abc import Collection, Mapping
from importlib.metadata import version

VERSION = version("calbc")
_SHORT_DIGEST = 12


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def trim_setting(stop_words: Collection[str]) -> str:
    return digest_of(sorted(stop_words))[:_SHORT_DIGEST] if stop_words else "off"


def signature(digests: Mapping[str, str], settings: Mapping[str, object]) -> str:
    """One line that is equal for two results only if they were made in the same way."""
    fields = {"calbc": VERSION} | {name: digest[:_SHORT_DIGEST] for name, digest in digests.items()}
    for name, value in sorted(settings.items()):
        if isinstance(value, list):
            fields[name] = ",".join(map(str, value))
        elif value:
            fields[name] = digest_of(value)[:_SHORT_DIGEST] if isinstance(value, dict) else str(value)
    return "|".join(f"{name}:{value}" for name, value in fields.items())
