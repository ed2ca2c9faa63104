"""The named characters, such as `&alpha;`, that JATS and other DTDs define. No DTD is ever loaded."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from html.entities import html5
from typing import Any

from lxml import etree

_PREDEFINED = ("amp", "lt", "gt", "quot", "apos")
# HTML has the entities of ISO 8879 and MathML, except ISO's Greek text. These are in Unicode's order.
_GREEK = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
_ACCENTED_GREEK = {"aac": "ά", "eac": "έ", "eeac": "ή", "iac": "ί", "oac": "ό", "uac": "ύ", "ohac": "ώ"}
_ACCENTED_GREEK |= {"idi": "ϊ", "udi": "ϋ", "idia": "ΐ", "udia": "ΰ"}
# The accents stay in small letters in the name of a capital, as in EEacgr.
_ACCENTS = ("ac", "di")
_JATS_ONLY = {"gcaron": "ǧ", "Hmacr": "H\u0304", "franc": "₣"}


class StandardEntities(etree.Resolver):
    """Answers for any DTD, so that the parser never opens one. A file's own declarations come first."""

    def resolve(self, url: str | None, public_id: str | None, context: Any, /) -> Any:
        return self.resolve_string(_declarations(), context)


@cache
def _declarations() -> str:
    named = {name[:-1]: text for name, text in html5.items() if name.endswith(";")}
    named |= dict(_bold_greek(named)) | dict(_greek_text()) | _JATS_ONLY
    # Escaped twice, or the parser would take a < or an & in the value for markup.
    return "".join(
        f'<!ENTITY {name} "{"".join(f"&#38;#{ord(character)};" for character in text)}">'
        for name, text in named.items()
        if name not in _PREDEFINED
    )


def _greek_text() -> Iterator[tuple[str, str]]:
    letters = {name: chr(code) for code, name in enumerate(_GREEK.split(), start=0x3B1)}
    for name, letter in (letters | _ACCENTED_GREEK).items():
        yield f"{name}gr", letter
        if name != "sf" and len(letter.upper()) == 1:
            accent = name[-2:] if name.endswith(_ACCENTS) else ""
            yield f"{name.removesuffix(accent).upper()}{accent}gr", letter.upper()


def _bold_greek(named: dict[str, str]) -> Iterator[tuple[str, str]]:
    # Each bold letter decomposes to the plain one, as in "<font> 03B1".
    codes = {chr(code): unicodedata.decomposition(chr(code)).split()[-1] for code in range(0x1D6A8, 0x1D6E2)}
    bold = {chr(int(plain, 16)): letter for letter, plain in codes.items()}
    return ((f"b.{name}", bold[text]) for name, text in named.items() if text in bold)
