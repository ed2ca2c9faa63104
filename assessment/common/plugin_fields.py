"""Form fields for plug-ins, made from the options that each declares."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from django import forms

from harmonizer import InputError
from harmonizer.core.plugin import Option, OptionError, Plugin
from harmonizer.core.registry import Registry

P = TypeVar("P", bound=Plugin)


class PluginChoice(forms.ChoiceField):
    """Also takes a name with its options, as in `consensus(votes=3)`. `PluginFields` checks those."""

    def valid_value(self, value: Any) -> bool:
        return super().valid_value(value) or super().valid_value(str(value).partition("(")[0])


def _as_text(value: Any) -> str:
    return "" if value is None else str(value)


def _field(option: Option) -> forms.Field:
    """Empty stands for the default, and the plug-in itself parses and checks what is typed."""
    about: dict[str, Any] = {"label": option.title, "help_text": option.description, "required": False}
    if option.type is bool:
        return forms.ChoiceField(choices={"True": "Yes", "False": "No"}, **about)
    if option.choices:
        return forms.ChoiceField(
            choices=({"": "None"} if option.default is None else {}) | dict(option.choices), **about
        )
    if option.type is str:
        return forms.CharField(max_length=200, **about)
    limits = {"min": option.minimum, "max": option.maximum, "step": 1 if option.type is int else "any"}
    widget = forms.NumberInput({name: value for name, value in limits.items() if value is not None})
    return forms.CharField(max_length=50, widget=widget, **about)


def _shared_field(options: Mapping[type[Plugin], Option]) -> forms.Field:
    """One field for an option that several plug-ins have."""
    first, *others = options.values()
    is_alike = all((other.type, other.choices) == (first.type, first.choices) for other in others)
    if all(other.default == first.default for other in others) and is_alike:
        field = _field(first)
        field.initial = _as_text(first.default)
        return field
    defaults = ", ".join(f"{option.default} for {plugin.label}" for plugin, option in options.items())
    field = _field(
        first._replace(type=first.type if is_alike and first.type is not bool else str, choices={})
    )
    field.help_text = f"{first.description} Empty: {defaults}."
    return field


class PluginFields(Generic[P]):
    """Adds to a form, after its field `choice`, a field for each option of the `offered` plug-ins.

    A form that offers only one needs no such field. The page's script shows the chosen one's options alone.
    """

    def __init__(
        self, form: forms.BaseForm, choice: str, registry: Registry[P], offered: Mapping[str, type[P]]
    ) -> None:
        self._form, self._choice, self._registry, self._offered = form, choice, registry, offered
        by_name = defaultdict[str, dict[type[Plugin], Option]](dict)
        for plugin in offered.values():
            for option in plugin.options():
                by_name[option.name][plugin] = option
        self.names = {name: f"{choice}-{name}" if name in form.fields else name for name in by_name}
        order = list(form.fields)
        for name, options in by_name.items():
            field = form.fields[self.names[name]] = _shared_field(options)
            if choice in order:
                field.widget.attrs |= {
                    "data-choice": form.add_prefix(choice),
                    "data-for": " ".join(plugin.name for plugin in options),
                }
        place = order.index(choice) + 1 if choice in order else len(order)
        form.order_fields([*order[:place], *self.names.values()])

    def show(self, plugin: P) -> None:
        """Start with this choice."""
        self._form.initial[self._choice] = type(plugin).name
        for option in plugin.options():
            self._form.initial[self.names[option.name]] = _as_text(plugin.settings[option.name])

    def clean(self, name: str | None) -> P | None:
        """That plug-in with the options that were typed, or else None and an error in the form.

        The options are taken out of the form's cleaned data.
        """
        given = {option: self._form.cleaned_data.pop(field, None) for option, field in self.names.items()}
        if not name:
            return None
        options = self._offered[name].options() if name in self._offered else []
        typed = {option.name: given[option.name] for option in options if given[option.name]}
        try:
            return self._registry.create(name, **typed)
        except InputError as error:
            field = self.names.get(error.option) if isinstance(error, OptionError) and typed else None
            self._form.add_error(field, error.problems[0].message)
            return None
