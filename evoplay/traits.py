"""What a part declares about itself. Loops, rules and reports read these, never a part's name."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from evoplay.errors import unknown_name

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclasses.dataclass(frozen=True)
class Traits:
    """The defaults are the cautious ones, which a function has until it declares otherwise."""

    # Terminals, functions and players.
    deterministic: bool = False
    """Equal arguments give equal results, so a result may be used again."""
    arrays: bool = False
    """It takes whole numpy arrays, and returns one."""

    # Fitness measures.
    whole_population: bool = False
    """The population plays as one, so no individual can be evaluated apart from it."""
    fixes_games: bool = False
    """It decides itself how many games each individual plays."""
    has_passers: bool = False
    """It is a test that individuals can pass, and marks those that do."""

    # Selections.
    needs_cases: bool = False
    """It reads each individual's `cases`, which must then be the same games for all."""
    one_objective: bool = False
    """It would ignore every objective but one."""
    several_objectives: bool = False
    """It is pointless with a single objective."""
    any_parents: bool = False
    """It is meant to keep everybody, to take only the best, or to favour the worse."""
    survival: Callable[..., Any] | None = None
    """`(individuals, k)`: chooses the next generation from parents and children together."""

    # Breedings, evaluations and tunings.
    evaluates_apart: bool = False
    """It evaluates some individuals apart from their population."""
    unequal_games: bool = False
    """Some individuals play more games than others."""
    sets_games: bool = False
    """It evaluates on another number of games than the setting `games`."""
    candidates: int = 1
    """How many individuals it evaluates for each place in the population."""
    both_directions: bool = False
    """It crosses each pair both ways round."""
    any_length: bool = False
    """It does the same however long the run will be, so a finished run can be extended."""

    # Crossovers, mutations, repairs and penalties.
    symmetric: bool = False
    """The order of the two parents makes no difference."""
    node_data: type | None = None
    """The class of the data that it keeps on each node."""
    needs_leads: bool = False
    """It reads each individual's `leads`: how its games stood after each move."""
    one_tree: bool = False
    """It works on individuals of a single tree only."""
    several_trees: bool = False
    """It works on individuals of several trees only."""
    needs_preference: bool = False
    """It asks which colour a tree favours."""
    writes_sums: bool = False
    """It writes a tree as a weighted sum."""
    term_depth: int = 0
    """How deep a term of those sums may be, if it must have room for that."""

    # Opponents and players.
    from_run: bool = False
    """It gives trees of the run itself, and is no fixed player."""
    varies: bool = False
    """It gives a tree different games, so training against it needs no added random moves."""
    sees_secret: bool = False
    """It reads the Mastermind secret, and so cannot be compared with players."""
    most_codes: int | None = None
    """It lists every Mastermind code, and so plays no game that has more than this."""


class _Declaration(NamedTuple):
    fixed: Mapping[str, Any]
    by_options: Callable[..., Mapping[str, Any]] | None = None


_ATTRIBUTE = "_evoplay_traits"
_NOTHING = _Declaration({})


def declare(
    by_options: Callable[..., Mapping[str, Any]] | None = None, /, **traits: Any
) -> Callable[[Function], Function]:
    """A decorator that tells evoplay what it may assume about your function, or must provide.

    A wrapper made with `functools.wraps` or `toolbox.decorate` keeps the traits of what it wraps,
    except `deterministic`.

    Args:
        by_options: For traits that depend on the function's options: takes those that are set
            as keywords, and returns a dict of traits.
        **traits: Such as `deterministic=True` or `arrays=True`. The manual's page on extending
            lists them.

    Returns:
        A decorator that returns its function unchanged.

    Example:
        >>> @declare(deterministic=True)
        ... def discs(own, opponent):
        ...     return own.bit_count()
    """
    known = [field.name for field in dataclasses.fields(Traits)]
    for name in traits.keys() - known:
        raise unknown_name("trait", name, known)

    def mark(function: Function) -> Function:
        earlier = _declaration(function)
        both = _Declaration({**earlier.fixed, **traits}, by_options or earlier.by_options)
        setattr(function, _ATTRIBUTE, both)
        return function

    return mark


def traits_of(function: Callable[..., Any]) -> Traits:
    """Of a function, or of what a toolbox holds."""
    fixed, by_options = _declaration(function)
    if by_options is None:
        return Traits(**fixed)
    options = getattr(function, "keywords", {})  # Those left out have `by_options`'s defaults.
    return Traits(**{**fixed, **by_options(**options)})


def pass_on_traits(wrapped: Callable[..., Any], wrapper: Callable[..., Any]) -> None:
    if _declaration(wrapper) is _NOTHING:
        setattr(wrapper, _ATTRIBUTE, _declaration(wrapped))


def _declaration(function: Any) -> _Declaration:
    is_partial = isinstance(function, functools.partial)
    inner = function.func if is_partial else getattr(function, "__wrapped__", None)
    own: _Declaration | None = getattr(function, _ATTRIBUTE, None)
    if inner is None:
        return own or _NOTHING
    if own is not None and own is not getattr(inner, _ATTRIBUTE, None):
        return own
    inherited = _declaration(inner)
    if is_partial or not inherited.fixed.get("deterministic"):
        return inherited
    # A wrapper may add chance.
    return inherited._replace(fixed={**inherited.fixed, "deterministic": False})
