"""Validated settings, with errors that name the place and the nearest valid choice."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from evoplay.errors import ConfigError, EvoplayError, quoted, unknown_name

Probability = Annotated[float, Field(ge=0, le=1)]


def as_list(choice: Any) -> Any:
    return choice if isinstance(choice, list | tuple) else [choice]


OneOrMore = BeforeValidator(as_list)
"""Where a list is wanted, one item stands for a list of one."""


class Settings(BaseModel):
    """A frozen table of settings. Keys may be in any letter case, with `-` or `_`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def read(cls, values: Mapping[str, Any], folder: Path | None = None) -> Self:
        """Validate, or raise `ConfigError`. Files that the values name are sought in `folder`."""
        try:
            return cls.model_validate(values, context={"folder": folder})
        except ValidationError as error:
            raise explain(error) from None

    @classmethod
    def defaults_for(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that these values put in place of the usual ones, as a preset does."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        types = {key: field.annotation for key, field in cls.model_fields.items()}
        return checked_keys("setting", values, types)


def checked_keys(kind: str, values: Mapping[Any, Any], types: Mapping[str, Any]) -> dict[str, Any]:
    """The values under the usual spelling of their keys, each of which must be in `types`."""
    checked: dict[str, Any] = {}
    for typed, value in values.items():
        key = typed if typed in types else spelled_as_key(typed)
        if key not in types:
            raise ConfigError(str(unknown_name(kind, typed, types)))
        if key in checked:
            raise ConfigError("is given twice", (key,))
        if isinstance(value, bool) and types[key] in (int, float, int | None, float | None):
            raise ConfigError(f"should be a number, not {str(value).lower()}", (key,))
        checked[key] = value
    return checked


def spelled_as_key(typed: object) -> str:
    return str(typed).strip().lower().replace("-", "_")


def as_table(choice: Any) -> dict[str, Any]:
    """A table with its keys in the usual spelling. Anything else is the `name` of one."""
    given = choice if isinstance(choice, Mapping) else {"name": choice}
    return {spelled_as_key(key): value for key, value in given.items()}


def folder_of(info: ValidationInfo) -> Path | None:
    """Inside a validator: the folder that was given to `Settings.read`."""
    folder: Path | None = (info.context or {}).get("folder")
    return folder


def explain(error: ValidationError) -> ConfigError:
    """The first of pydantic's complaints, in our words."""
    first = error.errors(include_url=False)[0]
    place, details = first["loc"], first.get("ctx", {})
    cause = details.get("error")
    if isinstance(cause, ConfigError):
        return cause.inside(*place)
    if isinstance(cause, EvoplayError):
        return ConfigError(str(cause), place)
    if first["type"] == "missing":
        return ConfigError("is missing", place)
    if first["type"] == "literal_error" and isinstance(first["input"], str):
        choices = re.findall(r"'([^']*)'", details["expected"])
        return ConfigError(str(unknown_name("value", first["input"], choices)), place)
    if first["type"] == "too_short" and not details["actual_length"]:
        return ConfigError("should not be empty", place)
    problem = first["msg"].removeprefix("Input ").split(", unable to parse")[0]
    return ConfigError(f"{problem}, not {quoted(first['input'])}", place)
