"""What a toolbox knows beside its operators."""

import functools
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from evoplay import toolboxes
from evoplay.plugins import is_built_in
from evoplay.traits import Traits, traits_of
from othello_gp.evolution.choices import MUTATION_RATE
from othello_gp.evolution.fitness.arena import Arena
from othello_gp.evolution.individual import Individual, TreeSpace
from othello_gp.evolution.registries import CROSSOVERS
from othello_gp.evolution.settings import RunSettings
from othello_gp.trees.language import Language


@dataclass
class Context:
    settings: RunSettings
    space: TreeSpace
    arena: Arena
    """That of the run which took the last step."""
    waiting: dict[int, Individual] = field(default_factory=dict)
    """The trees that a user's `evaluate` is about to be asked for, by their ids."""
    ready: dict[int, tuple[bytes, Any]] = field(default_factory=dict)
    """Their keys and fitnesses, once it has asked our `evaluate` for one of them."""
    lock: Any = field(default_factory=threading.RLock)
    """For `evaluate` in a pool of threads, which share the arena."""

    @classmethod
    def of(cls, settings: RunSettings) -> "Context":
        space = settings.tree_space()
        arena = Arena(settings, space.language)
        arena.conditions = replace(
            arena.conditions,
            common=settings.common_games or settings.selection.traits.needs_cases,
            leads=settings.crossover.traits.needs_leads,
        )
        return cls(settings, space, arena)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker of a pool needs none of the games that the arena remembers.
        return Context.of, (self.settings,)


class Toolbox(toolboxes.Toolbox):
    """DEAP's toolbox, with a `context`. Its other attributes are views of that."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context

    def __setattr__(self, alias: str, value: Any) -> None:
        """Both `register` and a plain assignment come here."""
        super().__setattr__(alias, value)
        if alias == "mutate" and alias in self.users_aliases():
            self.context.settings = self.setup.with_default("mutation_rate", MUTATION_RATE)

    def decorate(self, alias: str, *decorators: Callable[..., Any]) -> None:
        settings = self.setup
        super().decorate(alias, *decorators)
        self.context.settings = settings  # A size limit round `mutate` does not ask for mutation.

    def traits(self, alias: str) -> Traits:
        return traits_of(getattr(self, alias))

    def crossover_traits(self) -> list[Traits]:
        """Those of `mate`. A user's may call any of ours, so then theirs too."""
        ours = () if is_built_in(self.mate) else filter(is_built_in, CROSSOVERS.values())
        return list(map(traits_of, (self.mate, *ours)))

    @property
    def setup(self) -> RunSettings:
        return self.context.settings

    @property
    def arena(self) -> Arena:
        return self.context.arena

    @property
    def space(self) -> TreeSpace:
        return self.context.space

    @property
    def language(self) -> Language:
        return self.context.space.language

    @functools.cached_property
    def pset(self) -> Any:
        return self.language.pset

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "pset"}
