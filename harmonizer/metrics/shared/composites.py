"""Where one side writes a composite as `111+222`, and the other lists the same two ids."""

from dataclasses import replace

import numpy as np

from harmonizer.core.annotations import Named
from harmonizer.core.arrays import kinds_of_rows
from harmonizer.core.composites import members_of
from harmonizer.core.concepts import identity
from harmonizer.core.name_lists import NameLists
from harmonizer.core.spans import Spans


def with_composites_of(reference: Spans, run: Spans) -> Spans:
    """The run, with the reference's concepts on each equal span that has just the same ids.

    Many corpora and tools have no sign for a composite, and list its members as they would alternatives.
    """
    if not any("+" in name for spans in (reference, run) for name in spans.concepts.names):
        return run
    kind = kinds_of_rows(*Spans.stacked([reference.bare(), run.bare()]).keys)
    _, wanted, given = np.intersect1d(kind[: len(reference)], kind[len(reference) :], return_indices=True)
    truth, concepts = reference.concepts.by_span(len(reference)), run.concepts.by_span(len(run))
    for reference_row, run_row in zip(wanted.tolist(), given.tolist(), strict=True):
        if _ids(truth[reference_row]) == _ids(concepts[run_row]):
            concepts[run_row] = truth[reference_row]
    links = NameLists.from_lists([[name for name, _ in listed] for listed in concepts])
    return replace(run, concepts=links)


def _ids(concepts: Named) -> set[str]:
    return {identity(member) for name, _ in concepts for member in members_of(name)}
