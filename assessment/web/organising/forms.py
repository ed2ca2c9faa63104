from datetime import datetime
from typing import Any

from django import forms

from assessment import deadlines
from assessment.actions.plugin_fields import PluginChoice, PluginFields
from assessment.actions.round_settings import CorpusChoice
from assessment.models import Challenge, Corpus, Gold, Round, Upload
from assessment.models.rounds import LANGUAGE_CHOICES
from assessment.web.forms import FileForm
from harmonizer.pipeline import Scope
from harmonizer.plugins import METHODS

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


class GoldForm(FileForm):
    role = forms.ChoiceField(choices=Gold.Role.choices)
    file = forms.FileField(label="Gold file", help_text="Annotations on some documents of the corpus.")


class DocumentsForm(forms.Form):
    documents = forms.ChoiceField(
        label="Which documents does it stand for?", choices=Gold.Documents.choices, widget=forms.RadioSelect
    )
    ids = forms.FileField(label="List of ids", required=False, help_text="One a line.")


class HandoutForm(forms.Form):
    name = forms.CharField(label="What it is", max_length=200, required=False)
    file = forms.FileField(label="File to hand out")


class ValidIdsForm(forms.Form):
    file = forms.FileField(
        label="List of ids", help_text="One id a line, or a table with the ids in its first column."
    )


class EquivalentsForm(forms.Form):
    file = forms.FileField(label="Equivalent ids", help_text="An SSSOM table, or two ids a line.")


class AnnouncementForm(forms.Form):
    title = forms.CharField(max_length=200)
    text = forms.CharField(
        max_length=20_000, required=False, widget=forms.Textarea({"rows": 5}), help_text="Markdown."
    )
    mail = forms.BooleanField(label="Also mail it to the teams that take part", required=False)


class ChallengeForm(forms.ModelForm[Challenge]):
    class Meta:
        model = Challenge
        fields = ["title", "slug", "description"]


class ExtensionForm(forms.Form):
    until = forms.CharField(label="Extended deadline", required=False)

    def __init__(self, round: Round, extension: datetime | None, data: Any) -> None:
        self._zone = deadlines.zone(round.time_zone)
        super().__init__(data, initial={"until": extension and deadlines.written(extension, self._zone)})
        self.fields["until"].help_text = f"A day, or a day and a time, in {round.time_zone}. Empty: none."

    def clean_until(self) -> datetime | None:
        return deadlines.parse(text, self._zone) if (text := self.cleaned_data["until"]) else None


def _note(*, required: bool) -> forms.CharField:
    return forms.CharField(
        label="What this version corrects",
        required=required,
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
        help_text="Shown with the release.",
    )


class CorrectionForm(FileForm):
    file = forms.FileField(label="Corrected file")
    scope = forms.ChoiceField(
        label="What the file holds",
        choices={
            "": "Tell it from the file. A table of the whole release loses the rows that you deleted.",
            Scope.DOCUMENTS.value: "Some documents, each with all its spans. The others stay as they are.",
            Scope.WHOLE.value: "The whole release. A document that is not in the file loses its spans.",
            Scope.ADDITIONS.value: "Only spans to add. Nothing is removed.",
        },
        initial="",
        required=False,
        widget=forms.RadioSelect,
    )
    note = _note(required=True)

    def clean_scope(self) -> Scope | None:
        return Scope(scope) if (scope := self.cleaned_data["scope"]) else None


class BuildForm(forms.Form):
    method = PluginChoice(
        choices={name: f"{method.label}: {method.help()}" for name, method in METHODS.items()},
        widget=forms.RadioSelect,
    )
    silver_trained_vote = forms.BooleanField(
        label="Let runs that were trained on the silver standard vote", required=False
    )

    def __init__(self, data: Any, *, is_correction: bool, preselected: str) -> None:
        super().__init__(data, initial={"method": preselected, "concepts": "best"})
        if is_correction:
            self.fields["note"] = _note(required=False)
        self._methods = PluginFields(self, "method", METHODS, METHODS)

    def clean(self) -> None:
        # A row of the comparison sends only its method, and must build what this form would.
        if "concepts=" not in self.cleaned_data.get("method", ""):
            self.cleaned_data["concepts"] = self.cleaned_data.get("concepts") or self.initial["concepts"]
        self.cleaned_data["method"] = self._methods.clean(self.cleaned_data.get("method"))
        for name in self._methods.names.values():
            self.cleaned_data.pop(name, None)
