from typing import Any

from django import forms

from assessment.common.forms import FileForm
from assessment.common.plugin_fields import PluginChoice, PluginFields
from harmonizer.methods.shared.method import METHODS
from harmonizer.pipeline.corrections import Scope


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
