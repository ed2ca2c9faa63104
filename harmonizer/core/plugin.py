"""What every plug-in has: a name, a label, a help text and typed options."""

import inspect
import json
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import core_schema

from harmonizer.core.problems import InputError, Problem, printable, quoted, refusal

BUILT_IN = "calbc"
_TYPES: dict[str, type] = {"boolean": bool, "integer": int, "number": float, "string": str}


class OptionError(InputError):
    """A plug-in was given a value that it refuses. `option` is empty if no single option is at fault."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__([Problem("bad-setting", message)])
        self.option, self.args = option, (option, message)


@dataclass(frozen=True)
class Choices:
    """Limits a text option to the keys of `labels`, as in `Annotated[str, Choices({"low": "Few spans"})]`.

    `labels` may be a function, for choices that depend on which plug-ins are installed.
    """

    labels: Mapping[str, str] | Callable[[], Mapping[str, str]]

    def __hash__(self) -> int:
        return id(self)

    def _current(self) -> Mapping[str, str]:
        return self.labels() if callable(self.labels) else self.labels

    def _checked(self, value: str) -> str:
        if value not in (labels := self._current()):
            raise ValueError(f"{quoted(value)} is not one of {', '.join(labels)}.")
        return value

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_after_validator_function(self._checked, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return {**handler(schema), "enum": list(labels := self._current()), "x-labels": dict(labels)}


class Option(NamedTuple):
    """All that a flag, a form field or a schema needs to offer one option.

    `type` is `bool`, `int`, `float` or `str`; text is always accepted too, and parsed. `choices` maps each
    allowed value to its label, and is empty if there is no such list. `minimum` and `maximum` are included.
    """

    name: str
    title: str
    description: str
    type: type
    default: Any
    choices: Mapping[str, str]
    minimum: float | None
    maximum: float | None


class _DeferredSignature:
    """Pydantic gives a class its signature only with its validator, which is built on first use."""

    def __get__(self, instance: object, owner: type[BaseModel]) -> inspect.Signature:
        owner.model_rebuild(force=True)
        return owner.__signature__


class Plugin(BaseModel):
    """A plug-in's class is its declaration, and an instance is a choice of its options.

    Each pydantic field is an option, and needs a default. The first paragraph of the docstring is the help.
    Making an instance raises `OptionError`. `str` gives a text that the registry's `create` reads back.
    """

    # Validators are built on first use, so that a command pays only for the plug-ins that it uses.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    label: ClassVar[str] = ""
    """What pages call it. By default, its name."""
    position: ClassVar[int] = 1000
    """Lists are in the order of this, and then of the names."""

    # The registry sets these three.
    kind: ClassVar[str]
    name: ClassVar[str]
    package: ClassVar[str]

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if not cls.__pydantic_complete__:
            cls.__signature__ = _DeferredSignature()  # type: ignore[assignment]

    def __init__(self, /, **options: Any) -> None:
        try:
            super().__init__(**options)
        except ValidationError as error:
            raise self._refusal(error.errors()[0]) from None

    @classmethod
    def _refusal(cls, error: Any) -> OptionError:
        option = str(error["loc"][0]) if error["loc"] else ""
        if error["type"] == "extra_forbidden":
            return OptionError(option, f"The {cls.kind} {cls.name} has no option {quoted(option)}.")
        if error["type"] == "value_error":
            cause = error["ctx"]["error"]
            return OptionError(
                option, cause.problems[0].message if isinstance(cause, InputError) else str(cause)
            )
        reason = error["msg"].replace("Input should", "should")
        return OptionError(option, f"The option {option} {reason}, not {quoted(str(error['input']))}.")

    @classmethod
    def check_declaration(cls) -> None:
        """Raises `TypeError` or `ValueError` if the options or the class variables are unusable."""
        cls.options()
        cls()

    @classmethod
    def _check_tuple(cls, name: str, item: type) -> None:
        value = getattr(cls, name, None)
        if not isinstance(value, tuple | list) or not all(isinstance(member, item) for member in value):
            raise TypeError(f"{cls.__name__}.{name} must be a tuple of {item.__name__}.")

    @classmethod
    def help(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0].split())

    @classmethod
    def options(cls) -> list[Option]:
        if not cls.model_fields:
            return []
        schema = cls.model_json_schema()
        return [_option(name, field, schema.get("$defs", {})) for name, field in schema["properties"].items()]

    @property
    def settings(self) -> dict[str, Any]:
        """The options' values, as JSON. They go into manifests and signatures."""
        return self.model_dump(mode="json")

    def with_options(self, /, **options: Any) -> Self:
        return type(self)(**dict(self) | options)

    def __str__(self) -> str:
        changed = self.model_dump(mode="json", exclude_defaults=True)
        listed = ",".join(f"{name}={json.dumps(value)}" for name, value in changed.items())
        name = type(self).name
        return f"{name}({listed})" if listed else name


def _option(name: str, field: Mapping[str, Any], definitions: Mapping[str, Any]) -> Option:
    """From a field's JSON schema, in which pydantic has already resolved `Literal`, enums and bounds."""
    kinds = [kind for kind in field.get("anyOf", [field]) if kind.get("type") != "null"]
    kinds = [definitions[kind["$ref"].rpartition("/")[2]] if "$ref" in kind else kind for kind in kinds]
    if "default" not in field or not all(kind.get("type") in _TYPES for kind in kinds):
        raise TypeError(f"The option {name} must be a number, a text or a boolean, and have a default.")
    # An option of several types, such as a count or a share, is entered as text.
    kind: Mapping[str, Any] = {**kinds[0], **field} if len(kinds) == 1 else {"type": "string"}
    return Option(
        name=name,
        title=field.get("title", name.replace("_", " ").capitalize()),
        description=field.get("description", ""),
        type=_TYPES[kind["type"]],
        default=field["default"],
        choices={
            value: kind.get("x-labels", {}).get(value, value) for value in map(str, kind.get("enum", ()))
        },
        minimum=kind.get("minimum"),
        maximum=kind.get("maximum"),
    )


# What a mistake in a program raises, also if it only shows in calbc's own code.
_MISTAKES = (
    *(ArithmeticError, AssertionError, AttributeError, ImportError, LookupError),
    *(NameError, RuntimeError, TypeError, ValueError),
)


def _is_raised_by(plugin: Plugin | type[Plugin], error: Exception) -> bool:
    """Not so if the plug-in called back into calbc, which then found that its store is down, say."""
    package = plugin.__module__.partition(".")[0]
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    callers = [name for module in modules if (name := module.partition(".")[0]) in (package, "harmonizer")]
    return callers[-1:] == [package]


@contextmanager
def blaming(plugin: Plugin | type[Plugin]) -> Iterator[None]:
    """Turn a crash inside another package's plug-in into an `InputError` that names it."""
    try:
        yield
    except (InputError, OSError, MemoryError):
        # Faults of the machine, such as a full disk, are left to the caller.
        raise
    except Exception as error:
        if plugin.package == BUILT_IN or not (isinstance(error, _MISTAKES) or _is_raised_by(plugin, error)):
            raise
        reason = printable(f"{type(error).__name__}: {error}", 300)
        message = f"The {plugin.kind} {plugin.name} of the package {plugin.package} failed with {reason}."
        raise refusal("broken-plugin", message) from error
