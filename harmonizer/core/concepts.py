"""Concepts, and the `namespace:identifier:types` string that stands for one in tables and files."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

SEMANTIC_TYPE = re.compile(r"T\d{3}", re.IGNORECASE)
SEMANTIC_TYPES = re.compile(r"T\d{3}(?:\s*[,;+]\s*T\d{3})*", re.IGNORECASE)
_RESERVED = re.compile(r"[%:|,;()\s\x00-\x1f\ufffe\uffff]")


def escaped(field: str) -> str:
    """Percent-encode the characters that separate fields and lists in any of the formats."""
    return field if field.isalnum() else _RESERVED.sub(lambda found: quote(found[0], safe=""), field)


@dataclass(frozen=True, eq=False)
class Concept:
    """An entry of a terminology. Equal on namespace and identifier, ignoring case."""

    namespace: str
    identifier: str
    semantic_types: tuple[str, ...] = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Concept) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        return shortened(encode(self.namespace, self.identifier, self.semantic_types))

    def _identity(self) -> str:
        return identity(encode(self.namespace, self.identifier, ()))


def encode(namespace: str, identifier: str, semantic_types: tuple[str, ...]) -> str:
    return f"{escaped(namespace)}:{escaped(identifier)}:{','.join(semantic_types)}"


def decode(encoded: str) -> Concept:
    namespace, identifier, types = encoded.split(":")
    return Concept(unquote(namespace), unquote(identifier), semantic_types(types))


def identity(encoded: str) -> str:
    return encoded.rpartition(":")[0].casefold()


def has_identifier(encoded: str) -> bool:
    return bool(encoded.split(":")[1])


def shortened(encoded: str) -> str:
    """Without empty fields at the edges, as tables and PubTator files write a concept."""
    return encoded.strip(":") if encoded.endswith(":") else encoded


def semantic_types(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(SEMANTIC_TYPE.findall(text.upper()))) if text else ()
