"""The languages that a corpus can be in, and their stop words."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from types import MappingProxyType

from harmonizer.core.problems import quoted, refusal
from harmonizer.core.trimming import STOP_WORDS

ENGLISH, NO_LANGUAGE = "en", "none"
LANGUAGES: Mapping[str, str] = MappingProxyType(
    {
        ENGLISH: "English",
        "da": "Danish",
        "nl": "Dutch",
        "fr": "French",
        "de": "German",
        "it": "Italian",
        "no": "Norwegian",
        "pt": "Portuguese",
        "ru": "Russian",
        "es": "Spanish",
        "sv": "Swedish",
        "tr": "Turkish",
        NO_LANGUAGE: "Another language",
    }
)


def language_code(language: str) -> str:
    """The key in `LANGUAGES` for a code or an English name, in any case. Raises `InputError`."""
    for code, name in LANGUAGES.items():
        if language.strip().casefold() in (code, name.casefold()):
            return code
    message = f"There is no language {quoted(language)}. Choose from {', '.join(LANGUAGES)}."
    raise refusal("bad-setting", message)


def stop_words_of(language: str) -> frozenset[str]:
    """The words to trim in one of the `LANGUAGES`; `none` has none. Raises `InputError`."""
    code = language_code(language)
    if code == ENGLISH:
        return STOP_WORDS
    if code == NO_LANGUAGE:
        return frozenset()
    lists = tomllib.loads(files("harmonizer.core").joinpath("stopwords.toml").read_text("utf-8"))
    return frozenset(lists[code].split())
