"""`Consensus` and `Weighted` were released as dataclasses, and programs may treat them so."""

from dataclasses import field, make_dataclass
from typing import Any, TypeVar

from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)


class _Default:
    """A field's default, on one class. If subclasses had it, pydantic would take it for a new declaration."""

    def __init__(self, owner: type, name: str, value: Any) -> None:
        self._owner, self._name, self._value = owner, name, value

    def __get__(self, instance: object, owner: type) -> Any:
        if owner is not self._owner:
            raise AttributeError(self._name)
        return self._value


def dataclass_like(model: type[Model]) -> type[Model]:
    """Put the defaults on the class, and make `dataclasses.replace`, `asdict` and `fields` work."""
    fields = [(name, own.annotation, field(default=own.default)) for name, own in model.model_fields.items()]
    # Inherited fields were added later, so they go last and the released ones keep their places.
    fields.sort(key=lambda own: own[0] not in model.__annotations__)
    twin = make_dataclass(model.__name__, fields, frozen=True, kw_only=True)
    for name in ("__dataclass_fields__", "__dataclass_params__"):
        setattr(model, name, getattr(twin, name))
    for name, own in model.model_fields.items():
        setattr(model, name, _Default(model, name, own.default))
    return model
