"""Where one round's hidden documents turn up in another corpus."""

from django.db import models

from assessment.models.uploads import Corpus


class Overlap(models.Model):
    """How far a round's hidden part reaches into a corpus other than its own.

    The corpus's first `public_documents` are not in the hidden part. The next one, if there is one, is.
    """

    round = models.ForeignKey("assessment.Round", models.CASCADE, related_name="overlaps")
    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="overlaps")
    public_documents = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "corpus"], name="one_overlap_a_corpus")]

    def __str__(self) -> str:
        return f"{self.round} in {self.corpus}"
