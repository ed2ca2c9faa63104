"""The languages that a corpus can be in, and their stop words."""

from collections.abc import Mapping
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

# The lists were made for search. These words of theirs are also nouns, as in "estado epiléptico", or
# belong to the phrase that they start, as in "a nivel hepático" and "no productiva".
_KEPT = {
    "de": {"weg"},
    "es": {"a", "no", "estado", "estados", "sentido", "sentidos"},
    "it": {"faccia"},
    "nl": {"haar"},
}
# Trimming keeps a capitalised word of two letters, which may be a symbol such as Na. These are articles.
_SHORT_ARTICLES = ("El", "Il", "La", "Le", "Lo", "Um", "Un")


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
    from bm25s import stopwords  # Only here, because the package loads SciPy.

    words = frozenset(getattr(stopwords, f"STOPWORDS_{LANGUAGES[code].upper()}")) - _KEPT.get(code, set())
    return words | {article for article in _SHORT_ARTICLES if article.lower() in words}
