"""The one form that checks a round's settings, whether they come from a page or from a TOML file."""

from datetime import datetime
from typing import Any

from django import forms

from assessment import deadlines
from assessment.models import Corpus, Release, Round, Upload

SECTIONS = {
    "The round": ("title", "slug", "description", "rules"),
    "Deadline and limits": ("deadline", "time_zone", "daily_limit", "total_limit", "counted_runs"),
    "Who takes part, and who sees what": (
        *("public", "needs_approval", "needs_consent", "share_text", "blind", "pseudonyms"),
    ),
    "Scoring": ("corpus", "public_documents", "reference", "metric"),
    "How uploads are read": Round.READING_RULES,
}
FIELDS = [name for names in SECTIONS.values() for name in names]


class RoundSettings(forms.ModelForm[Round]):
    deadline = forms.CharField(
        required=False,
        help_text="2027-03-15 means the end of that day; or give a time, as in 2027-03-15 17:00. "
        "Empty: you close the round yourself.",
    )

    class Meta:
        model = Round
        fields = FIELDS
        widgets = dict.fromkeys(("description", "rules", "labels", "stop_words"), forms.Textarea({"rows": 4}))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        round, fields = self.instance, dict[str, Any](self.fields)
        fields["time_zone"].widget = forms.Select(choices=[(name, name) for name in deadlines.zone_names()])
        fields["corpus"].queryset = Corpus.objects.filter(
            state=Upload.State.ACCEPTED
        ) | Corpus.objects.filter(pk=round.corpus_id)
        fields["reference"].queryset = Release.objects.filter(published_at__isnull=False).select_related(
            "round"
        )
        for name in round.fixed_fields:
            fields[name].disabled, fields[name].help_text = (
                True,
                "Fixed, since uploads or reports depend on it.",
            )
        if round.deadline:
            self.initial["deadline"] = deadlines.written(round.deadline, deadlines.zone(round.time_zone))

    def clean_deadline(self) -> datetime | None:
        text, zone_name = self.cleaned_data["deadline"], self.data.get("time_zone", "")
        is_readable = text and zone_name in deadlines.zone_names()
        return deadlines.parse(text, deadlines.zone(zone_name)) if is_readable else None

    @property
    def edited(self) -> set[str]:
        # The same words are another instant in another zone.
        return {*self.changed_data, *["deadline"] * ("time_zone" in self.changed_data)}

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in SECTIONS.items()]
