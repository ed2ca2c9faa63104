from datetime import datetime
from typing import Any

from django import forms

from assessment import deadlines
from assessment.common.forms import FileForm
from assessment.models import Corpus, Round, Upload
from assessment.models.rounds import LANGUAGE_CHOICES
from assessment.rounds.settings import CorpusChoice

_CORPUS_HELP = "PubMed XML, IeXML or any format with text; it may be packed. Annotations in it are ignored."


class NewRoundForm(FileForm):
    title = forms.CharField(max_length=200)
    file = forms.FileField(label="Corpus file", required=False, help_text=_CORPUS_HELP)
    corpus = CorpusChoice(
        Corpus.objects.filter(state=Upload.State.ACCEPTED), label="Or a corpus that is loaded", required=False
    )

    rank_against = forms.ChoiceField(choices=Round.RankAgainst.choices, required=False)
    hides_half = forms.BooleanField(
        label="Hide the answers for the second half of the corpus, and score the runs there",
        initial=True,
        required=False,
        help_text="Otherwise teams can download all the answers that they are scored on.",
    )
    is_final_test = forms.BooleanField(
        label="This is a final test: keep the leaderboard blind until you show the results",
        initial=True,
        required=False,
        help_text="Untick it for a development phase, in which teams see each score at once.",
    )
    language = forms.ChoiceField(
        label="Language of the corpus file", choices=LANGUAGE_CHOICES, initial="en", required=False
    )

    def clean(self) -> None:
        super().clean()
        if not self.errors and bool(self.cleaned_data["file"]) == bool(self.cleaned_data["corpus"]):
            raise forms.ValidationError("Give one corpus: a file, or one that is loaded.")


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class RoundFileForm(forms.Form):
    toml = forms.FileField(label="TOML file")
    named = forms.Field(
        label="The files that it names",
        required=False,
        widget=_SeveralFiles,
        help_text="The corpus, gold and seed runs. They are matched by name.",
    )
    folder = forms.Field(
        label="Or the folder that holds them",
        required=False,
        widget=_SeveralFiles({"webkitdirectory": True}),
        help_text="For files in several folders. Only those that the TOML file names are sent.",
    )
    paths = forms.CharField(required=False, widget=forms.HiddenInput)


class CorpusForm(FileForm):
    file = forms.FileField(label="Corpus file", help_text=_CORPUS_HELP)


class SeedForm(FileForm):
    system = forms.CharField(max_length=80, help_text="Each system has one vote, like a team.")
    file = forms.FileField(label="Run file")


class ValidIdsForm(forms.Form):
    file = forms.FileField(
        label="List of ids", help_text="One id a line, or a table with the ids in its first column."
    )


class EquivalentsForm(forms.Form):
    file = forms.FileField(label="Equivalent ids", help_text="An SSSOM table, or two ids a line.")


class ExtensionForm(forms.Form):
    until = forms.CharField(label="Extended deadline", required=False)

    def __init__(self, round: Round, extension: datetime | None, data: Any) -> None:
        self._zone = deadlines.zone(round.time_zone)
        super().__init__(data, initial={"until": extension and deadlines.written(extension, self._zone)})
        self.fields["until"].help_text = f"A day, or a day and a time, in {round.time_zone}. Empty: none."

    def clean_until(self) -> datetime | None:
        return deadlines.parse(text, self._zone) if (text := self.cleaned_data["until"]) else None
