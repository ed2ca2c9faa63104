"""A seeded round of invented sentences, with gold and with runs that make known kinds of mistake."""

import random
import re
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np

import harmonizer
from harmonizer.core.excerpts import only_documents
from tests.builders import corpus_of

_NAMES = {
    "PRGE": ["IL-2", "STAT5", "p53", "BRCA1", "protein kinase C", "tumor necrosis factor", "EGFR"],
    "DISO": ["asthma", "lung cancer", "type 2 diabetes", "sepsis"],
}
_FILLERS = ["binds", "with", "signal", "cells", "levels", "during", "response", "raises", "patients"]
TEAMS = {"good": 0.05, "fair": 0.15, "middling": 0.2, "poor": 0.4}


def _document(id, chance):
    text, names, fillers = "", [], []
    for _ in range(5):
        group = chance.choice(sorted(_NAMES))
        for word, found in ((chance.choice(_NAMES[group]), names), (chance.choice(_FILLERS), fillers)):
            concepts = (harmonizer.Concept("DB", word.replace(" ", "")),)
            found.append(harmonizer.Span(id, len(text), len(text) + len(word), group, concepts=concepts))
            text += f"{word} "
    return text.strip(), list(zip(names, fillers, strict=True))


def _with_mistakes(pairs, rate, chance):
    for name, filler in pairs:
        if chance.random() >= rate:
            yield name
        elif chance.random() < 0.5:
            yield replace(name, end=filler.end)
        elif chance.random() < 0.5:
            yield filler


def made_up_round(documents=60, shard_size=2000):
    """The first two thirds are the training gold. The last document is empty."""
    chance = random.Random(0)
    texts, found = zip(*(_document(str(n), chance) for n in range(1, documents + 1)), strict=True)
    corpus, pairs = corpus_of(*texts, "", shard_size=shard_size), [pair for own in found for pair in own]
    runs = [
        harmonizer.Run(team, "run", harmonizer.annotate(corpus, _with_mistakes(pairs, rate, chance)))
        for team, rate in TEAMS.items()
    ]
    ids = [str(n) for n in range(1, documents + 1)]
    train, test = (
        on_documents(harmonizer.annotate(corpus, [name for name, _ in pairs]), part)
        for part in (ids[: documents * 2 // 3], ids[documents * 2 // 3 :])
    )
    return SimpleNamespace(corpus=corpus, runs=runs, train=train, test=test)


def on_documents(annotations, ids):
    return only_documents(annotations, np.array([document.id in ids for document in annotations.corpus]))


@cache
def tagging_everything(corpus, *groups):
    spans = (
        harmonizer.Span(document.id, *word.span(), group)
        for document in corpus
        for word in re.finditer(r"\w+", document.text)
        for group in groups
    )
    return harmonizer.Run("everything", "run", harmonizer.annotate(corpus, spans))


def near_copy(annotations, team):
    """Without one span in twenty."""
    chance = random.Random(team)
    spans = (span for span in annotations if chance.random() > 0.05)
    return harmonizer.Run(team, "run", harmonizer.annotate(annotations.corpus, spans))
