"""The choices that an analysis needs, made from the inputs and options that it declares."""

from collections import defaultdict
from typing import Any

from django import forms

from assessment.analyses import actions
from assessment.analyses.actions import PICKED, Layer, layer_name
from assessment.common.plugin_fields import PluginFields
from assessment.models import Analysis, Release, Round, User
from harmonizer.analyses.shared.analyser import ANALYSES, Analyser, Input, Role

_PHRASE_SOURCES = {
    "file": "A file with <c> chunks, or with spans labelled NP",
    "corpus": "The <c> chunks of the file that the corpus was loaded from",
    "spacy": "spaCy, if the operator has installed it",
}


def has_choices(kind: type[Analyser]) -> bool:
    return bool(kind.options()) or any(
        input.role in (*PICKED, Role.METHOD, Role.PHRASES) for input in kind.inputs
    )


class AnalysisForm(forms.Form):
    def __init__(self, round: Round, kind: type[Analyser], data: Any = None, files: Any = None) -> None:
        super().__init__(data, files)
        self._round, self._kind, self._layers = round, kind, dict[str, Layer]()
        for input in kind.inputs:
            if input.role in PICKED:
                self.fields[input.name] = self._layer_field(input)
            elif input.role == Role.METHOD:
                built = round.releases.filter(state=Release.State.BUILT).exclude(method=Release.EDITED)
                self.fields["release"] = forms.ModelChoiceField(built, empty_label=None)
            elif input.role == Role.PHRASES:
                self.fields["source"] = forms.ChoiceField(
                    choices=_PHRASE_SOURCES, initial="file", widget=forms.RadioSelect
                )
                self.fields["file"] = forms.FileField(required=False)
        self._options = PluginFields(self, "analysis", ANALYSES, {kind.name: kind})

    def _layer_field(self, input: Input) -> forms.Field:
        self._layers, by_kind = actions.pickable(self._round), defaultdict[str, list[tuple[str, str]]](list)
        for key, layer in self._layers.items():
            by_kind[key.partition("-")[0]].append((key, layer_name(layer)))
        named = list(by_kind.items())
        about: dict[str, Any] = {"label": input.label or None, "required": input.required}
        if input.role in (Role.ONE, Role.REFERENCE):
            return forms.ChoiceField(
                choices=[("", "Choose" if input.required else "Nothing"), *named], **about
            )
        return forms.MultipleChoiceField(choices=named[::-1], widget=forms.CheckboxSelectMultiple, **about)

    def clean(self) -> None:
        self._analyser = self._options.clean(self._kind.name)

    def start(self, by: User) -> Analysis:
        given, picked, phrases = self.cleaned_data, {}, None
        for input in self._kind.inputs:
            if input.role in PICKED and (keys := given[input.name]):
                picked[input.name] = [
                    self._layers[key] for key in (keys if isinstance(keys, list) else [keys])
                ]
            elif input.role == Role.PHRASES:
                phrases = actions.phrase_source(self._round, given["source"], given["file"])
        analyser = self._analyser or self._kind.name
        return actions.analyse(
            self._round, analyser, by=by, picked=picked, release=given.get("release"), phrases=phrases
        )
