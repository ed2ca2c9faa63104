import pytest
from hypothesis import given

import harmonizer
from harmonizer.core.sentences import with_sentences
from tests.builders import codes_of, corpus_of, iexml
from tests.library import strategies


@pytest.mark.parametrize(
    ("language", "mention", "kept"),
    [
        ("es", "La fiebre de", "fiebre"),
        ("Spanish", "estado epiléptico", "estado epiléptico"),
        ("DE", "über der Niere", "Niere"),
        ("en", "la fiebre", "la fiebre"),
        ("es", "a nivel hepático", "a nivel hepático"),
        ("none", "a nivel hepático", "a nivel hepático"),
    ],
)
def test_a_language_picks_the_stop_words(folder, language, mention, kept):
    (span,) = folder.read(iexml(f'<e id="DISO">{mention}</e>'), stop_words=harmonizer.stop_words_of(language))
    assert span.text == kept


def test_every_language_has_a_list_of_its_own():
    lists = {harmonizer.stop_words_of(code) for code in harmonizer.LANGUAGES}
    assert len(lists) == len(harmonizer.LANGUAGES)
    assert harmonizer.stop_words_of("en") is harmonizer.STOP_WORDS


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("de", ["Am 3. Mai kam 🧬 z.B. Fieber.", "Danach ging er."]),
        ("none", ["Am 3. Mai kam 🧬 z.B. Fieber. Danach ging er."]),
    ],
)
def test_a_language_picks_the_sentence_splitter(folder, language, sentences):
    (document,) = harmonizer.read_corpus(folder.file(iexml(" ".join(sentences))), language=language)
    assert [document.text[start:end] for start, end in document.sentences] == sentences


@given(strategies.text)
def test_sentences_hold_all_of_the_text_once(text):
    (document,) = corpus_of(f"{text}. ¿{text}?\n\n{text}")
    for language in harmonizer.LANGUAGES.keys() - {"en"}:
        found = "".join(
            document.text[start:end] for start, end in with_sentences(document, language).sentences
        )
        assert "".join(found.split()) == "".join(document.text.split())


def test_an_unknown_language_is_refused(folder):
    assert codes_of(harmonizer.stop_words_of, "xx") == ["bad-setting"]
    assert codes_of(harmonizer.read_corpus, folder.file(iexml("x")), language="xx") == ["bad-setting"]
