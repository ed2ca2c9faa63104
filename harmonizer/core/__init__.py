"""Corpora, layers, problems and the plug-in registry. Private: it imports no other package of ours."""
