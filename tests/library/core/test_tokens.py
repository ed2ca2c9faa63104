"""Few words are counted in Python and many in Arrow, with the same result."""

from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from harmonizer.core.frequencies import count_documents
from harmonizer.core.tokens import code_points, tokenise
from tests.library import strategies

TEXT = strategies.text | st.text("aAΣİ -\n")


@given(TEXT)
def test_both_ways_of_numbering_words_agree(text):
    in_python = tokenise(code_points(text))
    expected = in_python.words, in_python.word.tolist()
    with patch("harmonizer.core.tokens._MANY_TOKENS", 0):
        in_arrow = tokenise(code_points(text))
        assert (in_arrow.words, in_arrow.word.tolist()) == expected


@given(st.lists(TEXT, min_size=1, max_size=4))
def test_both_ways_of_counting_documents_agree(texts):
    in_python = count_documents(texts)
    with patch("harmonizer.core.frequencies._MANY_TEXTS", 0):
        assert count_documents(texts) == in_python
