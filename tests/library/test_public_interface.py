"""What programs may rely on. A line here may be added, but never changed or removed."""

import inspect

import pytest

import harmonizer

CALLS = {
    "read_corpus": "path * shard_size progress",
    "read": "path corpus * groups offsets",
    "validate": "path corpus * groups stop_words offsets progress",
    "annotate": "corpus spans * groups",
    "write": "annotations path * format progress",
    "score": "run reference * stop_words whole_corpus progress",
    "harmonize": "runs * method stop_words progress",
    "train": "runs gold * method stop_words c1 c2 progress",
    "load_model": "path *",
    "Weighted": "* min_confidence",
    "Concept": "namespace identifier semantic_types *",
    "Consensus": "* votes agree boundary reach",
    "Run": "team name annotations *",
    "SemanticGroups": "names * labels default",
    "Span": "document start end group text concepts concept_votes teams *",
}
RESULTS = "Annotations Corpus Document InputError Problem Receipt Report Score SilverStandard Stacked Totum"


def test_nothing_is_exported_by_accident():
    assert set(harmonizer.__all__) == {*CALLS, *RESULTS.split(), "STOP_WORDS"}


@pytest.mark.parametrize("name", CALLS)
def test_arguments_keep_their_names_and_places(name):
    positional, keywords = (part.split() for part in CALLS[name].split("*"))
    parameters = list(inspect.signature(getattr(harmonizer, name)).parameters)
    assert parameters[: len(positional)] == positional
    assert set(keywords) <= set(parameters)
