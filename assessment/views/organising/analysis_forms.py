"""What each analysis answers, and the choices that it needs."""

from typing import Any, NamedTuple

from django import forms

from assessment import access
from assessment.actions import analyses
from assessment.actions.analyses import Layer, layer_name
from assessment.models import Analysis, Release, Round, Upload, User

Kind = Analysis.Kind


class Role(NamedTuple):
    name: str
    label: str
    is_set: bool = False
    is_required: bool = True


class Offered(NamedTuple):
    question: str
    roles: tuple[Role, ...] = ()


_REFERENCE = Role("reference", "Against")
OFFERED = {
    Kind.SCREEN: Offered("Is any run spam, or a copy of another or of the reference?"),
    Kind.COMPARE: Offered(
        "Which method is best on held-out gold? Without gold: how many spans does each keep?"
    ),
    Kind.GOLD_SCORES: Offered("How good is each run and each release on each gold corpus?"),
    Kind.OWN_VOTE: Offered(
        "How much does a team gain from its own vote? Teams see their rows in their reports."
    ),
    Kind.PAIRWISE: Offered("How far does each run agree with each other?"),
    Kind.TRIMMING: Offered("How many spans and agreements does trimming stop words change?"),
    Kind.PHRASES: Offered("Do the spans keep to noun phrases?"),
    Kind.CONTRIBUTIONS: Offered("What does each team bring, by group, terminology and unit of text?"),
    Kind.MENTIONS: Offered(
        "Which mentions are commonest, and which are found nowhere else?", (Role("first", "Of", is_set=True),)
    ),
    Kind.DIFF: Offered(
        "What changed between two runs or releases, and for the better?",
        (Role("first", "From"), Role("second", "To"), Role("reference", "Judged by", is_required=False)),
    ),
    Kind.INTERVAL: Offered("How sure is an F?", (Role("first", "Of"), _REFERENCE)),
    Kind.PAIRED_TEST: Offered(
        "Is one run or release better than another by more than chance?",
        (Role("first", "First"), Role("second", "Second"), _REFERENCE),
    ),
    Kind.MANN_WHITNEY: Offered(
        "Is one set of systems better than another?",
        (Role("first", "First set", is_set=True), Role("second", "Second set", is_set=True), _REFERENCE),
    ),
    Kind.CONCEPTS: Offered(
        "Are the concepts right, by mention, sentence and document?", (Role("first", "Of"), _REFERENCE)
    ),
    Kind.TOTUM_TABLE: Offered("What does the CRF see? A file with a token a line, and each run's tag."),
}


class AnalysisForm(forms.Form):
    def __init__(self, round: Round, kind: Kind, by: User, *data: Any) -> None:
        super().__init__(*data)
        self._round, self._kind, self._by, self._layers = round, kind, by, dict[str, Layer]()
        if kind == Kind.PHRASES:
            sources = {
                "file": "A file with <c> chunks, or with spans labelled NP",
                "corpus": "The <c> chunks of the file that the corpus was loaded from",
                "spacy": "spaCy, if the operator has installed it",
            }
            self.fields["source"] = forms.ChoiceField(
                choices=sources, initial="file", widget=forms.RadioSelect
            )
            self.fields["file"] = forms.FileField(required=False)
        elif kind == Kind.OWN_VOTE:
            built = access.releases(by).filter(round=round).exclude(method=Release.Method.EDITED)
            self.fields["release"] = forms.ModelChoiceField(built, empty_label=None)
        elif roles := OFFERED[kind].roles:
            self._add_layers(roles)

    def _add_layers(self, roles: tuple[Role, ...]) -> None:
        round = self._round
        found: dict[str, Any] = {
            "Gold": round.gold.filter(state=Upload.State.ACCEPTED).order_by("role"),
            "Releases": access.releases(self._by).filter(round__corpus=round.corpus).defer("runs", "stored"),
            "Runs": round.submissions.usable().select_related("team").defer("stored", "receipt"),
        }
        groups = {title: {f"{title}-{row.pk}": row for row in rows} for title, rows in found.items()}
        self._layers = {key: layer for layers in groups.values() for key, layer in layers.items()}
        named = [
            (title, [(k, layer_name(row)) for k, row in own.items()]) for title, own in groups.items() if own
        ]
        for role in roles:
            options: Any = {"label": role.label, "required": role.is_required}
            self.fields[role.name] = (
                forms.MultipleChoiceField(choices=named[::-1], widget=forms.CheckboxSelectMultiple, **options)
                if role.is_set
                else forms.ChoiceField(
                    choices=[("", "Choose" if role.is_required else "Nothing"), *named], **options
                )
            )

    def start(self) -> Analysis:
        round, given, by = self._round, self.cleaned_data, self._by
        if self._kind == Kind.PHRASES:
            return analyses.analyse_phrases(round, given["source"], given["file"], by=by)
        if self._kind == Kind.OWN_VOTE:
            return analyses.analyse_own_vote(given["release"], by=by)
        if not self.fields:
            return analyses.analyse_round(round, self._kind, by=by)
        keys = {role: value if isinstance(value, list) else [value] for role, value in given.items() if value}
        chosen = {role: [self._layers[key] for key in own] for role, own in keys.items()}
        return analyses.analyse_layers(round, self._kind, by=by, **chosen)
