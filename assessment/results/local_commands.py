"""The `calbc` commands that do on a team's own machine what a round does on the server."""

import shlex

from assessment.models import Gold, Release, Round
from harmonizer import stop_words_of
from harmonizer.metrics.shared.metric import DEFAULT_METRICS

STOP_WORDS_FILE = "stop-words.txt"


def _reading_options(round: Round, groups: tuple[str, ...]) -> list[str]:
    options = ["--corpus", f"{round.slug}-corpus.xml.gz", "--groups", ",".join(groups)]
    for label, group in round.semantic_groups.settings["labels"].items():
        options += ["--group", f"{label}={group}"]
    if round.default_group:
        options += ["--default-group", round.default_group]
    if round.language != "en":
        options += ["--language", round.language]
    if not round.trimmed_words:
        options.append("--no-trim")
    elif round.trimmed_words != stop_words_of(round.language):
        options += ["--stop-words", STOP_WORDS_FILE]
    return options if round.keep_parts else [*options, "--outer-extents"]


def validate_command(round: Round) -> str:
    options = _reading_options(round, round.semantic_groups.names)
    return shlex.join(["calbc", "validate", "my-run.xml", *options])


def score_command(round: Round, release: Release | None, *, names_gold: bool) -> str:
    """Against the round's official `release`. Hidden gold gets a name that says nothing of its file."""
    groups = round.semantic_groups.names
    if round.ranks_by_gold:
        gold = round.gold.filter(standard=release).first() if release and names_gold else None
        options = ["--reference", gold.file_name if gold else "gold.xml", *_documents_option(gold)]
    else:
        groups = tuple(sorted(release.stored["counts"])) if release else groups
        options = ["--reference", f"{release.file_stem if release else 'silver'}.xml.gz"]
        options += ["--documents", "hidden-ids.txt"] if round.hidden_documents else []
    options += _reading_options(round, groups)
    if round.trimmed_words and STOP_WORDS_FILE not in options:
        options.append("--trim")
    if round.metric not in DEFAULT_METRICS:
        options += ["--metric", round.metric]
    if release and release.equivalents:
        options += ["--equivalents", "equivalents.tsv"]
    return shlex.join(["calbc", "score", "my-run.xml", *options])


def _documents_option(gold: Gold | None) -> list[str]:
    if gold is None or not (gold.documents or gold.has_unstated_documents):
        return []
    if gold.documents == Gold.Documents.IDS:
        return ["--documents", "scored-ids.txt"]
    return ["--whole-corpus" if gold.documents == Gold.Documents.ALL else "--listed-documents"]
