"""BioC, as XML and as JSON."""

from harmonizer.formats.bioc import as_json, as_xml

__all__ = ["as_json", "as_xml"]
