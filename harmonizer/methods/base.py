"""Moved."""

from typing import Any, TypeAlias

from harmonizer.methods.shared import method, model

Method: TypeAlias = method.Method[Any] | model.Model
