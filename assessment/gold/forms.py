from django import forms

from assessment.common.forms import FileForm
from assessment.models import Gold


class GoldForm(FileForm):
    role = forms.ChoiceField(choices=Gold.Role.choices)
    file = forms.FileField(label="Gold file", help_text="Annotations on some documents of the corpus.")


class DocumentsForm(forms.Form):
    documents = forms.ChoiceField(
        label="Which documents does it stand for?", choices=Gold.Documents.choices, widget=forms.RadioSelect
    )
    ids = forms.FileField(label="List of ids", required=False, help_text="One a line.")
