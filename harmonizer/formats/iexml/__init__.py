"""IeXML, inline and stand-off."""

from harmonizer.formats.iexml import inline, standoff

__all__ = ["inline", "standoff"]
