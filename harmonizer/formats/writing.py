"""Moved."""

from types import SimpleNamespace

from harmonizer.formats.iexml import Iexml
from harmonizer.formats.table import Tsv
from harmonizer.io.atomic import replacing as replacing
from harmonizer.io.format import FORMATS
from harmonizer.io.writing import write_corpus as write_corpus

WRITERS = {own.name: SimpleNamespace(save=own.model_construct()) for own in (Iexml, Tsv)}


def download_ending(format: str) -> str:
    return FORMATS[format].download_ending()
