"""A list of the documents that are scored."""

from harmonizer.core.corpus import Corpus
from harmonizer.core.problems import quoted, refusal
from harmonizer.io import archives
from harmonizer.io.corpus_indexes import IdIndex
from harmonizer.io.streams import StrPath, opened

_HEADINGS = frozenset(
    ["id", "ids", "document", "documents", "document_id", "doc_id", "pmid", "pmids", "filename"]
)


def read_document_ids(path: StrPath, corpus: Corpus) -> list[str]:
    """The distinct ids of a file with one a line. Raises `InputError` for one that the corpus lacks.

    Blank lines, `#` comments, a heading such as `pmid`, and a spreadsheet's quotes are passed over.
    """
    known, ids = IdIndex(corpus), dict[str, None]()
    with opened(path) as stream:
        if archives.is_archive(stream):
            raise refusal("unknown-format", "This is an archive or a workbook. Save the list as text.")
        for number, line in enumerate(stream.lines(), start=1):
            id = line.strip() if line.strip() in known else line.strip().rstrip(",;").strip('"')
            if id in known:
                ids[id] = None
            elif id and not id.startswith("#") and (ids or id.lower() not in _HEADINGS):
                message = f"The corpus has no document {quoted(id)}. Give one id on each line."
                raise refusal("unknown-document", message, line=number)
    if not ids:
        raise refusal("bad-setting", "The file lists no documents.")
    return list(ids)
