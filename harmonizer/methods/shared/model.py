"""A trained model as a JSON file. Unlike a pickle, it is safe to load from anyone."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from harmonizer.core.problems import InputError, refusal
from harmonizer.io.streams import StrPath, opened
from harmonizer.io.writing import replacing

FORMAT = 1
Model = TypeVar("Model")


def save(stored: dict[str, Any], path: StrPath) -> None:
    with replacing(path) as file:
        file.write(json.dumps(stored, separators=(",", ":")).encode())


def load(path: StrPath, builders: Mapping[str, Callable[[dict[str, Any]], Model]]) -> Model:
    """The model that the builder for the file's method makes of it."""
    with opened(path) as stream:
        content = b"".join(stream.chunks()) if stream.head.lstrip().startswith("{") else b""
    try:
        stored = json.loads(content)
        if stored["format"] != FORMAT:
            raise refusal("bad-model", "The model is of a kind that this version cannot read.")
        if stored["method"] not in builders:
            raise refusal("bad-model", f"The file is not a model for {' or '.join(builders)}.")
        return builders[stored["method"]](stored)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise refusal("bad-model", "The file is not a model, or it is damaged or cut short.") from None
