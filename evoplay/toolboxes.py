"""What both games' DEAP toolboxes share."""

import functools
from collections.abc import Callable
from typing import Any

from deap import base

from evoplay.traits import pass_on_traits, traits_of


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
        return f"DEAP's {name_of(select)} {traits.refusal}"
    if traits.several_objectives and objectives < 2:
        return (
            f"{name_of(select)} needs two objectives or more, as in Othello's "
            'objectives = ["fitness", "size"]'
        )
    if traits.one_objective and objectives > 1:
        return f"{name_of(select)} would ignore all the objectives but one; use 'nsga2'"
    return ""
