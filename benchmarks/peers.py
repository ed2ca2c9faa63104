"""Scoring, voting and the CRF beside the libraries that people use for them. Peers run on a sample."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import harmonizer
from benchmarks.loaded import LoadedRound
from benchmarks.timing import Figure, best_in_turns
from harmonizer.core.excerpts import Excerpt
from harmonizer.core.runs import in_order, trimmed_tables
from harmonizer.methods.shared.method import Training
from harmonizer.methods.totum import training
from harmonizer.methods.totum.sequences import TAGS, WINDOW, Sequences

_SAMPLE, _SKWEAK_SAMPLE = 1500, 150


def measure(round: LoadedRound, scratch: Path) -> Iterator[Figure]:
    yield from (_scoring(round), _voting(round), _tagging(round, scratch))


def _speed_up(
    name: str, target: int, ours: tuple[Callable[[], object], int], theirs: tuple[Callable[[], object], int]
) -> Figure:
    times = best_in_turns(ours[0], theirs[0])
    own, peer = ours[1] / times[0], theirs[1] / times[1]
    return Figure(name, own / peer, target, f"{own:,.0f} and {peer:,.0f} abstracts/s", more_is_better=True)


def _first(round: LoadedRound, documents: int) -> Excerpt:
    return Excerpt(round.corpus, np.arange(len(round.corpus)) < documents)


def _by_document(layer: harmonizer.Annotations) -> list[list[harmonizer.Span]]:
    found = defaultdict[str, list[harmonizer.Span]](list)
    for span in layer:
        found[span.document].append(span)
    return [found[id] for id in layer.corpus.ids]


def _scoring(round: LoadedRound) -> Figure:
    from nervaluate import Evaluator

    run, silver = round.runs[0].annotations, harmonizer.harmonize(round.runs).annotations
    sample = _first(round, _SAMPLE)
    true, predicted = (
        [[{"label": s.group, "start": s.start, "end": s.end - 1} for s in spans] for spans in documents]
        for documents in (_by_document(sample.of(layer)) for layer in (silver, run))
    )
    # nervaluate trims nothing, so neither do we.
    ours = partial(harmonizer.score, run, silver, matches=["exact", "nested"], stop_words=())

    def theirs() -> None:
        Evaluator(true, predicted, tags=list(silver.counts), loader="dict").evaluate()

    return _speed_up(
        "Scores, times nervaluate's speed", 150, (ours, len(round.corpus)), (theirs, len(sample))
    )


def _voting(round: LoadedRound) -> Figure:
    """Groups may overlap, which one BIO sequence cannot hold, so the same job takes a voter a group."""
    sample, groups = _first(round, _SKWEAK_SAMPLE), {g for run in round.runs for g in run.annotations.counts}
    layers = {str(run): _by_document(sample.of(run.annotations)) for run in round.runs}
    voters = [_skweak_voter(sample, layers, [group]) for group in sorted(groups)]
    ours = partial(harmonizer.harmonize, round.runs, stop_words=()), len(round.corpus)
    theirs = (lambda: [vote() for vote in voters]), len(sample)
    figure = _speed_up("Consensus, times skweak's speed", 500, ours, theirs)
    flat = _speed_up("", 0, ours, (_skweak_voter(sample, layers, sorted(groups)), len(sample)))
    return figure._replace(detail=f"{figure.detail}; {flat.value:.0f} times one voter for all groups")


def _skweak_voter(
    sample: Excerpt, layers: dict[str, list[list[harmonizer.Span]]], groups: list[str]
) -> Callable[[], None]:
    """Tokenising and attaching the spans happen here, outside the timing."""
    import spacy
    from skweak.voting import SequentialMajorityVoter

    documents = list(spacy.blank("en").pipe(document.text for document in sample))
    for name, layer in layers.items():
        for document, spans in zip(documents, layer, strict=True):
            own = (span for span in spans if span.group in groups)
            found = [document.char_span(s.start, s.end, s.group, alignment_mode="expand") for s in own]
            document.spans[name] = spacy.util.filter_spans(found)
    voter = SequentialMajorityVoter("vote", groups)

    def vote() -> None:
        if not sum(len(document.spans["vote"]) for document in voter.pipe(documents)):
            raise SystemExit("skweak's voter found no spans.")

    return vote


def _tagging(round: LoadedRound, scratch: Path) -> Figure:
    """The peer is given our tokens, and only makes its features and predicts."""
    runs, sample = in_order(round.runs), _first(round, _SAMPLE)
    sampled, model = [replace(run, annotations=sample.of(run.annotations)) for run in runs], round.totum

    def gather(
        runs: list[harmonizer.Run], gold: list[harmonizer.Annotations], group: str
    ) -> training.Examples:
        return training.gather(Training(runs, gold, harmonizer.STOP_WORDS), group, keeps_to_runs=False)

    peers: dict[str, tuple[Any, list[Any]]] = {}
    for group in model.training["groups"]:
        (scratch / group).mkdir()
        learnt = gather(runs, round.train, group)
        crf = training.fit(learnt, scratch / group, c1=model.training["c1"], c2=model.training["c2"])
        found = gather(sampled, [sampled[0].annotations], group)
        # Words go by the numbers that they had in training.
        number = np.array([learnt.words.get(word, -1) for word in found.words])
        words = len(WINDOW)
        peers[group] = crf, [np.hstack([number[rows[:, :words]], rows[:, words:]]) for rows in found.features]
    labels: dict[str, Any] = {}

    def theirs() -> None:
        for group, (crf, sentences) in peers.items():
            labels[group] = crf.predict([training.feature_names(sentence) for sentence in sentences])

    ours = partial(harmonizer.harmonize, runs, method=model)
    name = "Totum, times sklearn-crfsuite's speed"
    figure = _speed_up(name, 5, (ours, len(round.corpus)), (theirs, len(sample)))
    for group, sentences in labels.items():
        if [label[1] for sentence in sentences for label in sentence] != _our_tags(model, sampled, group):
            raise SystemExit(f"Our {group} labels differ from sklearn-crfsuite's.")
    return figure._replace(detail=f"{figure.detail}, identical labels")


def _our_tags(model: harmonizer.Model, runs: list[harmonizer.Run], group: str) -> list[str]:
    found: list[str] = []
    for shard in runs[0].annotations.corpus.shards():
        tables = trimmed_tables(shard, runs, harmonizer.STOP_WORDS)
        sequences = Sequences(shard, tables)
        tags = [sequences.tags(table.in_groups([group]))[0] for table in tables]
        found += [
            TAGS[t] for t in model.learnt[group].predict(sequences, tags, sequences.sentence_starts(tags))
        ]
    return found
