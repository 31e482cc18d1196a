"""The objectives of a run: what each of the numbers in a tree's fitness is."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, model_serializer, model_validator

from evoplay.adapter import with_array_form
from evoplay.errors import EvoplayError, UnknownNameError, unknown_name
from evoplay.registry import Part
from evoplay.settings import OneOrMore, Settings, as_table, folder_of, spelled_as_key
from othello_gp.evolution.fitness.opponents import Opponent, Opponents
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.registries import FITNESSES


@with_array_form(lambda trees: trees.sizes)
def size(tree: Individual) -> int:
    return len(tree)


class Objective(Settings):
    """`fitness`, `size`, a fitness measure, a function of a tree, or an opponent.

    In a table, `opponent` says whom the games of a fitness are against.
    """

    name: Annotated[Part, FITNESSES] | None = None
    """A fitness measure or your function. By default the run's `fitness`, with its penalties."""
    opponent: Opponents | None = None
    """Whom its games are against. By default, the run's opponent."""

    @property
    def plays_games(self) -> bool:
        return self.name is None or self.name.arity != 1

    def __str__(self) -> str:
        name = self.name.name if self.name else "fitness"
        return f"{name} against {' and '.join(map(str, self.opponent))}" if self.opponent else name

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, choice: Any, info: ValidationInfo) -> Any:
        if isinstance(choice, Objective):
            return choice
        options = as_table(choice)
        name, opponent = options.pop("name", "fitness"), options.pop("opponent", None)
        word = spelled_as_key(name) if isinstance(name, str) else None
        if word == "fitness" and not options:
            return {"opponent": opponent}
        if word == "size" or word is None or ":" in word or FITNESSES.has(word):
            table = {"name": size if word == "size" else name, **options}
            return {"name": _measure(table, opponent, info), "opponent": opponent}
        try:
            return {"opponent": Opponent.read(as_table(choice), folder_of(info))}
        except EvoplayError as error:
            if "unknown player" in str(error) or isinstance(error, UnknownNameError):
                raise unknown_name("objective", name, ["fitness", "size", *FITNESSES]) from None
            raise

    @model_serializer
    def _as_written(self) -> Any:
        table: dict[str, Any] = self.name.as_table() if self.name else {"name": "fitness"}
        if self.opponent:
            table["opponent"] = [each.model_dump() for each in self.opponent]
        return table if len(table) > 1 else table["name"]


def _measure(table: dict[str, Any], opponent: Any, info: ValidationInfo) -> Part:
    part = FITNESSES.part(table, folder_of(info))
    if part.arity not in (1, 2):
        raise EvoplayError(f"the objective {part.name} should take (tree) or (trees, arena)")
    if part.arity == 1 and opponent:
        raise EvoplayError(f"the objective {part.name} plays no games, so it has no opponent")
    return part


Objectives = Annotated[list[Objective], Field(min_length=1, max_length=10), OneOrMore]


def main_objective(objectives: Sequence[Objective]) -> int:
    """The one by which a single best tree is chosen."""
    return next((i for i, each in enumerate(objectives) if each.plays_games), 0)
