"""The one evolution loop: `step` takes a state to the next, and `Evolution` holds one."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

from evoplay.errors import ConfigError, EvoplayError, quoted
from evoplay.files import read_text, user_path, write_atomically
from evoplay.plugins import is_built_in
from evoplay.seeding import GlobalRandom, RandomStates
from evoplay.toolboxes import name_of
from othello_gp.evolution.checkpoint import MAX_BYTES, checkpoint_text, read_checkpoint
from othello_gp.evolution.checks import checked_breeding, checked_tree, checked_trees
from othello_gp.evolution.context import Toolbox
from othello_gp.evolution.evaluation import evaluate_afresh, evaluating
from othello_gp.evolution.fitness.arena import Arena
from othello_gp.evolution.fitness.opponents import Archive
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.records import Generation, State, record_of
from othello_gp.evolution.settings import GIVEN_THE_TOOLBOX, check_selection
from othello_gp.evolution.toolbox import start_node_data
from othello_gp.evolution.winner import choose_winner
from othello_gp.players import TreePlayer


def step(state: State, toolbox: Toolbox, arena: Arena) -> tuple[State, Generation]:
    """Breed the next generation and evaluate it. The arena only saves replaying known games."""
    generators = GlobalRandom(state.random)
    with generators.in_force(), _run_in_force(state, toolbox, arena):
        survival = toolbox.traits("select").survival if state.generation >= 0 else None
        evaluated = _new_trees(state, toolbox)
        if survival:  # Games are noisy, so the parents must earn their places again.
            evaluated += [tree.clone() for tree in state.population]
        arena.archive.population = evaluated
        with evaluating(evaluated, toolbox) as accept:
            accept(toolbox.evaluate_population(evaluated))
        population = list(survival(evaluated, len(state.population)) if survival else evaluated)
        for tree in population:
            if tree.node_data:
                tree.node_data = tree.node_data.after_evaluation(tree, tree.cost)
        games, generation = arena.games_played, state.generation + 1
        record = record_of(generation, population, evaluated, games, arena.marked)
        arena.archive = Archive(list(population), [*state.champions, record.best.clone()])
        champions = tuple(arena.archive.champions)
    return State(generators.states, generation, tuple(population), champions, games), record


@contextmanager
def _run_in_force(state: State, toolbox: Toolbox, arena: Arena) -> Iterator[None]:
    """Show a run's state to the toolbox's operators. Several runs may share one toolbox."""
    check_selection(toolbox.setup, toolbox.select)
    if all(is_built_in(part.function) for _, part in toolbox.setup.parts(*GIVEN_THE_TOOLBOX)):
        toolbox.check_aliases()
    toolbox.context.arena, arena.games_played = arena, state.games
    arena.archive = Archive(list(state.population), list(state.champions))
    arena.marked.clear()
    common = arena.conditions.common or toolbox.traits("select").needs_cases
    leads = any(
        each.needs_leads and (toolbox.space.first_place or not each.several_trees)
        for each in toolbox.crossover_traits()
    )
    # Breeding makes many lists but no cycles, and searching for those is a fifth of a run.
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], 100_000), *usual[1:])
    try:
        with arena.under(common=common, leads=leads):
            yield
    finally:
        gc.set_threshold(*usual)


def _new_trees(state: State, toolbox: Toolbox) -> list[Individual]:
    parents = list(state.population)
    if state.generation >= 0:
        if is_built_in(toolbox.breed):
            return list(toolbox.breed(parents))
        source = f"breed ({name_of(toolbox.breed)})"
        return checked_breeding(toolbox.breed, parents, len(parents), source)
    trees = [tree.clone() for tree in parents] or toolbox.population(toolbox.setup.population)
    if not is_built_in(toolbox.population):
        trees = checked_trees(trees, toolbox.space, f"population ({name_of(toolbox.population)})")
    start_node_data(trees, toolbox)
    return list(trees)


class Evolution:
    """A run that you can step, change between steps, save and load.

    Iterating over it takes the steps that are left of the settings' `generations` or
    `game_budget`. The seed fixes the whole run, your own operators included if they draw from
    `random` or `numpy.random`.

    Args:
        toolbox: From `make_toolbox`. Several runs may share one.
        seed: A whole number.

    Example:
        >>> from othello_gp import make_toolbox
        >>> run = Evolution(make_toolbox(population=20, generations=3), seed=0)
        >>> run.step().generation
        0
        >>> [record.generation for record in run]
        [1, 2, 3]
    """

    def __init__(self, toolbox: Toolbox, seed: int = 0) -> None:
        if not isinstance(toolbox, Toolbox):
            raise EvoplayError(f"a run needs a toolbox from make_toolbox, not {quoted(toolbox)}")
        self.toolbox, self.seed = toolbox, seed
        self.notes: dict[str, Any] = {}
        """Yours, to be saved and loaded with the run: anything that JSON holds."""
        self._arena = Arena(toolbox.setup, toolbox.language)
        self._state = State(RandomStates.of_seed(seed))
        self._population: list[Individual] | None = None
        self._originals: dict[int, tuple[Individual, Individual]] = {}  # As they were handed out.

    @property
    def generation(self) -> int:
        """The number of the last generation. It is -1 before the first step."""
        return self._state.generation

    @property
    def games(self) -> int:
        """The training games so far."""
        return self._state.games

    @property
    def population(self) -> list[Individual]:
        """The trees that the next step breeds from. Change the list, or assign another.

        It may hold expressions, and trees or tree players from another run, which stay the same
        players. Those whose fitness does not hold here are evaluated first. What it holds before
        the first step becomes generation 0.
        """
        if self._population is None:  # Copies, so that changing them changes no record.
            self._population = self._handed_out([tree.clone() for tree in self._state.population])
        return self._population

    @population.setter
    def population(self, trees: Sequence[Any]) -> None:
        if isinstance(trees, str) or not (members := list(trees)):
            raise EvoplayError(f"a population is a list of at least one tree, not {quoted(trees)}")
        adopted = [self._adopted(tree) for tree in members]
        if trees is not self._population:
            self._population = self._handed_out(adopted)

    def winner(self) -> TreePlayer:
        """The best of the population's top few, on validation games against the `judge`.

        The tree with the best fitness is often only lucky. The validation games follow from the
        run's seed, and change nothing in the run. Measure the winner on other games.

        Returns:
            The winner as a player, whose `tree` is a copy.
        """
        if self.generation < 0:
            raise EvoplayError("the run has no winner yet: step it, or loop over it, first")
        tree = choose_winner(self.toolbox, self._settled().population, self.seed)
        return TreePlayer(tree, self.toolbox.language)

    def step(self) -> Generation:
        """Make and evaluate one more generation, even past the settings' `generations`.

        Returns:
            Its record. The first is that of generation 0.
        """
        state, record = step(self._settled(), self.toolbox, self._arena)
        self._enter(state)
        return record

    def __iter__(self) -> Iterator[Generation]:
        """A generation that takes the run past its budget is dropped, unless it is generation 0."""
        while self.generation < self.toolbox.setup.generations:
            before, budget = self._settled(), self.toolbox.setup.game_budget
            state, record = step(before, self.toolbox, self._arena)
            if budget and state.games == before.games:
                raise ConfigError("is never spent: this toolbox plays no games", ("game_budget",))
            if budget and state.generation and state.games > budget:
                return
            self._enter(state)
            yield record

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a checkpoint, as JSON. A crash leaves the earlier file whole.

        Args:
            path: The file. It holds no functions, and none of the state that yours may keep.
        """
        file, text = user_path(path), self.to_json()
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, text)
        except OSError as error:
            raise EvoplayError(f"cannot write the checkpoint {path}: {error.strerror}") from None

    @classmethod
    def load(cls, path: str | os.PathLike[str], toolbox: Toolbox) -> Self:
        """Read a checkpoint. The run goes on exactly as an unbroken one would.

        Args:
            path: A file that `save` wrote.
            toolbox: With the settings and the registered operators of the saved run, but perhaps
                with more `generations` or a larger `game_budget`.

        Returns:
            The run, ready for its next step.
        """
        return cls.from_json(read_text(path, "checkpoint", MAX_BYTES), toolbox, path)

    def to_json(self) -> str:
        """What `save` writes."""
        return checkpoint_text(self._settled(), self.toolbox, self.seed, self.notes)

    @classmethod
    def from_json(cls, text: str, toolbox: Toolbox, source: object = "given") -> Self:
        """What `load` does with the file's text. `source` names that in errors."""
        run = cls(toolbox)
        try:
            state, run.seed, run.notes = read_checkpoint(text, toolbox)
        except EvoplayError as error:
            raise EvoplayError(f"cannot load the checkpoint {source}: {error}") from None
        run._arena = Arena(toolbox.setup, toolbox.language)  # An earlier default may be in force.
        run._enter(state)
        return run

    def _enter(self, state: State) -> None:
        self._state = state
        self._population, self._originals = None, {}

    def _settled(self) -> State:
        """The state, with what the user has done to the population."""
        if self._population is None or not (self._population or self._state.population):
            return self._state
        trees, state = [self._adopted(tree) for tree in self._population], self._state
        if not trees:
            raise EvoplayError("the run's population is empty")
        is_same = _with_fitness(trees) == _with_fitness(state.population)
        state = replace(state, population=tuple(trees))
        if state.generation >= 0 and not is_same:
            generators = GlobalRandom(state.random)
            with generators.in_force(), _run_in_force(state, self.toolbox, self._arena):
                start_node_data(trees, self.toolbox)
                evaluate_afresh(_unevaluated(trees, self.toolbox), self.toolbox)
            state = replace(state, random=generators.states, games=self._arena.games_played)
        self._state = state
        self._refresh(self._population, trees)
        return state

    def _handed_out(self, trees: list[Individual]) -> list[Individual]:
        self._originals = {id(tree): (tree, tree.clone()) for tree in trees}
        return trees

    def _refresh(self, held: list[Individual], settled: Sequence[Individual]) -> None:
        """In place, since the user may hold the list and its trees, and go on changing them."""
        for place, tree in enumerate(settled):
            fresh = tree.clone()
            if self._originals.pop(id(own := held[place]), None):
                own.fitness, own.node_data, own.leads = fresh.fitness, fresh.node_data, fresh.leads
            else:
                held[place] = fresh
        self._handed_out(held)

    def _adopted(self, given: Any) -> Individual:
        """A copy, so that no other run or record shares it."""
        space, settings = self.toolbox.space, self.toolbox.setup
        if isinstance(given, TreePlayer):
            given = Individual(given.tree, replace(space, language=given.language))
        nodes = space.language.parse(given) if isinstance(given, str) else given
        tree = checked_tree(nodes, space, "a member of the population").clone()
        if not space.holds(tree):
            raise EvoplayError(f"{quoted(str(tree))} is larger than max_nodes or max_depth allow")
        if id(given) in self._originals:
            _, original = self._originals[id(given)]
            is_stale = tree != original and tree.fitness.wvalues == original.fitness.wvalues
        else:  # Its fitness may be by another measure, or against another run's trees.
            is_stale = not all(each.is_fixed for each in settings.training_opponents)
        if tree.space is not space:
            tree.space, tree.node_data, is_stale = space, None, True
        if is_stale or len(tree.fitness.wvalues) != len(settings.objectives):
            del tree.fitness.values
        return tree


def _with_fitness(trees: Sequence[Individual]) -> list[Any]:
    return [(tree.key(), tree.fitness.wvalues) for tree in trees]


def _unevaluated(trees: Sequence[Individual], toolbox: Toolbox) -> list[Individual]:
    # Cases, and votes, mean something only among trees that played together.
    together = toolbox.traits("select").needs_cases or toolbox.setup.fitness.traits.whole_population
    return [tree for tree in trees if together or not tree.fitness.wvalues]


def evolve(toolbox: Toolbox, seed: int = 0) -> Iterator[Generation]:
    """Run an evolution for the settings' `generations`, or within their `game_budget`.

    Args:
        toolbox: From `make_toolbox`.
        seed: It fixes the whole run, your own operators included if they draw from `random` or
            `numpy.random`.

    Returns:
        The record of generation 0, which is random, and then that of each bred generation.

    Example:
        >>> from othello_gp import make_toolbox
        >>> [each.games for each in evolve(make_toolbox(population=20, generations=2))]
        [100, 200, 300]
    """
    return iter(Evolution(toolbox, seed))
