from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse

from assessment.models.uploads import Corpus
from harmonizer import STOP_WORDS, InputError, SemanticGroups
from harmonizer.groups import parse_labels


def standard_stop_words() -> str:
    return " ".join(sorted(STOP_WORDS))


class Round(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft", "Draft"
        OPEN = "open", "Open"
        CLOSED = "closed", "Closed"

    title = models.CharField(max_length=200)
    slug = models.SlugField(max_length=80, unique=True, help_text="The round's name in addresses.")
    description = models.TextField(blank=True, help_text="Plain text, shown at the top of the round's page.")
    public = models.BooleanField(
        default=True,
        help_text="Visitors can see the round and download its corpus and releases without a login.",
    )
    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="rounds")
    reference = models.ForeignKey(
        "assessment.Release",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="rounds_using",
        help_text="A published silver standard of the same corpus. Each upload is scored against it at once.",
    )
    groups = models.CharField(
        max_length=500,
        default="PRGE, DISO, CHED, SPE",
        help_text="The semantic groups that count. You may add your own.",
    )
    labels = models.TextField(blank=True, help_text="More names for the groups: one LABEL=GROUP a line.")
    default_group = models.CharField(
        max_length=32, blank=True, help_text="The group of mentions without a label."
    )
    trim = models.BooleanField("trim stop words", default=True)
    stop_words = models.TextField(default=standard_stop_words, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT, editable=False)
    previous = models.OneToOneField("self", models.PROTECT, null=True, editable=False, related_name="next")
    opened_at = models.DateTimeField(null=True, editable=False)
    closed_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("round", args=[self.slug])

    def clean(self) -> None:
        try:
            groups = self.semantic_groups
        except InputError as error:
            raise ValidationError(error.problems[0].message) from None
        named = {*groups.settings["labels"].values(), groups.settings["default_group"]}
        if missing := sorted(named - {None, *groups.names}):
            raise ValidationError(f"Add {missing[0]} to the groups, or its mentions would be left out.")
        if self.reference and self.reference.round.corpus_id != self.corpus_id:
            raise ValidationError("The reference must be a silver standard of the same corpus.")

    @property
    def semantic_groups(self) -> SemanticGroups:
        names, labels = self.groups.replace(",", " ").split(), parse_labels(self.labels.splitlines())
        return SemanticGroups(names, labels=labels, default=self.default_group or None)

    @property
    def trimmed_words(self) -> frozenset[str]:
        return frozenset(self.stop_words.split() if self.trim else ())

    def locked(self) -> "Round":
        """The current row, held until the transaction ends. All changes within a round queue up here."""
        return Round.objects.select_for_update(no_key=True).get(pk=self.pk)
