"""The methods that learn from gold: training one, and loading what was trained."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from harmonizer.core.annotations import Annotations, common_corpus
from harmonizer.core.corpus import Progress, no_progress
from harmonizer.core.problems import quoted, refusal
from harmonizer.core.runs import Run, voters
from harmonizer.core.signature import VERSION, trim_setting
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.io.streams import StrPath
from harmonizer.methods.shared import model as model_file
from harmonizer.methods.shared.reliability import Reliabilities, learn_reliabilities
from harmonizer.methods.stacked.model import STACKED, Stacked
from harmonizer.methods.stacked.training import train_stacked
from harmonizer.methods.totum.model import TOTUM, TOTUM_ID, Totum
from harmonizer.methods.totum.training import train_totum

TRAINED_METHODS = (TOTUM, TOTUM_ID, STACKED)


def train(
    runs: Iterable[Run],
    gold: Iterable[Annotations],
    *,
    method: str = TOTUM,
    stop_words: Collection[str] = STOP_WORDS,
    c1: float = 0.05,
    c2: float = 0.5,
    progress: Progress = no_progress,
    _reliabilities: Reliabilities | None = None,
) -> Totum | Stacked:
    """Train `totum`, `totum-id` or `stacked` on one or several gold corpora. Raises `InputError`.

    Each group learns from the documents of the gold corpora that annotate it.
    `c1` and `c2` are Totum's L1 and L2 penalties.
    """
    runs, gold = voters(runs), list(gold)
    if method not in TRAINED_METHODS:
        raise refusal("bad-setting", f"{quoted(method)} cannot be trained: use {', '.join(TRAINED_METHODS)}.")
    corpus = common_corpus([*(run.annotations for run in runs), *gold])
    groups = sorted({group for layer in gold for group in layer.counts})
    if not groups:
        raise refusal("empty-gold", "The gold has no spans to learn from.")
    record = {
        "version": VERSION,
        "corpus": corpus.digest,
        "gold": sorted(layer.digest for layer in gold),
        "documents": int(np.any([layer.covered for layer in gold], axis=0).sum()),
        "groups": groups,
        "trim": trim_setting(stop_words),
    }
    if method == STACKED:
        reliabilities = _reliabilities or learn_reliabilities(runs, stop_words)
        return train_stacked(runs, gold, record, reliabilities, stop_words=stop_words, progress=progress)
    return train_totum(
        runs, gold, record, method=method, stop_words=stop_words, c1=c1, c2=c2, progress=progress
    )


def load_model(path: StrPath) -> Totum | Stacked:
    """A saved model of any trained method. Raises `InputError` if the file is not a whole one."""
    builders: dict[str, Callable[[dict[str, Any]], Totum | Stacked]] = {
        TOTUM: Totum._from_dict,
        TOTUM_ID: Totum._from_dict,
        STACKED: Stacked._from_dict,
    }
    return model_file.load(path, builders)
