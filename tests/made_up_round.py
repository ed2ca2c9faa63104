"""Runs to add to the library's sample round, and parts of its layers."""

import random
import re
from functools import cache

import numpy as np

import harmonizer
from harmonizer.core.excerpts import only_documents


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
