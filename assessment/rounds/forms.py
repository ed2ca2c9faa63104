from django import forms

from assessment.models import Challenge


class ChallengeForm(forms.ModelForm[Challenge]):
    class Meta:
        model = Challenge
        fields = ["title", "slug", "description"]
