from datetime import datetime
from typing import Any

from django import forms

from assessment import deadlines
from assessment.models import Corpus, Gold, Release, Round, Upload
from assessment.round_settings import CorpusChoice
from assessment.views.forms import format_field
from harmonizer import InputError
from harmonizer.methods.consensus import parse_votes
from harmonizer.pipeline.corrections import Scope

_CORPUS_HELP = "PubMed XML, IeXML or any format with text; it may be packed. Annotations in it are ignored."


class NewRoundForm(forms.Form):
    title = forms.CharField(max_length=200)
    file = forms.FileField(label="Corpus file", required=False, help_text=_CORPUS_HELP)
    format = format_field()
    corpus = CorpusChoice(
        Corpus.objects.filter(state=Upload.State.ACCEPTED), label="Or a corpus that is loaded", required=False
    )

    def clean(self) -> None:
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


class CorpusForm(forms.Form):
    file = forms.FileField(label="Corpus file", help_text=_CORPUS_HELP)
    format = format_field()


class SeedForm(forms.Form):
    system = forms.CharField(max_length=80, help_text="Each system has one vote, like a team.")
    file = forms.FileField(label="Run file")
    format = format_field()


class GoldForm(forms.Form):
    role = forms.ChoiceField(choices=Gold.Role.choices)
    file = forms.FileField(label="Gold file", help_text="Annotations on some documents of the corpus.")
    format = format_field()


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


class CorrectionForm(forms.Form):
    file = forms.FileField(label="Corrected file")
    format = format_field()
    scope = forms.ChoiceField(
        label="What the file holds",
        choices={
            Scope.DOCUMENTS.value: "Some documents, each with all its spans. The others stay as they are.",
            Scope.WHOLE.value: "The whole release. A document that is not in the file loses its spans.",
            Scope.ADDITIONS.value: "Only spans to add. Nothing is removed.",
        },
        initial=Scope.DOCUMENTS.value,
        required=False,
        widget=forms.RadioSelect,
    )
    note = _note(required=True)

    def clean_scope(self) -> Scope:
        return Scope(self.cleaned_data["scope"] or Scope.DOCUMENTS)


class BuildForm(forms.Form):
    method = forms.ChoiceField(
        choices=[
            (Release.Method.CONSENSUS, "Consensus: the spans that enough teams support"),
            (Release.Method.UNION, "Union: every span that lies inside no other"),
            (Release.Method.WEIGHTED, "Weighted: trusts each run as far as others confirm it; needs no gold"),
            (Release.Method.STACKED, "Stacked: learns from the training gold which spans are right"),
            (Release.Method.TOTUM, "Totum: a CRF trained on the round's training gold"),
            (Release.Method.TOTUM_ID, "TotumID: the same, but it adds no spans and keeps concepts"),
        ],
        initial=Release.Method.CONSENSUS,
        widget=forms.RadioSelect,
    )
    votes = forms.CharField(
        initial="2", help_text="A number of teams, or a share of those in the group, such as 50%."
    )
    agree = forms.ChoiceField(
        label="Support",
        choices=[
            ("nested", "Nested: the same span, or one that contains it"),
            ("exact", "Exact: the same span"),
            ("cos98", "Cosine of at least 0.98"),
            ("cos90", "Cosine of at least 0.90"),
        ],
    )
    boundary = forms.ChoiceField(
        choices=[("popular", "Proposed by most teams"), ("widest", "Widest"), ("narrowest", "Narrowest")],
        help_text="Which span stays when one contains another.",
    )
    reach = forms.IntegerField(
        required=False,
        min_value=0,
        help_text="The most extra tokens that a supporting span may have. Empty: no limit.",
    )
    min_confidence = forms.FloatField(
        label="Least confidence",
        required=False,
        min_value=0,
        max_value=1,
        widget=forms.NumberInput({"step": "0.01"}),
        help_text="Higher gives fewer spans, and surer ones. Empty: 0.4 for weighted, 0.45 for stacked.",
    )
    silver_trained_vote = forms.BooleanField(
        label="Let runs that were trained on the silver standard vote", required=False
    )

    def clean_votes(self) -> int | float:
        try:
            return parse_votes(self.cleaned_data["votes"])
        except InputError as error:
            raise forms.ValidationError(error.problems[0].message) from None

    def __init__(self, data: Any, *, is_correction: bool) -> None:
        super().__init__(data)
        if is_correction:
            self.fields["note"] = _note(required=False)
