"""When two names are one name: when they differ only in case, spacing or Unicode form.

Databases disagree on the case of letters outside ASCII, so they compare a key that is worked out here.
Earlier versions stored some names that share a key. Those keep their spelling, and the keys of all
but the first have a suffix, so a name is looked up by the start of its key.
"""

import hashlib
import unicodedata
from collections.abc import Iterable
from typing import Any

from django.db import models


def name_key(name: str) -> str:
    """A digest, because folding can make a name many times longer."""
    # Twice, because a decomposition can bring out capitals, as that of ™ does.
    for _ in range(2):
        name = unicodedata.normalize("NFKD", name).casefold()
    return hashlib.sha256(" ".join(name.split()).encode()).hexdigest()


def key_field() -> "models.CharField[str | None, str | None]":
    """Null while the name is empty."""
    return models.CharField(max_length=90, unique=True, null=True, editable=False)


def is_named(field: str, name: str) -> models.Q:
    return models.Q(**{f"{field}_key__startswith": name_key(name)})


def exact_first(field: str, name: str) -> models.Case:
    """An ordering for the rows that share a key."""
    return models.Case(models.When(models.Q(**{field: name}), then=0), default=1)


class UniquelyNamed(models.Model):
    """Each field in `NAMES` has a `key_field` called `<field>_key`, which is set on saving."""

    NAMES: tuple[str, ...] = ()

    class Meta:
        abstract = True

    def save(self, *, update_fields: Iterable[str] | None = None, **options: Any) -> None:
        for field in self.NAMES:
            if not getattr(self, field):
                setattr(self, f"{field}_key", None)
        for field, name in self.new_names().items():
            setattr(self, f"{field}_key", name_key(name))
        if update_fields is not None:
            update_fields = list(update_fields)
            update_fields += [f"{field}_key" for field in self.NAMES if field in update_fields]
        super().save(update_fields=update_fields, **options)

    def new_names(self) -> dict[str, str]:
        """By field, the names that are not yet saved as this row's."""
        return {
            field: name
            for field in self.NAMES
            if (name := getattr(self, field))
            and not (getattr(self, f"{field}_key") or "").startswith(name_key(name))
        }

    def has_taken_name(self) -> bool:
        """Whether another row has one of this row's new names, in any of its fields."""
        others = type(self)._default_manager.exclude(pk=self.pk)
        return any(
            others.filter(is_named(field, name)).exists()
            for name in self.new_names().values()
            for field in self.NAMES
        )
