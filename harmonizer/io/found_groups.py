"""Taking the groups from a file, instead of from a list."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import islice
from os import PathLike
from pathlib import Path

from harmonizer.core.corpus import Corpus
from harmonizer.core.groups import SemanticGroups
from harmonizer.core.label_groups import Stated, groups_for_labels
from harmonizer.core.problems import InputError, ProblemLog
from harmonizer.io.collector import collector_paused
from harmonizer.io.corpus_indexes import IdIndex
from harmonizer.io.format import FORMATS, Format
from harmonizer.io.input_reader import InputReader
from harmonizer.io.raw import ReadRequest
from harmonizer.io.receipts import Receipt
from harmonizer.io.streams import StrPath

_SAMPLED_DOCUMENTS = 200


def groups_in(
    path: StrPath | Iterable[StrPath] | Mapping[StrPath, str | Format | None],
    corpus: Corpus,
    *,
    as_spelt: bool = False,
    labels: Mapping[str, str] | None = None,
    default: str | None = None,
    format: str | Format | None = None,
) -> SemanticGroups:
    """The groups under which these files lose no label, and no two labels of one file are merged.

    They are the four standard groups, one for each label that means none of those, and one for each label
    that a file tells from a synonym, as `DNA` from `protein`. With `as_spelt`, they are the files' own groups
    alone, so `Disease` keeps its name. Synonyms in different files are one group, in any order of the files.

    `path` is one file, several, or a mapping from each to its format. `labels` and `default` are those of
    `SemanticGroups`. Raises `InputError`.
    """
    paths = [path] if isinstance(path, str | PathLike) else path
    formats = paths if isinstance(paths, Mapping) else dict.fromkeys(paths, format)
    files = [_stated_in(file, corpus, its_format) for file, its_format in formats.items()]
    return groups_for_labels(files, as_spelt=as_spelt, labels=labels, default=default)


def _stated_in(path: StrPath, corpus: Corpus, format: str | Format | None) -> list[Stated]:
    log, request = ProblemLog(), ReadRequest(None if format is None else str(FORMATS.create(format)))
    sources = InputReader(path, request, log, ids=IdIndex(corpus))
    stated: dict[tuple[str, tuple[str, ...], str], None] = {}
    try:
        with collector_paused(), closing(sources.documents()) as documents:
            for source in documents:
                label_sets = dict.fromkeys([*source.label_sets, *(own.label_set for own in source.mentions)])
                alternatives = (found for label_set in label_sets for found in label_set.alternatives)
                stated |= {(found.label, found.types, found.namespace): None for found in alternatives}
    except InputError as error:
        log.raise_errors(error)
    log.raise_errors()
    return [Stated(*fields) for fields in stated]


def widened_groups(
    groups: SemanticGroups,
    path: StrPath,
    corpus: Corpus,
    receipt: Receipt,
    *,
    format: str | Format | None = None,
) -> SemanticGroups:
    """The groups with which a file gave this receipt, and the file's own. The same if it has no others.

    Only in a silver standard is a label such as `DNA` a group of its own, and not a name for PRGE: any other
    file that calbc wrote may be a corpus that a system has since annotated with its labels.
    """
    # A pipe cannot be read again.
    if receipt.labels <= set(groups.names) or not (Path(path).is_file() or Path(path).is_dir()):
        return groups
    as_spelt = receipt.is_own and _names_teams(path, format)
    if not as_spelt and "unknown-label" not in receipt.left_out:
        return groups
    labels, default = groups.settings["labels"], groups.settings["default_group"]
    found = groups_in(path, corpus, as_spelt=as_spelt, labels=labels, default=default, format=format)
    if set(found.names) <= set(groups.names):
        return groups
    names = [*groups.names, *found.names]
    return SemanticGroups(names, labels=found.settings["labels"], default=default, as_spelt=True)


def _names_teams(path: StrPath, format: str | Format | None) -> bool:
    request = ReadRequest(None if format is None else str(FORMATS.create(format)), provenance=True)
    with closing(InputReader(path, request, ProblemLog()).documents()) as documents:
        return any(
            provenance.teams
            for source in islice(documents, _SAMPLED_DOCUMENTS)
            for label_set in (*source.label_sets, *(own.label_set for own in source.mentions))
            for provenance in label_set.provenance
        )
