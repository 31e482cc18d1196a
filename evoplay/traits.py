"""What a part declares about itself. Loops and reports read these traits, never a part's name.

Each kind of part has a few. Their defaults are the cautious ones. A game may add a kind of its own.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

from evoplay.errors import EvoplayError, quoted, unknown_name

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Traits:
    """What any part may declare."""

    kinds: ClassVar[tuple[str, ...]] = ()
    """The registries whose parts have these traits."""
    rules: Sequence[Callable[..., str]] = ()
    """Each takes the part and its run's settings, and says why they do not fit, or nothing."""

    @classmethod
    def of(cls, function: Callable[..., Any] | None) -> Self:
        """Of a function, a `Part`, or what a toolbox holds."""
        declared = _declared(function)
        return cls(**{key: each for key, each in declared.items() if key in cls.__match_args__})


@dataclass(frozen=True)
class PrimitiveTraits(Traits):
    kinds = "terminal", "function"
    deterministic: bool = False
    """Equal arguments give equal results, so a result may be used again."""
    arrays: bool = False
    """It takes whole numpy arrays, and returns one."""


@dataclass(frozen=True)
class SelectionTraits(Traits):
    kinds = ("selection",)
    needs_cases: bool = False
    """It reads each individual's `cases`, which must then be the same cases for all."""
    any_parents: bool = False
    """It is meant to keep everybody, to take only the best, or to favour the worse."""
    objectives: Literal["one", "several", "any"] = "any"
    survival: Callable[..., Any] | None = None
    """`(objectives, k)`: the rows of the next generation, among children and parents together."""


@dataclass(frozen=True)
class FitnessTraits(Traits):
    kinds = ("fitness",)
    whole_population: bool = False
    """The population is evaluated as one, so no individual can be evaluated apart from it."""
    relative: bool = False
    """An individual's fitness depends on how the others do, so all must be evaluated together."""
    fixes_games: bool = False
    """It decides itself how many games each individual plays."""


@dataclass(frozen=True)
class SchemeTraits(Traits):
    """Of the parts that are given the toolbox, and call its operators."""

    kinds = "breeding", "evaluation", "tuning"
    any_length: bool = False
    """It does the same however long the run will be, so a finished run can be extended."""
    may_breed: bool = True
    """It may call `mate` or `mutate`."""


@dataclass(frozen=True)
class PlayerTraits(Traits):
    kinds = "player", "opponent", "demonstration"
    from_run: bool = False
    """It gives individuals of the run itself, and is no fixed player."""
    varies: bool = False
    """It plays by chance, so training against it needs no added random moves."""
    sees_secret: bool = False
    """It reads the secret, and so cannot be compared with players."""
    most_codes: int | None = None
    """It lists every code, and so plays no game that has more than this."""
    allows_lies: bool = False
    """It still finds the secret if `history.rules.lies` of the answers are false."""


@dataclass(frozen=True)
class MakerTraits(Traits):
    kinds = ("maker",)
    no_secret: bool = False
    """It keeps no secret, and only sees to it that some code fits its answers."""
    most_codes: int | None = None


class _Declaration(NamedTuple):
    fixed: Mapping[str, Any]
    by_options: Callable[..., Mapping[str, Any]] | None = None


_ATTRIBUTE = "_evoplay_traits"
_NOTHING = _Declaration({})


def declare(
    by_options: Callable[..., Mapping[str, Any]] | None = None, /, **traits: Any
) -> Callable[[Function], Function]:
    """A decorator that tells evoplay what it may assume about your function, or must provide.

    Without it, evoplay assumes that a function may be random, and that a fitness may not be a sum.
    A wrapper made with `functools.wraps` or `toolbox.decorate` keeps the traits of what it wraps,
    except `deterministic`. Each trait belongs to one kind of part:

    - `deterministic` (a primitive): equal arguments give equal results, which may be used again.
    - `arrays` (a primitive): it takes whole numpy arrays, and returns one.
    - `needs_cases` (a selection): it reads each individual's `cases`, so all play the same games.
    - `any_parents` (a selection): it is meant to keep everybody, to take only the best or to favour
      the worse, so the run does not stop it for that.
    - `whole_population` (a fitness): the population plays as one, and is saved as a voting player.
      Parts that evaluate only some of the trees are refused.
    - `relative` (a fitness): a tree's fitness depends on how the others do. Those parts are refused
      too, and `common_games` is on by default.
    - `fixes_games` (a fitness): it decides how many games are played. Parts that play another
      number are refused.
    - `any_length` (a breeding, evaluation or tuning): it does not plan by the run's length, so a
      finished run can be extended.
    - `varies` (an opponent): it plays by chance, so training needs no added random moves.
    - `from_run` (an opponent): it takes the run's history and returns trees, as those in
      `OPPONENTS` do.
    - `allows_lies` (a Mastermind player): it finds the secret despite false answers.
    - `no_secret` (a maker): it keeps no secret, and is given None for it.

    Args:
        by_options: For traits that depend on the function's options: takes those that are set as
            keywords, and returns a dict of traits.
        **traits: Such as `deterministic=True`, all for one kind of part.

    Returns:
        A decorator that returns its function unchanged.

    Example:
        >>> @declare(deterministic=True)
        ... def discs(own, opponent):
        ...     return own.bit_count()
    """
    _check(traits)

    def mark(function: Function) -> Function:
        earlier = _declaration(function)
        both = _Declaration({**earlier.fixed, **traits}, by_options or earlier.by_options)
        setattr(function, _ATTRIBUTE, both)
        return function

    return mark


def check_kind(function: Callable[..., Any], kind: str) -> None:
    """Refuse a trait that means nothing for this kind of part, since it would be ignored."""
    own = next((each for each in Traits.__subclasses__() if kind in each.kinds), Traits)
    # `deterministic` is a fact about any function, and harmless where nothing asks for it.
    for name in sorted(_declared(function).keys() - _fields(own).keys() - {"deterministic"}):
        raise EvoplayError(f"{name} is a trait of {_owners([name])}, and this is a {kind}")


def pass_on_traits(wrapped: Callable[..., Any], wrapper: Callable[..., Any]) -> None:
    if _declaration(wrapper) is _NOTHING:
        setattr(wrapper, _ATTRIBUTE, _declaration(wrapped))


def _fields(kind: type[Traits]) -> dict[str, Any]:
    return {field.name: field.type for field in dataclasses.fields(kind)}


def _check(traits: Mapping[str, Any]) -> None:
    types = {name: each for kind in Traits.__subclasses__() for name, each in _fields(kind).items()}
    for name, value in traits.items():
        if name not in types:
            raise unknown_name("trait", name, types)
        if types[name] is bool and not isinstance(value, bool):
            raise EvoplayError(f"the trait {name} is True or False, not {quoted(value)}")
    if not _owners(traits.keys() - {"deterministic"}):
        raise EvoplayError(f"no one kind of part has the traits {' and '.join(traits)}")


def _owners(names: Iterable[str]) -> str:
    """The kinds of part that have all these traits, as in "a terminal or a function"."""
    owners = [each for each in Traits.__subclasses__() if _fields(each).keys() >= set(names)]
    return " or ".join(f"a {kind}" for each in owners for kind in each.kinds)


def _declared(function: Any) -> Mapping[str, Any]:
    function = function.bound() if hasattr(type(function), "bound") else function
    fixed, by_options = _declaration(function)
    options = getattr(function, "keywords", {})  # Those left out have `by_options`'s defaults.
    return {**fixed, **by_options(**options)} if by_options else fixed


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
