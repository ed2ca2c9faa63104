"""Noun phrases as annotations, and how far the runs' spans keep to them."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from harmonizer.analyses.shared.analyser import ALL_RUNS, ANALYSES, Analyser, Input, Inputs, Layout, Role
from harmonizer.analyses.shared.pairs import BOUNDARIES, EDGE_MATCHES, with_share
from harmonizer.analyses.shared.result import Analysis, Layers, Rows, named, signed
from harmonizer.core.annotations import Annotations, common_corpus
from harmonizer.core.arrays import ints
from harmonizer.core.corpus import Corpus, Progress, Shard, no_progress
from harmonizer.core.groups import NOUN_PHRASE, SemanticGroups
from harmonizer.core.problems import printable, quoted, refusal
from harmonizer.core.signature import digest_of
from harmonizer.core.spans import Spans
from harmonizer.core.tokens import without_edge_spaces
from harmonizer.core.trimming import STOP_WORDS, bare_table
from harmonizer.disk.streams import StrPath
from harmonizer.ingest.reading import read
from harmonizer.metrics.shared.scores import Matched, Score, totals

SPACY_MODEL = "en_core_web_sm"
SPANS_IN_PHRASES, PHRASES_IN_SPANS = "spans in phrases", "phrases in spans"


@ANALYSES.register("phrases")
class Phrases(Analyser):
    """Measure how far the runs' spans keep to noun phrases."""

    label = "Noun phrases"
    position = 70
    question = "Do the spans keep to noun phrases?"
    inputs = (ALL_RUNS, Input("phrases", Role.PHRASES, "Noun phrases"))
    layouts = (
        Layout(
            "compliance",
            "Spans and noun phrases",
            "name",
            "covered_share covered",
            "direction",
            "match",
            about="The percentage (and number) of the first kind that equal one of the second (exact), "
            "or lie within one (nested).",
            chart="bars",
            charted="covered_share",
        ),
    )

    def run(self, given: Inputs) -> Analysis:
        return phrase_compliance(
            given["runs"], given["phrases"], stop_words=given.stop_words, progress=given.progress
        )


def read_phrases(path: StrPath, corpus: Corpus) -> Annotations:
    """The noun phrases of a file: its `<c>` chunks, or its spans labelled NP. Raises `InputError`."""
    return _checked(read(path, corpus, groups=SemanticGroups([NOUN_PHRASE])))


def _checked(phrases: Annotations) -> Annotations:
    if not len(phrases):
        raise refusal("no-phrases", "There are no noun phrases.")
    return phrases


def find_phrases(
    corpus: Corpus, *, model: StrPath = SPACY_MODEL, progress: Progress = no_progress
) -> Annotations:
    """The noun chunks that a spaCy model, given by name or folder, finds. It needs `calbc[spacy]`."""
    try:
        import spacy

        pipeline = spacy.load(model, exclude=["ner", "lemmatizer"])
    except (ImportError, OSError, ValueError) as error:
        raise refusal(
            "no-spacy", f"Cannot load {quoted(str(model), 200)}: {printable(str(error), 200)}"
        ) from None
    if "parser" not in pipeline.pipe_names:
        raise refusal("no-spacy", f"{quoted(str(model), 200)} has no parser, which noun chunks need.")
    tables = [_chunks(pipeline, shard) for shard in corpus.shards(progress)]
    digest = digest_of([corpus.digest, *(pipeline.meta[key] for key in ("lang", "name", "version"))])
    return Annotations.of_mentions(corpus, digest, tables)


def _chunks(pipeline: Any, shard: Shard) -> Spans:
    # A section at a time, so that a title never runs on into its abstract.
    sections = (
        (shard.text[start : min(end, start + pipeline.max_length)], start)
        for origin, document in zip(shard.document_starts.tolist(), shard.documents, strict=True)
        for start, end in ((origin + section.start, origin + section.end) for section in document.sections)
    )
    edges = ints(
        origin + edge
        for parsed, origin in pipeline.pipe(sections, as_tuples=True, batch_size=64)
        for chunk in parsed.noun_chunks
        for edge in (chunk.start_char, chunk.end_char)
    )
    start, end = without_edge_spaces(shard.characters, edges[::2], edges[1::2])
    return shard.spans_at(start, end, NOUN_PHRASE).where(start < end).merged()


def phrase_compliance(
    layers: Layers,
    phrases: Annotations,
    *,
    stop_words: Collection[str] = STOP_WORDS,
    progress: Progress = no_progress,
) -> Analysis:
    """Each run's boundaries against the noun phrases, in the documents that both cover.

    For `spans in phrases` the run is the reference, and for `phrases in spans` the phrases are.
    """
    layers, counts = named(layers), defaultdict[tuple[str, str], list[Score]](list)
    for shard in common_corpus([*layers.values(), _checked(phrases)]).shards(progress):
        chunks = bare_table(shard, phrases, stop_words).ungrouped(BOUNDARIES)
        for name, layer in layers.items():
            spans = bare_table(shard, layer, stop_words).ungrouped(BOUNDARIES)
            spans = spans.in_documents(phrases.covered)
            counts[name, SPANS_IN_PHRASES] += Matched(shard, spans, chunks, EDGE_MATCHES).scores()
            seen = chunks.in_documents(layer.seen)
            counts[name, PHRASES_IN_SPANS] += Matched(shard, seen, spans, EDGE_MATCHES).scores()
    rows: Rows = [
        {"name": name, "direction": direction} | {k: v for k, v in with_share(score).items() if k != "group"}
        for (name, direction), scores in counts.items()
        for score in totals(scores, [BOUNDARIES], EDGE_MATCHES)
        if score.group == BOUNDARIES
    ]
    return Analysis("phrases", signed([*layers.values(), phrases], stop_words), {"compliance": rows})
