"""The keys of an Othello study: those of a setup, and those of its `[report]` table."""

import itertools
from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, field_serializer, model_validator

from evoplay.errors import ConfigError, Place
from evoplay.settings import Settings
from evoplay.traits import SelectionTraits
from experiments.problem import PaperOptions
from othello_gp.evolution.fitness.arena import MAX_GAMES, GameCount
from othello_gp.evolution.fitness.opponents import Opponent, Opponents
from othello_gp.evolution.settings import RunSettings

GenerationNumber = Annotated[int, Field(ge=0)]


class TrialSettings(RunSettings):
    """One run of evolution, and how a study tests its winner. Tests follow the league protocol.

    The defaults are those of the Columbia reports, except for `epsilon`. Settings that make no
    sense together are refused before anything runs, with the reason. So is a part that would never
    run.
    """

    test_games: GameCount = 1000
    """Fresh games for the winner against the judge, and against each test opponent.

    The general score has twice as many, and generation 0's has this many. Games against the panel
    are rounded up to a multiple of 48, so that each member is met equally often with each colour.
    """
    test_opponents: Opponents = Field(
        default=["random", "first-move", "greedy", "swh", "edgar"], validate_default=True
    )
    """The fixed players that each winner is also tested against."""
    plain_tests: bool = False
    """Also play each test opponent in the trained colour and without added random moves."""
    progress_games: Annotated[int, Field(ge=0, le=MAX_GAMES)] = 100
    """Fresh games for each generation's best tree against the judge. They change no result."""
    general_progress_games: Annotated[int, Field(ge=0, le=MAX_GAMES)] = 0
    """Games for each generation's best tree against the panel.

    They give the column `best_general_score`, which budgets and targets for the general score need.
    """

    @property
    def coevolves(self) -> bool:
        return not all(each.is_fixed for each in (*self.training_opponents, self.teacher) if each)

    @property
    def named_test_opponents(self) -> dict[str, Opponent]:
        """By their names in columns. Of those that print alike, the later ones are numbered."""
        named: dict[str, Opponent] = {}
        for opponent in self.test_opponents:
            numbered = (f"{opponent} ({number})" for number in itertools.count(2))
            names = itertools.chain([str(opponent)], numbered)
            named[next(name for name in names if name not in named)] = opponent
        return named

    @field_serializer("common_games")
    def _store_common_games(self, asked: bool) -> bool:
        """Store what was in force, since a report cannot read the traits of a user's selection."""
        return asked or SelectionTraits.of(self.selection).needs_cases

    @model_validator(mode="after")
    def _check_test_opponents(self) -> Self:
        if not all(each.is_fixed for each in self.test_opponents):
            raise ConfigError("should all be fixed players", ("test_opponents",))
        return self


class Claim(Settings):
    """That a mean over trials, or its difference from another setup's, is beyond a bound."""

    text: str
    """The claim in words."""
    column: str
    """A column of `run.trials` or, with `generations`, of `run.generations`."""
    generations: tuple[GenerationNumber, GenerationNumber] | None = None
    """Take each trial's mean from the first of these generations to the second."""
    contains: str | None = None
    """For a column of text: take 1 where it contains this, and 0 elsewhere."""
    among: str | None = None
    """A column of scores. Only the trials that score over 0.5 there count."""
    setup: str
    """The setup whose mean is judged."""
    minus: str | None = None
    """Another setup, whose mean is subtracted."""
    above: float | None = None
    """The claim holds if the result is above this."""
    below: float | None = None
    """Or below this. Give one of the two."""

    @model_validator(mode="after")
    def _check_bound(self) -> Self:
        if (self.above is None) == (self.below is None):
            raise ConfigError("a claim needs either `above` or `below`")
        return self


class Published(Settings):
    """A published curve, from generation 0 on, to draw beside those of some setups."""

    label: str
    """Its name in the legend."""
    setups: list[str]
    """It is drawn beside the curves of these setups."""
    like: list[str] = Field(default_factory=list)
    """Those of the setups that it corresponds to. It takes their colours."""
    mean_fitness: list[float] = Field(default_factory=list)
    """Its mean fitness in each generation, from generation 0 on."""
    variety: list[float] = Field(default_factory=list)
    """Its variety in each generation."""


class ReportOptions(PaperOptions):
    claims: list[Claim] = Field(default_factory=list)
    """Statements for the report to judge, each with a column, setups and a bound."""
    published: list[Published] = Field(default_factory=list)
    """Published curves to draw beside ours."""

    def setups_named(self) -> Iterator[tuple[Place, str]]:
        for number, claim in enumerate(self.claims):
            yield ("claims", number, "setup"), claim.setup
            if claim.minus is not None:
                yield ("claims", number, "minus"), claim.minus
        for number, curve in enumerate(self.published):
            yield from ((("published", number), name) for name in (*curve.setups, *curve.like))
