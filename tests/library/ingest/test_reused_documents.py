import harmonizer
from harmonizer.plugins import FORMATS, Format, RawDocument, RawMention, parse_columns


def test_a_plugin_may_yield_the_same_document_again(small, register, folder):
    document = next(iter(small.corpus))
    word = document.text.split()[0]
    kept = RawDocument(document.id, mentions=[RawMention(0, len(word), word, parse_columns("PRGE", ""))])

    class Cached(Format):
        """One document, whatever the file."""

        def read(self, stream, log, request):
            yield kept

    register(FORMATS, Cached)
    for _ in range(2):
        _, receipt = harmonizer.validate(folder.file("x\n"), small.corpus, format="trial", stop_words=())
        assert receipt.mentions == 1
