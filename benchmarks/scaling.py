"""A real round, repeated under new document ids until it has a chosen size."""

import gzip
import math
import re
from pathlib import Path

from harmonizer.files import RoundFolder, round_folder

_ARTICLE = re.compile(rb"<PubmedArticle>.*?</PubmedArticle>", re.DOTALL)
_CONCEPT = re.compile(rb'(?<=["|])(\w+):(?=\w)')


def scale(source: RoundFolder, target: Path, abstracts: int) -> RoundFolder:
    """The round's files must be gzipped inline IeXML, each with every document in the corpus's order."""
    _repeat(source.corpus, target / "corpus.xml.gz", abstracts)
    for team, name, path in source.runs:
        _repeat(path, target / "runs" / team / f"{name}.xml.gz", abstracts)
    # Real gold does not grow with the corpus, so it covers the first copy only.
    for path in (*source.gold_train, *source.gold_test):
        _repeat(path, target / path.name)
    return round_folder(target)


def _repeat(source: Path, target: Path, abstracts: int | None = None) -> None:
    articles = _ARTICLE.findall(gzip.decompress(source.read_bytes()))
    target.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(target, "wb", compresslevel=4) as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<PubmedArticleSet>\n')
        total = abstracts or len(articles)
        for copy, first in enumerate(range(0, total, len(articles))):
            # Distinct concepts grow with the square root of the size, as words do in real text.
            # Plain copies would flatter the reader, which parses each distinct label once.
            if (root := math.isqrt(copy)) ** 2 == copy:
                varied = [_CONCEPT.sub(rb"\1:%d-" % root, article) + b"\n" for article in articles]
            renamed = (own.replace(b"<PMID>", b"<PMID>%d-" % copy, 1) for own in varied[: total - first])
            file.write(b"".join(renamed))
        file.write(b"</PubmedArticleSet>\n")
