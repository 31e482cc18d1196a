"""Registries: the names by which settings choose an operator, a fitness measure or a player."""

import functools
import inspect
import sys
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import core_schema

from evoplay import plugins
from evoplay.errors import ConfigError, EvoplayError, quoted, unknown_name
from evoplay.settings import checked_keys, explain, folder_of, spelled_as_key
from evoplay.traits import check_kind

Function = TypeVar("Function", bound=Callable[..., Any])

REGISTRIES: dict[str, "Registry"] = {}
"""Ours, as `module:kind`, by which another process finds the same one."""

_OPTION_RULES = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Part:
    """A chosen function with all its options. It holds the function, so it travels to workers."""

    name: str
    function: Callable[..., Any]
    options: Mapping[str, Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments, **self.options)

    def __str__(self) -> str:
        options = ", ".join(f"{key}={_shown(value)}" for key, value in self.options.items())
        return f"{self.name}({options})" if options else self.name

    @property
    def arity(self) -> int:
        """How many arguments a call still needs."""
        return sum(
            each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
            and each.default is each.empty
            and each.name not in (*self.options, "toolbox")
            for each in inspect.signature(self.function).parameters.values()
        )

    def bound(self, **offered: Any) -> Callable[..., Any]:
        """The function with its options, and with those of `offered` that it has parameters for."""
        wanted = offered and inspect.signature(self.function).parameters.keys() & offered.keys()
        options = {**{key: offered[key] for key in wanted}, **self.options}
        return functools.partial(self.function, **options) if options else self.function

    def with_inner_parts(self) -> Iterator["Part"]:
        """This part, and those that its options choose, as a mixture's do."""
        yield self
        for value in self.options.values():
            for each in value if isinstance(value, list | tuple) else [value]:
                if isinstance(each, Part):
                    yield from each.with_inner_parts()

    def as_table(self) -> dict[str, Any]:
        """The part as a study file would give it."""
        return {"name": self.name, **{key: _plain(value) for key, value in self.options.items()}}


class Registry(Mapping[str, Callable[..., Any]]):
    """Named functions of one kind. A function's keyword-only parameters are its options.

    In `Settings`, a field of type `Annotated[Part, registry]` takes whatever `part` takes.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.functions: dict[str, Callable[..., Any]] = {}
        self._reserved: set[str] = set()
        if not plugins.is_users_module(home := sys._getframe(1).f_globals["__name__"]):
            REGISTRIES[f"{home}:{kind}"] = self

    def register(self, name: str) -> Callable[[Function], Function]:
        """A decorator that gives a function a name, by which settings can then choose it.

        A user's entry may be replaced, as when a notebook cell runs again.

        Args:
            name: In any letter case, with `-` or `_`.

        Returns:
            A decorator that returns its function unchanged.
        """

        def add(function: Function) -> Function:
            key = spelled_as_name(name)
            if key in self._reserved:
                raise EvoplayError(f"{name!r} is a built-in {self.kind}; choose another name")
            is_alias = function in self.functions.values()
            if plugins.is_built_in(function) and not is_alias:
                self._reserved.add(key)
            self.functions[key] = function
            return function

        return add

    def has(self, name: str) -> bool:
        """Like `in`, for a name in any letter case, with `-` or `_`."""
        return spelled_as_name(name) in self.functions

    def part(self, choice: Any, folder: Path | None = None) -> Part:
        """Resolve a name, a `module:function` path, a function, or a table of `name` and options.

        A module is sought in `folder` first.
        """
        if isinstance(choice, Part):
            return choice
        choice, given = self._split(choice)
        name, function = self._find(choice, folder)
        part = Part(name, function, _checked_options(name, function, given, folder))
        check_kind(part, self.kind)
        return part

    def like(self, default: Mapping[str, Any], choice: Any, folder: Path | None) -> Any:
        """A choice that names the default part has the default's options, besides its own."""
        if isinstance(choice, Part):
            return choice
        name, options = self._split(choice)
        if inspect.unwrap(self._find(name, folder)[1]) is not self[default["name"]]:
            return choice
        given = set(map(spelled_as_key, options))
        usual = {key: each for key, each in default.items() if key not in given}
        return usual | options | {"name": name}

    def _split(self, choice: Any) -> tuple[Any, dict[str, Any]]:
        if isinstance(choice, functools.partial) and not choice.args:
            return choice.func, dict(choice.keywords)
        if not isinstance(choice, Mapping):
            return choice, {}
        given = {key: value for key, value in choice.items() if spelled_as_key(key) != "name"}
        names = [value for key, value in choice.items() if key not in given]
        if len(names) != 1:
            raise ConfigError(f"a table that chooses a {self.kind} needs one `name`")
        choice, bound = self._split(names[0])
        return choice, bound | given

    def _find(self, choice: Any, folder: Path | None) -> tuple[str, Callable[..., Any]]:
        if callable(choice):
            names = (name for name, function in self.functions.items() if function is choice)
            return next(names, getattr(choice, "__name__", type(choice).__name__)), choice
        if not isinstance(choice, str):
            raise ConfigError(f"should name a {self.kind}, not be {quoted(choice)}")
        if ":" in choice:
            return choice, plugins.load_function(choice, folder)
        if (name := spelled_as_name(choice)) not in self.functions:
            raise unknown_name(self.kind, choice, self)
        return name, self.functions[name]

    def __getitem__(self, name: str) -> Callable[..., Any]:
        return self.functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.functions)

    def __len__(self) -> int:
        return len(self.functions)

    # By identity, unlike other mappings: annotations that hold a registry get hashed and compared.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __get_pydantic_core_schema__(self, _source: Any, _handler: Any) -> core_schema.CoreSchema:
        return core_schema.with_info_plain_validator_function(
            lambda choice, info: self.part(choice, folder_of(info)),
            serialization=core_schema.plain_serializer_function_ser_schema(Part.as_table),
        )


def options_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The keyword-only parameters, which are a part's options."""
    parameters = inspect.signature(function).parameters.values()
    keywords = (each for each in parameters if each.kind is each.KEYWORD_ONLY)
    return {each.name: each for each in keywords if each.name != "toolbox"}


def named_after(source: Callable[..., Any], operator: Callable[..., Any]) -> Callable[..., Any]:
    """Give `operator(..., **options)` the name, docstring and options of a function or a kernel.

    Unlike after `functools.wraps`, it keeps its own positional parameters.
    """
    plain, signature = getattr(source, "py_func", source), inspect.signature(operator)
    *positional, _ = signature.parameters.values()
    signature = signature.replace(parameters=[*positional, *options_of(plain).values()])
    for name in (*functools.WRAPPER_ASSIGNMENTS, "__kwdefaults__"):
        setattr(operator, name, getattr(plain, name))
    operator.__code__ = operator.__code__.replace(co_name=plain.__name__)  # Checkpoints store it.
    vars(operator)["__signature__"] = signature
    return operator


def needs_no_options(function: Callable[..., Any]) -> bool:
    return all(option.default is not option.empty for option in options_of(function).values())


def purpose_of(function: Callable[..., Any]) -> str:
    return first_paragraph(inspect.getdoc(function))


def first_paragraph(docstring: str | None) -> str:
    """On one line."""
    return " ".join((docstring or "").split("\n\n")[0].split())


def _checked_options(
    name: str, function: Callable[..., Any], given: Mapping[str, Any], folder: Path | None
) -> dict[str, Any]:
    options = options_of(function)
    # Other people's functions, DEAP's among them, take their options as ordinary parameters.
    settable = options if plugins.is_built_in(function) else inspect.signature(function).parameters
    hints = _type_hints(function)
    bare = {key: _without_constraints(hints.get(key)) for key in settable}
    values = {key: each.default for key, each in options.items()}
    values |= checked_keys(f"option of {name}", given, bare)
    for key, value in values.items():
        if value is inspect.Parameter.empty:
            raise ConfigError(f"is missing; {name} needs it", (key,))
        default, registries = options.get(key), typing.get_args(hints.get(key))[1:2]
        if default and isinstance(default.default, Mapping) and Registry in map(type, registries):
            value = registries[0].like(default.default, value, folder)
        values[key] = _checked_value(key, value, hints.get(key, Any), folder)
    return values


def _checked_value(key: str, value: Any, hint: Any, folder: Path | None) -> Any:
    # Inside a table, so that an error names the key.
    table = TypeAdapter(dict[str, hint], config=_OPTION_RULES)
    try:
        return table.validate_python({key: value}, context={"folder": folder})[key]
    except ValidationError as error:
        raise explain(error) from None


def _type_hints(function: Callable[..., Any]) -> dict[str, Any]:
    try:
        return typing.get_type_hints(function, include_extras=True)
    except (NameError, TypeError):  # A user's annotations need not be resolvable.
        return {}


def _without_constraints(hint: Any) -> Any:
    return typing.get_args(hint)[0] if typing.get_origin(hint) is Annotated else hint


def spelled_as_name(typed: str) -> str:
    return typed.strip().lower().replace("_", "-")


def _plain(value: Any) -> Any:
    if isinstance(value, Part):
        return value.as_table()
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def _shown(value: Any) -> str:
    return f"[{', '.join(map(_shown, value))}]" if isinstance(value, list | tuple) else str(value)
