"""The adapter between a registered function and the loops, which work on whole populations.

Every operator has DEAP's signature. Where speed matters, a built-in one also has an *array form*,
which takes a whole population. Any other function is called one individual or pair at a time, and
what it returns is checked, since compiled code checks no bounds.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any, TypeVar

from evoplay.costs import Cases, objectives_of
from evoplay.errors import OperatorError, quoted
from evoplay.parents import Evidence, refusal, rehearsed_fault
from evoplay.plugins import is_built_in
from evoplay.traits import SelectionTraits
from evoplay.wrappers import name_of, unwrapped, without_partials

Function = TypeVar("Function", bound=Callable[..., Any])

# Not an attribute of the operator: `functools.wraps` would copy that to a user's wrapper, and the
# wrapper would never run.
_ARRAY_FORMS: dict[Callable[..., Any], Callable[..., Any]] = {}


def with_array_form(form: Callable[..., Any]) -> Callable[[Function], Function]:
    """A decorator. `form` takes its arguments, then the operator's options by the same names."""

    def link(operator: Function) -> Function:
        _ARRAY_FORMS[operator] = form
        return operator

    return link


def from_array_form(on_list: Callable[..., Any]) -> Callable[[Any], Callable[..., Any]]:
    """A decorator for an array form. The operator that it gives calls `on_list(form, ...)`."""

    def make(form: Any) -> Callable[..., Any]:
        @with_array_form(form)
        @functools.wraps(form)
        def operator(*arguments: Any, **options: Any) -> Any:
            return on_list(form, *arguments, **options)

        return operator

    return make


def array_form(registered: Callable[..., Any]) -> Callable[..., Any] | None:
    """The array form of what a toolbox holds, with its options bound; None for a plain function."""
    function, options = without_partials(registered)
    if not isinstance(function, FunctionType) or function not in _ARRAY_FORMS:
        return None
    form, options = _ARRAY_FORMS[function], (function.__kwdefaults__ or {}) | options
    return functools.partial(form, **options) if options else form


class Operator:
    """A registered function, and all that a loop needs to know to run it.

    `role` begins its name in errors, as in "the mate operator" or "the fitness".
    """

    def __init__(self, function: Callable[..., Any], role: str) -> None:
        self.function, self._role = function, role
        self.array_form = array_form(function)
        self.is_built_in = is_built_in(function)
        """Then what it returns needs no checks."""

    def __str__(self) -> str:
        return f"{self._role} {name_of(self.function)}"

    @functools.cached_property
    def wraps_built_in(self) -> bool:
        """It is one of ours inside `toolbox.decorate` or `functools.wraps`, or on its own."""
        return is_built_in(unwrapped(self.function))

    def children(self, *parents: Any) -> list[Any]:
        """Call a crossover, a mutation or a repair, which gives as many children as parents."""
        return self.children_in([self.function(*parents)], len(parents))

    def children_in(self, results: Iterable[Any], parents: int) -> list[Any]:
        """Of many calls, each with so many parents."""
        children: list[Any] = []
        for result in results:
            if not isinstance(result, (tuple, list)) or len(result) != parents:
                wanted = "two individuals" if parents == 2 else "a tuple of one individual"
                raise OperatorError(f"{self} should return {wanted}, not {quoted(result)}")
            children += result
        return children

    @functools.cached_property
    def needs_cases(self) -> bool:
        """Of a selection: whether the fitness must give a cost for each case."""
        return SelectionTraits.of(self.function).needs_cases

    def why_it_cannot_select(self, *, objectives: int = 1, maximised: bool = False) -> str:
        """What is known against a selection before a run. Empty if nothing is."""
        traits, name = SelectionTraits.of(self.function), name_of(self.function)
        if traits.objectives == "several" and objectives < 2:
            example = 'objectives = ["fitness", "size"]'
            return f"{name} needs two objectives or more, as in Othello's {example}"
        if traits.objectives == "one" and objectives > 1:
            return f"{name} would ignore all the objectives but one; use 'nsga2'"
        function, _ = without_partials(unwrapped(self.function))
        # A user's function may keep a state or read the individuals, so only DEAP's are rehearsed.
        is_deaps = str(getattr(function, "__module__", "")).startswith("deap.")
        if is_deaps and not traits.any_parents:
            fault = rehearsed_fault(self.function, objectives, maximised)
            return fault and refusal(f"DEAP's {name_of(function)}", fault)
        return ""

    def check_parents(self, population: Cases, chosen: Cases) -> None:
        """After each call of a user's selection. There is a row of costs for each individual."""
        if (evidence := self._evidence) and len(chosen) and not evidence.is_enough:
            evidence.add(population, chosen)
            if evidence.fault:
                name = f"the selection {name_of(self.function)}"
                raise OperatorError(refusal(name, evidence.fault))

    @functools.cached_property
    def _evidence(self) -> Evidence | None:
        traits = SelectionTraits.of(self.function)
        # A selection of survivors may do all its selecting there.
        return None if self.is_built_in or traits.any_parents or traits.survival else Evidence()

    def parents(self, individuals: Sequence[Any], count: int, kind: type[Any]) -> list[Any]:
        """Call a selection, which gives `count` individuals of a kind that have a fitness."""
        chosen = self.function(list(individuals), count)
        if not (
            isinstance(chosen, Sequence)
            and len(chosen) == count
            and all(isinstance(each, kind) and each.fitness.wvalues for each in chosen)
        ):
            problem = f"should return {count} members of the population, not {quoted(chosen)}"
            raise OperatorError(f"{self} {problem}")
        self.check_parents(objectives_of(individuals), objectives_of(chosen))
        return list(chosen)
