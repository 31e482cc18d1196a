"""What a game yields while it is played, and what it leaves when it is over."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from mastermind.rules import Answer, Code, Rules, Turn
from mastermind.text.drawing import game_html
from mastermind.text.notation import Alphabet, format_turn

if TYPE_CHECKING:
    from mastermind.evolution.population import Population


class Generation(NamedTuple):
    """One generation of the search for a guess. Lower fitness is better."""

    step: int
    """Which guess is being sought. The opening is guess 1, so a GA starts at step 2."""
    generation: int
    """Counts from 0, the population before any breeding."""
    best_fitness: float
    """The lowest in the population. Under a built-in fitness, 0 means that a code fits."""
    mean_fitness: float
    """Over the whole population."""
    worst_fitness: float
    """The worst fitness possible for this history, or if that is unknown, generation 0's."""
    population: Population
    """Its codes and their costs."""


class Work(NamedTuple):
    """Evaluations that a player made outside any generation that it yields."""

    evaluations: int


class Progress(NamedTuple):
    """A generation without its population."""

    step: int
    generation: int
    best_fitness: float
    mean_fitness: float
    worst_fitness: float


Ending = Literal["solved", "extinct", "stalled", "out of generations"]


class DemonstrationRecord(NamedTuple):
    """A generation of the demonstration. Points are maximised: `population.costs` negates them."""

    generation: int
    """Counts from 0, the population before any breeding."""
    best_points: float
    """50 for each peg in place, and 5 for each misplaced one."""
    mean_points: float
    """Over the whole population."""
    population: Population
    """Its size changes from one generation to the next, and is 0 once it is extinct."""
    evaluations: int
    """The codes created so far."""
    ending: Ending | None
    """Set in the last record only."""


@dataclass(frozen=True)
class Game:
    """A game's turns, the winning one included. It draws itself in a notebook."""

    rules: Rules
    """The size of the game, and what its answers tell."""
    turns: tuple[Turn, ...]
    """Each guess with its answer."""
    evaluations: int = 0
    """How many codes the player evaluated."""
    progress: tuple[Progress, ...] = field(default=(), repr=False)
    """Each `Generation` without its population, unless `record_generations` is off."""

    @property
    def solved(self) -> bool:
        """Whether the last guess was right."""
        return bool(self.turns) and self.turns[-1].answer.exact == self.rules.pegs

    @property
    def guesses(self) -> list[Code]:
        """In the order played."""
        return [turn.guess for turn in self.turns]

    @property
    def answers(self) -> list[Answer]:
        """One for each guess."""
        return [turn.answer for turn in self.turns]

    def __str__(self) -> str:
        """The game as a history file."""
        alphabet, feedback = Alphabet.of(self.rules), self.rules.feedback
        return "\n".join(format_turn(turn, alphabet, feedback) for turn in self.turns)

    def _repr_html_(self) -> str:
        return game_html(self.turns, Alphabet.of(self.rules), feedback=self.rules.feedback)
