"""Whom trees train against: fixed players, trees of the run itself, and mixtures of them."""

import difflib
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import (
    Field,
    PlainSerializer,
    ValidationInfo,
    model_serializer,
    model_validator,
)

from evoplay.errors import EvoplayError, OperatorError, UnknownNameError, quoted, unknown_name
from evoplay.plugins import is_built_in, is_import_path, load_function
from evoplay.registry import Part, options_of, spelled_as_name
from evoplay.settings import (
    OneOrMore,
    Probability,
    Settings,
    as_table,
    checked_keys,
    folder_of,
)
from evoplay.traits import PlayerTraits, declare
from othello_gp.evolution.checks import checked_tree
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.registries import OPPONENTS
from othello_gp.players import PLAYERS, Player, Randomised, as_player, load_player
from othello_gp.players.loading import names_a_file


@dataclass
class Archive:
    """The trees of a run that can be its opponents."""

    population: Sequence[Individual] = ()
    """The generation that is being evaluated or, during breeding, bred from."""
    champions: list[Individual] = field(default_factory=list)
    """The best tree of each generation so far."""


@OPPONENTS.register("population")
@declare(from_run=True, varies=True)
def population(history: Archive) -> Sequence[Individual]:
    """Random members of the tree's own generation, with their colours exchanged."""
    return history.population


@OPPONENTS.register("previous-best")
@declare(from_run=True)
def previous_best(history: Archive) -> Sequence[Individual]:
    """The best tree of the generation before. Generation 0 plays its own members."""
    return champions(history, last=1)


@OPPONENTS.register("champions")
@declare(lambda last=50: {"varies": last > 1}, from_run=True)
def champions(
    history: Archive, *, last: Annotated[int, Field(ge=1, le=10_000)] = 50
) -> Sequence[Individual]:
    """The best tree of each of the `last` generations. Generation 0 plays its own members."""
    return history.champions[-last:] or history.population


class _FromRun(Part):
    """A part of `OPPONENTS`, and not of `PLAYERS`."""


class Opponent(Settings):
    """A name, a player file or an expression; or a table of such a `name` and these keys.

    The table's other keys are the options of what it names, or an expression's `color`.
    """

    name: Annotated[Part, PLAYERS]
    """The player, the file or the expression. The table may also hold that player's options."""
    epsilon: Probability = 0.0
    """The chance that a move of its own is random."""
    opening_moves: Annotated[int, Field(ge=0, le=30)] = 0
    """How many of its first moves are random."""
    weight: Annotated[float, Field(gt=0, le=1e9)] = 1.0
    """Its share of the games in a mixture."""

    @property
    def is_fixed(self) -> bool:
        """A player, and not trees of the run."""
        return not isinstance(self.name, _FromRun)

    @property
    def varies(self) -> bool:
        """Whether it is known to give a tree different games."""
        if self.epsilon or self.opening_moves or PlayerTraits.of(self.name).varies:
            return True
        # Not `self.player`, whose cached value would be pickled with every setup.
        strategy = as_player(self.name).strategy if self.is_fixed else None
        return bool(strategy and (strategy.epsilon or strategy.opening_moves))

    @functools.cached_property
    def player(self) -> Player:
        """The fixed player, without the random moves that this table adds."""
        return as_player(self.name)

    def with_noise(self) -> Player:
        return Randomised(self.player, self.epsilon, self.opening_moves)

    def trees(self, history: Archive, toolbox: Any) -> Sequence[Individual]:
        if not history.population:
            raise EvoplayError(
                f"the opponent {self} comes from a run's generations, so it needs `evolve`"
            )
        if is_built_in(self.name.function):
            return self.name(history)  # type: ignore[no-any-return]
        function = self.name.bound(toolbox=toolbox)
        trees = function(Archive(list(history.population), list(history.champions)))
        if not isinstance(trees, Sequence) or {type(each) for each in trees} != {Individual}:
            raise OperatorError(f"the opponent {self} should give trees, not {quoted(trees)}")
        return [checked_tree(each, each.space, f"what the opponent {self} gave") for each in trees]

    def __str__(self) -> str:
        options = {key: value for key, value in self.name.options.items() if key != "digest"}
        noise = {
            key: value for key in ("epsilon", "opening_moves") if (value := getattr(self, key))
        }
        return str(Part(self.name.name, self.name.function, options | noise))

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, choice: Any, info: ValidationInfo) -> Any:
        if isinstance(choice, Opponent):
            return choice
        options = as_table(choice)
        if "name" not in options:
            raise EvoplayError("a table that chooses an opponent needs a `name`")
        # Keys that are nearly ours count as ours, so that the error can suggest them.
        ours = [key for key in options if difflib.get_close_matches(key, cls.model_fields, 1, 0.8)]
        types = {key: each.annotation for key, each in cls.model_fields.items()}
        own = checked_keys("setting", {key: options.pop(key) for key in ours}, types)
        # A player such as randomised-edgar has its own option of that name.
        if isinstance(name := own["name"], str) and PLAYERS.has(name):
            taken = options_of(PLAYERS[spelled_as_name(name)]).keys() - {"name"}
            options |= {key: own.pop(key) for key in sorted(taken & own.keys())}
        return own | {"name": _part(own["name"], options, info)}

    @model_serializer
    def _as_written(self) -> Any:
        changed = {
            key: getattr(self, key)
            for key, each in Opponent.model_fields.items()
            if key != "name" and getattr(self, key) != each.default
        }
        table = self.name.as_table() | changed
        return table if len(table) > 1 else table["name"]


def _part(name: Any, options: dict[str, Any], info: ValidationInfo) -> Part:
    if _comes_from_run(name, info):
        return _FromRun(**vars(OPPONENTS.part({"name": name, **options}, folder_of(info))))
    if "color" in options:
        name = load_player(name, options.pop("color"))
    try:
        return PLAYERS.part({"name": name, **options} if options else name, folder_of(info))
    except UnknownNameError:
        if difflib.get_close_matches(str(name).lower(), OPPONENTS, cutoff=0.8):
            raise unknown_name("opponent", name, OPPONENTS) from None
        raise


def _comes_from_run(name: Any, info: ValidationInfo) -> bool:
    if (
        isinstance(name, str)
        and is_import_path(name)
        and not (OPPONENTS.has(name) or names_a_file(name))
    ):
        name = load_function(name, folder_of(info))
    if isinstance(name, str):
        return OPPONENTS.has(name)
    return callable(name) and (name in OPPONENTS.values() or PlayerTraits.of(name).from_run)


def _as_written(opponents: Sequence[Opponent]) -> Any:
    tables = [each.model_dump() for each in opponents]
    return tables if len(tables) > 1 else tables[0]


Opponents = Annotated[
    tuple[Opponent, ...],
    Field(min_length=1, max_length=1000),
    OneOrMore,
    PlainSerializer(_as_written),
]


def fixed_players(opponents: Opponents) -> Opponents:
    """Those that are fixed players, or else the random player."""
    return tuple(each for each in opponents if each.is_fixed) or (
        Opponent.read({"name": "random"}),
    )
