"""The options that say which documents a reference covers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

import harmonizer
from calbc.cli.console import err, step
from harmonizer.ingest.lists.documents import read_document_ids


@dataclass(kw_only=True)
class ScoredDocuments:
    whole_corpus: Annotated[
        bool,
        typer.Option("--whole-corpus", help="All documents count. One that the reference lacks is empty."),
    ] = False
    documents: Annotated[
        list[Path] | None,
        typer.Option(
            "--documents",
            metavar="FILE",
            help="The documents with these ids count, one a line. Repeat it for each of several gold files.",
        ),
    ] = None
    listed_documents: Annotated[
        bool, typer.Option("--listed-documents", help="Only the documents that the reference names count.")
    ] = False

    def __post_init__(self) -> None:
        if self.whole_corpus + bool(self.documents) + self.listed_documents > 1:
            raise typer.BadParameter("Give only one of --whole-corpus, --documents and --listed-documents.")

    def apply(
        self, reference: harmonizer.Annotations, *, is_one_of_several: bool = False, as_json: bool = False
    ) -> harmonizer.Annotations:
        """One of several gold files changes only if it cannot list empty documents, and by its own lists."""
        if is_one_of_several and not reference.has_unstated_documents:
            return reference
        if self.whole_corpus or self.listed_documents:
            return harmonizer.as_reference(reference, documents="all" if self.whole_corpus else "listed")
        named, ids = set(reference.documents if self.documents else ()), set[str]()
        for path in self.documents or ():
            with step("Reading", path, as_json=as_json):
                listed = read_document_ids(path, reference.corpus)
            if not is_one_of_several or not named.isdisjoint(listed):
                ids.update(listed)
        if not ids:
            return reference
        if left_out := len(named - ids):
            err.print(f"{left_out:,} of the reference's documents are not in the list, and do not count.")
        return harmonizer.as_reference(reference, documents=ids)
