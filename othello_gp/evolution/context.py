"""What a toolbox of trees knows beside its operators."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from evoplay.adapter import Operator
from evoplay.registry import Part
from evoplay.toolboxes import Toolbox
from othello_gp.evolution.choices import MUTATION_RATE
from othello_gp.evolution.fitness.arena import Arena
from othello_gp.evolution.individual import TreeSpace
from othello_gp.evolution.registries import CrossoverTraits
from othello_gp.evolution.settings import RunSettings
from othello_gp.trees.language import Language


@dataclass
class Context:
    """All that `evaluate` needs. A pool's worker gets a copy, without the toolbox."""

    settings: RunSettings
    space: TreeSpace
    arena: Arena
    generation: int = 0
    """The one that is being bred. Like the arena, it is that of the run that takes a step."""
    toolbox: Any = None
    lock: Any = field(default_factory=threading.RLock)
    """For `evaluate` in a pool of threads, which share the arena."""
    stage_start: float = 0.0
    """The share of the run that had passed when the present stage of tuning began."""

    def __post_init__(self) -> None:
        """The parts that have no alias, each in its adapter."""
        settings = self.settings
        self.breeding = Operator(settings.breeding.bound(), "the breeding")
        self.evaluation = Operator(settings.evaluation.bound(), "the evaluation")
        self.penalties = [self._adapted(each, "penalty") for each in settings.penalty]
        self.objectives = [
            self._adapted(
                each.name or settings.fitness, "fitness" if each.plays_games else "objective"
            )
            for each in settings.objectives
        ]

    @property
    def compares_trees(self) -> bool:
        """Whether a tree's fitness, or its games, may depend on the other trees."""
        fitnesses = zip(self.objectives, self.settings.objectives, strict=True)
        measures = [fitness for fitness, each in fitnesses if each.plays_games]
        # One of ours with an array form is a sum over games. A user's may be anything.
        return self.settings.evaluates_together or not all(each.array_form for each in measures)

    @contextmanager
    def stage_from(self, share: float) -> Iterator[None]:
        """For a while, a tuning plans as if the run had begun at this share of its length."""
        self.stage_start = share
        try:
            yield
        finally:
            self.stage_start = 0.0

    def _adapted(self, part: Part, kind: str) -> Operator:
        return Operator(part.bound(toolbox=self.toolbox), f"the {kind}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Context, (self.settings, self.space, self.arena, self.generation)


class TreeToolbox(Toolbox):
    """DEAP's toolbox, with a `context`. Its other attributes are views of that."""

    def __init__(self, settings: RunSettings) -> None:
        super().__init__()
        space = settings.tree_space()
        self.context = Context(settings, space, Arena(settings, space.language), toolbox=self)

    def __setattr__(self, alias: str, value: Any) -> None:
        """Both `register` and a plain assignment come here."""
        super().__setattr__(alias, value)
        if alias == "mutate" and self._from_settings:
            self.context.settings = self.setup.with_default("mutation_rate", MUTATION_RATE)

    def decorate(self, alias: str, *decorators: Callable[..., Any]) -> None:
        settings = self.setup
        super().decorate(alias, *decorators)
        self.context.settings = settings  # A size limit round `mutate` does not ask for mutation.

    def new_arena(self) -> Arena:
        """One that gives the registered operators what they need: common games, and leads."""
        common = self.setup.common_games or self.operator("select").needs_cases
        leads, known = self.crossover_traits().needs_leads, self.arena.known
        return Arena(self.setup, self.language, known, common=common, leads=leads, toolbox=self)

    def crossover_traits(self) -> CrossoverTraits:
        if self.operator("mate").is_built_in:
            return CrossoverTraits.of(self.mate)
        # A user's may call any of ours. Directed crossover needs a player of several trees.
        leads = CrossoverTraits.of(self.mate).needs_leads or bool(self.space.first_place)
        return CrossoverTraits(needs_leads=leads, needs_memory=True)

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

    @property
    def pset(self) -> Any:
        return self.language.pset

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.context.toolbox = self
        self.context.__post_init__()
