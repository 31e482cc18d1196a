"""The evolution of trees, as `Evolution` steps it."""

import base64
import copy
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from evoplay.errors import EvoplayError, quoted
from evoplay.plugins import is_built_in
from evoplay.seeding import derive_seed
from evoplay.settings import Settings
from evoplay.traits import SelectionTraits
from othello_gp.algorithm import Algorithm, RunState
from othello_gp.checkpoint import as_json, check_settings, decoded, encoded
from othello_gp.evolution.checks import checked_tree, checked_trees
from othello_gp.evolution.context import TreeToolbox
from othello_gp.evolution.evaluation import give_fitness
from othello_gp.evolution.fitness.opponents import Archive
from othello_gp.evolution.forest import Forest
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.breeding import bred_by
from othello_gp.evolution.records import Generation, record_of
from othello_gp.evolution.registries import SELECTIONS
from othello_gp.evolution.settings import SCHEMES, RunSettings, check_selection, why_length_matters
from othello_gp.evolution.winner import choose_winner
from othello_gp.players import TreePlayer


def step(state: RunState, toolbox: TreeToolbox) -> tuple[RunState, Generation]:
    """Breed the next generation, and evaluate it."""
    parents = _show_to_operators(state, toolbox)
    arena, generation = toolbox.arena, state.generation + 1
    survival = SelectionTraits.of(toolbox.select).survival if generation else None
    if generation:
        trees = bred_by(toolbox.operator("breed"), parents, len(parents))
    else:
        trees = parents.copies() if parents else _random_trees(toolbox)
    if survival:  # Games are noisy, so the parents must earn their places again.
        trees += parents.copies()
    arena.archive.population = trees
    give_fitness(trees, toolbox)
    population = trees.take(survival(trees.facts.objectives, len(parents))) if survival else trees
    if toolbox.crossover_traits().needs_memory:
        population.ranges = population.remembering_costs().ranges
        population.write_members()
    champions = (*state.champions, *population.copies([population.costs.argmin()]))
    arena.archive = Archive(population, list(champions))
    after = replace(state, generation=generation, population=population, champions=champions)
    return replace(after, games=arena.games_played), record_of(generation, population, trees, arena)


def _show_to_operators(state: RunState, toolbox: TreeToolbox) -> Forest:
    """DEAP's signatures pass no state, so operators find it on the toolbox. Returns the parents."""
    check_selection(toolbox.setup, toolbox.operator("select"))
    if all(is_built_in(part.function) for _, part in toolbox.setup.parts(*SCHEMES)):
        toolbox.check_aliases()  # A user's scheme may call any alias.
    population, arena = _population_of(state, toolbox), toolbox.new_arena()
    arena.archive, arena.games_played = Archive(population, list(state.champions)), state.games
    arena.seed = derive_seed(state.seed, "positions", state.generation + 1)
    toolbox.context.arena, toolbox.context.generation = arena, state.generation + 1
    return population


def _population_of(state: RunState, toolbox: TreeToolbox) -> Forest:
    """With what the user has done to the trees of the last record."""
    population = Forest.of(state.population, toolbox.space)
    population.read_members("the loop over the records")
    return population


def _random_trees(toolbox: TreeToolbox) -> Forest:
    population, space = toolbox.operator("population"), toolbox.space
    trees = population.function(toolbox.setup.population)
    if not population.is_built_in:
        trees = checked_trees(trees, space, population)
    return Forest.copy_of(trees, space)


class _StoredTree(Settings):
    tree: str
    fitness: list[float] = Field(default_factory=list)
    cases: list[float] | None = None
    leads: list[list[int]] | None = None
    ranges: str = ""
    """As little-endian floats, in base 64."""
    node_data: tuple[str, list[tuple[float, float] | None]] | None = None
    """The ranges, as version 1 has them."""
    attributes: dict[str, Any] = Field(default_factory=dict)


_NO_MATTER = {"threads", "judge", "finalists", "validation_games"}
_NO_PAST = (np.inf, -np.inf)


class TreeAlgorithm(Algorithm):
    format = "evoplay-othello-checkpoint"
    individual = Individual
    toolbox: TreeToolbox

    @property
    def last_generation(self) -> int:
        return self.toolbox.setup.generations

    @property
    def game_budget(self) -> int | None:
        return self.toolbox.setup.game_budget

    def step(self, state: RunState) -> tuple[RunState, Generation]:
        return step(state, self.toolbox)

    def winner(self, state: RunState) -> TreePlayer:
        tree = choose_winner(self.toolbox, _population_of(state, self.toolbox), state.seed)
        return TreePlayer(tree, self.toolbox.language)

    def members(self, state: RunState) -> list[Individual]:
        trees = list(_population_of(state, self.toolbox).copies())
        for tree in trees:  # Otherwise the array would be shared with the last record.
            tree.cases = copy.copy(tree.cases)
        return trees

    def checked(self, member: Any) -> Individual:
        tree = checked_tree(member, self.toolbox.space, "a member of the population")
        if not self.toolbox.space.holds(tree):
            raise EvoplayError(f"{quoted(str(tree))} is larger than max_nodes or max_depth allow")
        return tree

    def genotype(self, individual: Individual) -> bytes:
        return individual.key()

    def immigrant(self, member: Any) -> Individual:
        space, opponents = self.toolbox.space, self.toolbox.setup.training_opponents
        if isinstance(member, TreePlayer):
            member = Individual(member.tree, replace(space, language=member.language))
        tree = self.checked(space.language.parse(member) if isinstance(member, str) else member)
        tree, is_foreign = tree.clone(), tree.space is not space
        if is_foreign:
            tree.space, tree.memory = space, None
        if is_foreign or not all(each.is_fixed for each in opponents):
            del tree.fitness.values  # It is by another measure, or against another run's trees.
        return tree

    def with_members(self, state: RunState, members: list[Individual]) -> RunState:
        toolbox = self.toolbox
        before, now = _population_of(state, self.toolbox), Forest.copy_of(members, toolbox.space)
        is_same = before.keys == now.keys and np.array_equal(
            before.facts.objectives, now.facts.objectives
        )
        if is_same or state.generation < 0:
            return replace(state, population=now)
        _show_to_operators(replace(state, population=now), toolbox)
        # Cases, votes and shares mean something only among trees that played together.
        together = toolbox.operator("select").needs_cases or toolbox.setup.evaluates_together
        together = together or bool(toolbox.setup.relative_measure)
        rows = np.flatnonzero(together | np.isnan(now.costs))
        give_fitness(Forest.of([members[row] for row in rows], toolbox.space), toolbox)
        population = Forest.copy_of(members, toolbox.space)
        return replace(state, population=population, games=toolbox.arena.games_played)

    def stored(self, individual: Individual) -> dict[str, Any]:
        stored: dict[str, Any] = {"tree": str(individual), "fitness": individual.fitness.values}
        for key, array in ("cases", individual.cases), ("leads", individual.leads):
            if array is not None:
                stored[key] = np.asarray(array).tolist()
        if individual.memory:
            stored["ranges"] = base64.b64encode(individual.ranges.astype("<f8").tobytes()).decode()
        for name, value in vars(individual).items():
            place = f"a tree's attribute {name}"
            stored.setdefault("attributes", {})[name] = encoded(value, self, place)
        return stored

    def restored(self, stored: dict[str, Any]) -> Individual:
        saved, space = _StoredTree.read(stored), self.toolbox.space
        tree = Individual(space.language.parse(saved.tree), space)
        tree.fitness.values = saved.fitness
        tree.cases = None if saved.cases is None else np.array(saved.cases)
        tree.leads = None if saved.leads is None else np.array(saved.leads)
        if saved.ranges:
            tree.ranges = np.frombuffer(base64.b64decode(saved.ranges), "<f8").reshape(len(tree), 2)
        elif saved.node_data:
            tree.ranges = np.reshape(
                [each or _NO_PAST for each in saved.node_data[1]], (len(tree), 2)
            )
        own = decoded(saved.attributes, self)
        tree.__dict__.update(
            {key: each for key, each in own.items() if not hasattr(Individual, key)}
        )
        return tree

    def stored_settings(self) -> dict[str, Any]:
        return _stored_settings(self.toolbox.setup)

    def check_settings(self, saved: dict[str, Any], version: int) -> dict[str, Any]:
        earlier = _earlier_defaults(saved, self.toolbox.setup) if version == 1 else {}
        settings = self.toolbox.setup.model_copy(update=earlier)
        # A key that a later release added had its default.
        saved = as_json(_stored_settings(RunSettings())) | saved
        check_settings(saved, _stored_settings(settings), why_length_matters(settings))
        return earlier

    def resumed(self, state: RunState, earlier_defaults: dict[str, Any]) -> RunState:
        toolbox = self.toolbox
        if len(state.champions) != state.generation + 1:
            raise EvoplayError("it is damaged: trees are missing")
        for tree in (*state.population, *state.champions) if state.champions else ():
            if len(tree.fitness.values) != toolbox.space.objectives:
                raise EvoplayError(f"it is damaged: {quoted(str(tree))} has no whole fitness")
        if earlier_defaults:
            kept = ", ".join(f"{key} = {value}" for key, value in earlier_defaults.items())
            warning = f"the run and its toolbox go on as evoplay 0.1.0 began: {kept}"
            warnings.warn(warning, stacklevel=5)
            toolbox.context.settings = toolbox.setup.model_copy(update=earlier_defaults)
            if "selection" in earlier_defaults and "select" not in toolbox.users_aliases():
                toolbox.register_part("select", toolbox.setup.selection)
            toolbox.context.arena = toolbox.new_arena()
        return replace(state, population=Forest.of(state.population, toolbox.space))


def _stored_settings(settings: RunSettings) -> dict[str, Any]:
    return settings.model_dump(include=RunSettings.model_fields.keys() - _NO_MATTER)


def _earlier_defaults(saved: dict[str, Any], settings: RunSettings) -> dict[str, Any]:
    """Where version 1 had another default for a key that the user has left to the default."""
    unset = {"epsilon", "mutation_rate"} - settings.model_fields_set
    earlier: dict[str, Any] = {
        key: 0.0 for key in sorted(unset) if saved.get(key) == 0 != getattr(settings, key)
    }
    bare = SELECTIONS.part("tournament")
    is_named = "selection" in settings.model_fields_set
    is_usual = settings.selection == RunSettings().selection
    if is_named and is_usual and saved.get("selection") == bare.as_table():
        earlier["selection"] = bare
    return earlier
