from django import forms


class HandoutForm(forms.Form):
    name = forms.CharField(label="What it is", max_length=200, required=False)
    file = forms.FileField(label="File to hand out")


class AnnouncementForm(forms.Form):
    title = forms.CharField(max_length=200)
    text = forms.CharField(
        max_length=20_000, required=False, widget=forms.Textarea({"rows": 5}), help_text="Markdown."
    )
    mail = forms.BooleanField(label="Also mail it to the teams that take part", required=False)
