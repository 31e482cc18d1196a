"""What both games' DEAP toolboxes share."""

import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from deap import base
from pydantic import BaseModel

from evoplay.adapter import Operator
from evoplay.errors import EvoplayError
from evoplay.registry import Part, first_paragraph
from evoplay.traits import pass_on_traits
from evoplay.wrappers import without_partials

Function = TypeVar("Function", bound=Callable[..., Any])

_ALIASES = {"selection": "select", "crossover": "mate", "mutation": "mutate", "fitness": "evaluate"}
_LOOPS = {"breed", "evaluate_population", "play", "run"}  # A user's own may call any alias.


class Toolbox(base.Toolbox):  # type: ignore[misc]
    """DEAP's toolbox. It knows what was registered on it after it was made from settings."""

    adapter: type[Operator] = Operator

    def __init__(self) -> None:
        super().__init__()
        self._notes: dict[Any, Any] = {}
        self._from_settings: dict[str, Any] = {}
        self._operators: dict[str, Any] = {}

    @property
    def notes(self) -> dict[Any, Any]:
        """For a part's own state. In an `Evolution` it belongs to the run, and is saved with it."""
        return self._notes

    @notes.setter
    def notes(self, notes: dict[Any, Any]) -> None:
        given = dict(notes)
        self._notes.clear()  # In place, since a run holds this dict.
        self._notes.update(given)

    def show_notes(self, notes: dict[Any, Any]) -> None:
        """Those of the run whose turn it is."""
        self._notes = notes

    def operator(self, alias: str) -> Any:
        """What is registered under the alias now, in its adapter."""
        operator, function = self._operators.get(alias), getattr(self, alias)
        if operator is None or operator.function is not function:
            operator = self._operators[alias] = self.adapter(function, f"the {alias} operator")
        return operator

    def register_part(self, alias: str, part: Part, **offered: Any) -> None:
        """As the settings give it. Its parameters named `toolbox`, or as offered, are filled in."""
        function, options = without_partials(part.bound(toolbox=self, **offered))
        self.register(alias, function, **options)
        if self._from_settings:
            self._from_settings[alias] = getattr(self, alias)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_operators": {}}

    def decorate(self, alias: str, *decorators: Callable[..., Any]) -> None:
        """A decorated alias keeps its traits, whatever the decorator."""
        wrapped = getattr(self, alias)
        super().decorate(alias, *decorators)
        pass_on_traits(wrapped, getattr(self, alias))
        getattr(self, alias).__wrapped__ = wrapped  # Also if a decorator uses no functools.wraps.

    def finish(self) -> None:
        """What is registered from now on is the user's."""
        self._from_settings = self._aliases()

    def users_aliases(self) -> dict[str, Callable[..., Any]]:
        aliases, ours = self._aliases(), self._from_settings
        return {key: each for key, each in aliases.items() if ours and ours.get(key) is not each}

    def check_aliases(self) -> None:
        """Refuse an operator that was registered under a name which nothing calls."""
        theirs, ours = self.users_aliases().keys(), self._from_settings
        for alias in () if theirs & _LOOPS else sorted(theirs - ours.keys()):
            meant = _ALIASES.get(alias)
            if alias in _ALIASES.values() or (meant and meant not in theirs):
                why = f"its alias is {meant!r}" if meant in ours else "this player has no such step"
                raise EvoplayError(f"what you registered as {alias!r} would never be called: {why}")

    def _aliases(self) -> dict[str, Any]:
        return {key: each for key, each in vars(self).items() if callable(each)}


class Key(NamedTuple):
    """A setting, as `help` shows it."""

    name: str
    default: Any
    meaning: str


def keys_of(model: type[BaseModel]) -> list[Key]:
    fields = model.model_fields.items()
    return [Key(name, each.default, first_paragraph(each.description)) for name, each in fields]


def split_docstring(docstring: str | None) -> tuple[str, dict[str, str]]:
    """The text before `Args:`, and the meaning of each name that is listed there."""
    text, _, rest = (docstring or "").partition("\n\nArgs:\n")
    entries = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", rest, re.M)
    return text, {name: " ".join(meaning.split()) for name, meaning in entries}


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
