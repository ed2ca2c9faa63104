"""Moved."""

from harmonizer.formats.iexml import Iexml

HEADER, FOOTER, render = Iexml.header, Iexml.footer, Iexml.model_construct().render
