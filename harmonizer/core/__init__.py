"""Corpora, span tables, problems and the plug-in registry. Private: it imports no other layer."""
