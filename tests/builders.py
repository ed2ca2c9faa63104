"""Small inputs, written the way a test wants to read them."""

import gzip
from itertools import count

import pytest

import harmonizer
from harmonizer.core.corpus import Section

S = "IL-2 gene activates STAT5 in mice."
IL2, IL2_GENE, GENE, ACTIVATES, STAT5, MICE = (0, 4), (0, 9), (5, 9), (10, 19), (20, 25), (29, 33)


def citation(title, *abstract, id="1"):
    sections = "".join(f"<AbstractText>{section}</AbstractText>" for section in abstract)
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{id}</PMID><Article><ArticleTitle>{title}</ArticleTitle>"
        f"<Abstract>{sections}</Abstract></Article></MedlineCitation></PubmedArticle>"
    )


def article_set(*citations):
    """The first citation is on line 2."""
    return "\n".join(["<PubmedArticleSet>", *citations, "</PubmedArticleSet>\n"])


def iexml(*titles):
    """Documents 1, 2 and so on, on lines 2, 3 and so on."""
    return article_set(*(citation(title, id=number) for number, title in enumerate(titles, start=1)))


def tagged(*extents, text=S, id=":::PRGE"):
    for start, end in sorted(extents, reverse=True):
        text = f'{text[:start]}<e id="{id}">{text[start:end]}</e>{text[end:]}'
    return text


def corpus_of(*texts, shard_size=2000):
    documents = [
        harmonizer.Document(str(number), text, (Section(0, len(text)),))
        for number, text in enumerate(texts, start=1)
    ]
    return harmonizer.Corpus(documents, shard_size=shard_size)


def layer(corpus, *extents):
    """An extent is (start, end), for PRGE in document 1, or (document, start, end, group)."""
    spans = (("1", *extent, "PRGE") if len(extent) == 2 else extent for extent in extents)
    return harmonizer.annotate(corpus, [harmonizer.Span(*span) for span in spans])


def extents(annotations):
    return [(span.start, span.end) for span in annotations]


def places(annotations):
    return {(span.document, span.start, span.end, span.group) for span in annotations}


def described(annotations):
    return [(span.text, span.group, *map(str, span.concepts)) for span in annotations]


def problems_of(function, *arguments, **options):
    with pytest.raises(harmonizer.InputError) as caught:
        function(*arguments, **options)
    return caught.value.problems


def codes_of(function, *arguments, **options):
    return [problem.code for problem in problems_of(function, *arguments, **options)]


class Folder:
    def __init__(self, path):
        self.path, self._numbers = path, count()

    def file(self, content, name=None):
        path = self.path / (name or f"file{next(self._numbers)}")
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content.encode() if isinstance(content, str) else content
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
        return path

    def validate(self, content, corpus=None, **options):
        """Untrimmed unless asked, and against the file's own text unless a corpus is given."""
        path = self.file(content)
        corpus = harmonizer.read_corpus(path) if corpus is None else corpus
        return harmonizer.validate(path, corpus, **{"stop_words": ()} | options)

    def read(self, content, corpus=None, **options):
        return self.validate(content, corpus, **options)[0]
