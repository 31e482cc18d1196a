"""A setup: the size of a game, its player, and the player's options, in one flat table."""

import contextlib
import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, Unpack

from pydantic import (
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from evoplay.errors import ConfigError, EvoplayError, quoted, unknown_name
from evoplay.plugins import is_built_in, load_function
from evoplay.registry import Part, Registry, options_of
from evoplay.settings import Settings, folder_of, spelled_as_key
from evoplay.toolboxes import Key, keys_of, split_docstring, takes_keys
from evoplay.traits import MakerTraits, PlayerTraits
from mastermind.evolution.toolbox import PlayerToolbox
from mastermind.keywords import Keywords
from mastermind.makers import MAKERS
from mastermind.players.demonstration import DEMONSTRATIONS
from mastermind.players.registry import BUILDERS, PLAYERS
from mastermind.rules import (
    MAX_COLORS,
    MAX_PEGS,
    MAX_TURNS,
    CodeError,
    Feedback,
    Rules,
    as_code,
    checked_feedback,
    spelled,
)

DEFAULT_PLAYER = PLAYERS.part("ga")


class PlayerSettings(Settings):
    """The rules and a player. Any key that is not a field is an option of the player."""

    players: ClassVar[Registry] = PLAYERS

    pegs: Annotated[int, Field(ge=1, le=MAX_PEGS)] = 8
    """The length of a code: the coursework's M."""
    colors: Annotated[int, Field(ge=2, le=MAX_COLORS)] = 16
    """The number of colours, or digits: the coursework's N."""
    repeats: bool = True
    """Whether a code may repeat a colour. False is the coursework's "digits used once".

    It binds the secret and the players. A history that you type in may hold any guess.
    """
    feedback: Annotated[Feedback, BeforeValidator(checked_feedback)] = "full"
    """What an answer tells: "full", or "exact" for only the exact pegs.

    Under "exact", an answer's `misplaced` is always 0. Every player can play that game.
    """
    player: Annotated[Part, PLAYERS] = DEFAULT_PLAYER
    """Who guesses: a built-in player, or your own function. Its options are settings too.

    So `population = 500` changes the player's population. An option that the chosen player lacks is
    refused.
    """
    record_generations: bool = True
    """Whether each generation's fitness is kept, for the charts.

    A report loads all of them, so turn it off for many thousands of long games.
    """

    @property
    def rules(self) -> Rules:
        return Rules(self.pegs, self.colors, self.repeats, self.feedback)

    @model_validator(mode="before")
    @classmethod
    def _gather_options(cls, values: Any, info: ValidationInfo) -> Any:
        if not isinstance(values, Mapping):
            return values
        own = {key: v for key, v in values.items() if spelled_as_key(key) in cls.model_fields}
        options = {key: value for key, value in values.items() if key not in own}
        key = next((key for key in own if spelled_as_key(key) == "player"), "player")
        choice = own.get(key, cls.model_fields["player"].default)
        if not options:
            return own
        if isinstance(choice, Part):
            choice = {"name": choice.function, **choice.options}
        table = dict(choice) if isinstance(choice, Mapping) else {"name": choice}
        if player := cls._with_defaults(table, folder_of(info)):
            options = {key: cls._option(player, key, value) for key, value in options.items()}
        table |= {spelled_as_key(key): value for key, value in options.items()}
        return own | {key: cls.players.part(table, folder_of(info))}

    @classmethod
    def _with_defaults(cls, table: Mapping[str, Any], folder: Path | None) -> Part | None:
        try:
            return cls.players.part(table, folder)
        except ConfigError:  # It may lack an option that the setup gives.
            return None
        except EvoplayError as error:
            raise ConfigError(str(error), ("player",)) from None

    @classmethod
    def _option(cls, player: Part, typed: str, value: Any) -> Any:
        """Check a key. A table without a name, as from `selection.size`, keeps the part."""
        key = spelled_as_key(typed)
        if key not in player.options and is_built_in(player.function):
            everyone = every_player()
            if owners := [name for name, each in everyone.items() if key in options_of(each)]:
                problem = f"is an option of {', '.join(owners)}, but not of {player.name}"
                raise ConfigError(problem, (key,))
            raise unknown_name("setting", typed, [*cls.model_fields, *player.options])
        part = player.options.get(key)
        nameless = isinstance(value, Mapping) and "name" not in map(spelled_as_key, value)
        return {"name": part.function, **value} if nameless and isinstance(part, Part) else value

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        rules, player = self.rules, self.player
        if (most := PlayerTraits.of(player).most_codes) is not None and rules.size > most:
            problem = _too_many_codes(player, rules, most)
            raise ConfigError(f"{problem}. The players champion and ga play any size")
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _follow_the_budget(cls, values: Any, read: ModelWrapValidatorHandler[Self]) -> Self:
        """A budget replaces the default `generations`, but not a number that the user gave."""
        setup = read(values)
        player, options = setup.player, setup.player.options
        is_ours = inspect.unwrap(player.function) in BUILDERS.values()
        if not is_ours or "evaluation_budget" not in options:
            return setup
        if (budget := options["evaluation_budget"]) is None:
            if options["generations"] is None:
                raise ConfigError("needs a number, without an evaluation_budget", ("generations",))
            return setup
        if options["population"] > budget:
            problem = f"is {budget:,}, too few for one population of {options['population']:,}"
            raise ConfigError(problem, ("evaluation_budget",))
        if "generations" in _keys_given(values):
            return setup
        unlimited = dataclasses.replace(player, options={**options, "generations": None})
        return setup.model_copy(update={"player": unlimited})

    @model_serializer(mode="wrap")
    def _flat(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        table: dict[str, Any] = dump(self)
        options = table["player"]
        if options.keys() & type(self).model_fields.keys():  # A user's option has one of our names.
            return table
        return table | {"player": options.pop("name")} | dict(options)


def _too_many_codes(part: Part, rules: Rules, most: int) -> str:
    return f"{part.name} lists every code, and {rules} has {rules.size:,}; its limit is {most:,}"


def _keys_given(choice: Any) -> set[str]:
    """The keys of a setup, with those that come inside its choice of a player."""
    if isinstance(choice, Part):
        return set(choice.options)
    if isinstance(choice, functools.partial):
        return set(choice.keywords)
    if not isinstance(choice, Mapping | Settings):
        return set()
    table = {spelled_as_key(key): value for key, value in dict(choice).items()}
    return set(table) | _keys_given(table.get("player", table.get("name")))


class GuesserSettings(PlayerSettings):
    """The rules of the game, who answers, and a player that sees only the answers."""

    first_guess: str | None = None
    """The first guess, as text in 0-9 and a-z. By default the player chooses: `ga` at random."""
    max_guesses: Annotated[int, Field(ge=1, le=MAX_TURNS)] = 100
    """A game that reaches this limit ends unsolved, and counts as this many guesses."""
    maker: Annotated[Part, MAKERS] = MAKERS.part("honest")
    """Who answers: "honest", "adversary", "liar", or a function."""

    @property
    def rules(self) -> Rules:
        lies = self.maker.options.get("lies", 0)
        return Rules(self.pegs, self.colors, self.repeats, self.feedback, lies)

    @model_validator(mode="after")
    def _check_maker(self) -> Self:
        rules, maker, player = self.rules, self.maker, self.player
        if (most := MakerTraits.of(maker).most_codes) is not None and rules.size > most:
            raise ConfigError(_too_many_codes(maker, rules, most), ("maker",))
        if rules.lies and not PlayerTraits.of(player).allows_lies:
            able = [name for name, each in PLAYERS.items() if PlayerTraits.of(each).allows_lies]
            advice = (
                f"choose one of {', '.join(able)}"
                if is_built_in(player.function)
                else "if it can, give it `@evoplay.declare(allows_lies=True)`"
            )
            raise ConfigError(f"{player.name} cannot allow for lies; {advice}", ("player",))
        return self

    @field_validator("first_guess", mode="plain")
    @classmethod
    def _check_first_guess(cls, code: Any, info: ValidationInfo) -> str | None:
        if code is None or code == "random":
            return None
        if isinstance(code, int):
            raise CodeError(f'write the code in quotes, as "{quoted(code)}"')
        if {"pegs", "colors", "repeats"} <= info.data.keys():
            Rules(info.data["pegs"], info.data["colors"], info.data["repeats"]).check_code(code)
        return spelled(as_code(code))


DEMONSTRATION_RULES = Rules(8, 8)
"""Its source has eight colours, and leaves the pegs to its user. With four it is over too soon."""


class DemonstrationSettings(PlayerSettings):
    """The demonstration's settings. Its eight colours are the first of the alphabet `colors`."""

    players: ClassVar[Registry] = DEMONSTRATIONS

    pegs: Annotated[int, Field(ge=1, le=MAX_PEGS)] = DEMONSTRATION_RULES.pegs
    colors: Annotated[int, Field(ge=2, le=MAX_COLORS)] = DEMONSTRATION_RULES.colors
    player: Annotated[Part, DEMONSTRATIONS] = DEMONSTRATIONS.part("demonstration")

    @model_validator(mode="after")
    def _check_cap(self) -> Self:
        size, cap = (self.player.options.get(key, 0) for key in ("population", "max_population"))
        if size > cap:
            raise ConfigError(f"is above max_population, which is {cap:,}", ("population",))
        return self


def read_settings(
    values: Mapping[str, Any], folder: Path | None = None
) -> GuesserSettings | DemonstrationSettings:
    """The demonstration's settings if the player declares that it sees the secret."""
    key = next((key for key in values if spelled_as_key(key) == "player"), "player")
    choice = values.get(key)
    table = dict(choice) if isinstance(choice, Mapping) else {"name": choice}
    name = next((each for each in table if spelled_as_key(each) == "name"), "name")
    if not sees_secret(table.get(name), folder):
        return GuesserSettings.read(values, folder)
    if (function := _function_of(table[name], folder)) in PLAYERS.values():  # Renamed by a user.
        values = {**values, key: table | {name: function}}
    return DemonstrationSettings.read(values, folder)


def sees_secret(player: Any, folder: Path | None = None) -> bool:
    """Whether what a name, an import path or a function stands for declares that."""
    function = _function_of(player, folder)
    return function is not None and PlayerTraits.of(function).sees_secret


def _function_of(choice: Any, folder: Path | None) -> Callable[..., Any] | None:
    """None if the choice names none. Reading the settings then says what is wrong."""
    if isinstance(choice, Part):
        return choice.function
    if not isinstance(choice, str):
        return choice if callable(choice) else None
    if ":" not in choice:
        return every_player().get(spelled_as_key(choice).replace("_", "-"))
    with contextlib.suppress(EvoplayError):
        return load_function(choice, folder)
    return None


def every_player() -> dict[str, Callable[..., Any]]:
    """The players, and the demonstration."""
    return {**PLAYERS, **DEMONSTRATIONS}


def _keys() -> list[Key]:
    """The common keys, and then the options of the built-in players, as their docstrings tell."""
    ours = {name: each for name, each in every_player().items() if is_built_in(each)}
    players = {DEFAULT_PLAYER.name: DEFAULT_PLAYER.function} | ours
    meanings = {
        key: meaning
        for player in reversed(players.values())  # The first that explains a key is kept.
        for key, meaning in split_docstring(inspect.getdoc(player))[1].items()
    }
    defaults: dict[str, dict[str, Any]] = {}
    for name, player in players.items():
        for key, option in options_of(player).items():
            defaults.setdefault(key, {})[name] = _as_given(option.default)
    keys = [key._replace(default=_as_given(key.default)) for key in keys_of(GuesserSettings)]
    for key, by_player in defaults.items():
        usual = next(iter(by_player.values()))
        owners = [
            name if value == usual else f"{name} ({'by size' if value is None else repr(value)})"
            for name, value in by_player.items()
        ]
        keys.append(Key(key, usual, f"{meanings.get(key, '')} For {', '.join(owners)}.".strip()))
    return keys


def _as_given(default: Any) -> Any:
    return default.name if isinstance(default, Part) else default


@takes_keys(_keys())
def make_toolbox(**settings: Unpack[Keywords]) -> PlayerToolbox:
    """The DEAP toolbox of a player, `ga` by default. The keywords are the keys of a study's setup.

    An option that the chosen player lacks is refused. One with options of its own is a table, as
    in `selection={"name": "tournament", "size": 5}`.

    What is registered on the toolbox is what runs. `individual`, `population`, `select`, `mate` and
    `mutate` have DEAP's signatures. Without repeats, a colour that your operator repeats is
    replaced by an unused one. The other aliases are:

    - `evaluate(individual)` returns `(cost,)`. For lexicase it returns `(costs,)`, with a cost for
      each past guess, and their sum is the fitness. Under DEAP's own loops, return the sum and set
      `individual.cases`. It must not change the individual, and nor may `select`.
    - `map` is DEAP's. A pool's `map` spreads a plain Python `evaluate` over its workers.
    - `evaluate_population(population)` takes a `Population`. It returns a cost for each code or,
      for lexicase, a row of costs.
    - `breed(population, state)` returns the next generation's codes. It gets a copy, which it may
      change. `state` is the random generator of the built-in operators.

    `toolbox.history` is the game so far. `toolbox.notes` is a dict for your parts, which lasts as
    long as the toolbox.

    Returns:
        A toolbox for `solve`, `watch`, `suggest` or `demonstrate`, which run what is registered
        on it.

    Example:
        >>> toolbox = make_toolbox(pegs=4, colors=6, selection="lexicase")
        >>> solve(lambda guess: score("3105", guess), toolbox=toolbox).solved
        True
    """
    return toolbox_of(read_settings(settings))


def toolbox_of(setup: PlayerSettings) -> PlayerToolbox:
    player = setup.player
    if PlayerTraits.of(player).sees_secret:
        toolbox: PlayerToolbox = player(setup.rules)
        if not hasattr(toolbox, "run"):
            raise EvoplayError(f"{player.name} sees the secret, which only the demonstration may")
    elif player.function in BUILDERS:
        toolbox = BUILDERS[player.function](setup.rules, **player.options)
    else:
        toolbox = PlayerToolbox()
        toolbox.register("play", player.function, **player.options)
    toolbox.setup = setup
    toolbox.finish()
    return toolbox
