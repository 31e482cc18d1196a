"""What both games' DEAP toolboxes share."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from deap import base
from pydantic import BaseModel

from evoplay.traits import pass_on_traits, traits_of

Function = TypeVar("Function", bound=Callable[..., Any])


class Toolbox(base.Toolbox):  # type: ignore[misc]
    """DEAP's toolbox. A decorated alias keeps its traits, whatever the decorator."""

    def decorate(self, alias: str, *decorators: Callable[..., Any]) -> None:
        wrapped = getattr(self, alias)
        super().decorate(alias, *decorators)
        pass_on_traits(wrapped, getattr(self, alias))


def name_of(registered: Callable[..., Any]) -> str:
    """For messages: the name of the function that a toolbox has wrapped in partials."""
    while isinstance(registered, functools.partial):
        registered = registered.func
    return getattr(registered, "__name__", type(registered).__name__)


def selection_problem(
    select: Callable[..., Any], *, objectives: int = 1, maximised: bool = False
) -> str:
    """Why this function cannot choose parents here, or nothing if it can."""
    traits = traits_of(select)
    if traits.refusal and not (traits.maximises and maximised):
        return traits.refusal
    if traits.several_objectives and objectives < 2:
        return (
            f"{name_of(select)} needs two objectives or more, as in Othello's "
            'objectives = ["fitness", "size"]'
        )
    if traits.one_objective and objectives > 1:
        return f"{name_of(select)} would ignore all the objectives but one; use 'nsga2'"
    return ""


class Key(NamedTuple):
    """A setting, as `help` shows it."""

    name: str
    default: Any
    meaning: str


def keys_of(model: type[BaseModel]) -> list[Key]:
    fields = model.model_fields.items()
    return [
        Key(name, each.default, " ".join(str(each.description).split())) for name, each in fields
    ]


def takes_keys(keys: Sequence[Key]) -> Callable[[Function], Function]:
    """For a function of `**settings`: puts the keys in its signature, and before its `Returns:`.

    Editors run no code. They read a `keywords.py`, which `tests/test_keywords.py` writes from this.
    """

    def describe(function: Function) -> Function:
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters = [inspect.Parameter(key.name, kind, default=key.default) for key in keys]
        signature = inspect.signature(function).replace(parameters=parameters)
        summary, _, rest = (inspect.getdoc(function) or "").partition("Returns:")
        lines = [f"    {key.name}: {key.meaning}" for key in keys]
        function.__doc__ = "\n".join([f"{summary}Args:", *lines, "", f"Returns:{rest}"])
        vars(function).update(__signature__=signature, keys=keys)
        return function

    return describe
