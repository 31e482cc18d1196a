"""`Evolution` steps, saves and loads a run of any algorithm: that of trees, or that of shapes."""

import copy
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np

from evoplay.errors import ConfigError, EvoplayError, quoted
from evoplay.files import read_text, user_path, write_atomically
from evoplay.seeding import GlobalRandom, RandomStates, turn
from othello_gp.algorithm import Algorithm, RunState
from othello_gp.checkpoint import MAX_BYTES, checkpoint_text, read_checkpoint


class Evolution:
    """A run that you can step, change between steps, save and load.

    Iterating over it takes the steps that are left of the settings' `generations` or
    `game_budget`. The seed fixes the whole run, your own operators included if they draw from
    `random` or `numpy.random`.

    Runs in Python threads follow their seeds, but take turns, since they share `random`. For speed,
    use the setting `threads`, or a study. An operator may wait for a run in another thread by
    `Thread.join` or `Future.result`.

    Args:
        toolbox: From `make_toolbox` or `make_shape_toolbox`. Several runs may share one.
        seed: A whole number.

    Example:
        >>> from othello_gp import make_toolbox
        >>> run = Evolution(make_toolbox(population=20, generations=3), seed=0)
        >>> run.step().generation
        0
        >>> [record.generation for record in run]
        [1, 2, 3]
    """

    def __init__(self, toolbox: Any, seed: int = 0) -> None:
        if not isinstance(getattr(toolbox, "algorithm", None), Algorithm):
            raise EvoplayError(f"a run needs a toolbox from make_toolbox, not {quoted(toolbox)}")
        self.toolbox = toolbox
        self.notes: dict[str, Any] = {}
        """Yours, to be saved and loaded with the run. Its parts have `toolbox.notes`."""
        with turn():  # Not in the middle of another thread's step.
            notes = self._algorithm.first_notes()
            self._set_state(RunState(seed, RandomStates.of_seed(seed), notes))

    @property
    def _algorithm(self) -> Algorithm:
        return self.toolbox.algorithm  # type: ignore[no-any-return]

    @property
    def seed(self) -> int:
        """The seed that the run began with."""
        return self._state.seed

    @property
    def generation(self) -> int:
        """The number of the last generation. It is -1 before the first step."""
        return self._state.generation

    @property
    def games(self) -> int:
        """The training games so far."""
        return self._state.games

    @property
    def champions(self) -> list[Any]:
        """Copies of the fittest tree of each generation so far. A run of shapes keeps none."""
        return [each.clone() for each in self._state.champions]

    @property
    def population(self) -> list[Any]:
        """The individuals that the next step breeds from. Change the list, or assign another.

        They are copies, and the list may have any length. It may hold expressions, and trees or
        tree players from another run. A tree from a run of the other colour is rewritten, and stays
        the same player. What the list holds before the first step becomes generation 0.

        A tree is evaluated first if you edited it, or if its fitness comes from another toolbox or
        from games against another run's trees. Under lexicase, voting or a `relative` fitness, all
        the trees are then evaluated.
        """
        if self._members is None:  # Copies, so that changing them changes no record.
            self._hand_out(self._algorithm.members(self._state))
        assert self._members is not None
        return self._members

    @population.setter
    def population(self, members: Sequence[Any]) -> None:
        if isinstance(members, str) or not (given := list(members)):
            raise EvoplayError(f"a population is a list of at least one, not {quoted(members)}")
        self._admit(members if members is self._members else given)

    def winner(self) -> Any:
        """The best of the population's top few, on validation games against the `judge`.

        The tree with the best fitness is often only lucky. The validation games follow from the
        run's seed, and change nothing in the run. Measure the winner on other games.

        Returns:
            The winner as a player, whose `tree` is a copy. Of shapes, the fittest network.
        """
        if self.generation < 0:
            raise EvoplayError("the run has no winner yet: step it, or loop over it, first")
        return self._algorithm.winner(self._with_edits())

    def step(self) -> Any:
        """Make and evaluate one more generation, even past the settings' `generations`.

        Returns:
            Its record. The first is that of generation 0.
        """
        return self._step(self._with_edits())

    def __iter__(self) -> Iterator[Any]:
        """A generation that takes the run past its budget is dropped, unless it is generation 0."""
        while self.generation < self._algorithm.last_generation:
            if (record := self._step(self._with_edits(), self._algorithm.game_budget)) is None:
                return
            yield record

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a checkpoint, as JSON. A crash leaves the earlier file whole.

        It holds the trees, the champions, the random state and `notes`, in at most 2 GB.

        Args:
            path: The file. It holds no functions. Of their state, it holds `toolbox.notes`.
        """
        file, text = user_path(path), self.to_json()
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, text)
        except OSError as error:
            raise EvoplayError(f"cannot write the checkpoint {path}: {error.strerror}") from None

    @classmethod
    def load(cls, path: str | os.PathLike[str], toolbox: Any) -> Self:
        """Read a checkpoint. The run goes on exactly as an unbroken one would.

        `threads` and the settings that choose the winner may change. The run's length may change
        too, unless a part plans by it. The tunings `es` and `terms` do. So may your own breeding,
        evaluation or tuning, unless it declares `any_length`. To change an operator, register it
        after loading.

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
        return checkpoint_text(self._with_edits(), self._algorithm, self.notes)

    @classmethod
    def from_json(cls, text: str, toolbox: Any, source: object = "given") -> Self:
        """What `load` does with the file's text. `source` names that in errors."""
        run = cls(toolbox)
        try:
            state, run.notes = read_checkpoint(text, run._algorithm)
        except EvoplayError as error:
            raise EvoplayError(f"cannot load the checkpoint {source}: {error}") from None
        run._set_state(state)
        return run

    @classmethod
    def from_state(cls, state: RunState, toolbox: Any) -> Self:
        """A run that has come as far as this state says."""
        run = cls(toolbox)
        run._set_state(state)
        return run

    def _step(self, state: RunState, budget: int | None = None) -> Any:
        """The record, or None if the generation is dropped for the budget."""
        with self._in_force(state) as generators:
            notes = _copy_of_containers(state.notes)
            try:
                after, record = self._algorithm.step(state)
            except BaseException:  # After Ctrl-C, the run can still be saved as it was.
                self.toolbox.notes = notes
                raise
            if budget and after.games == state.games:
                raise ConfigError("is never spent: this toolbox plays no games", ("game_budget",))
            if budget and after.generation and after.games > budget:
                self.toolbox.notes = notes
                return None
        self._set_state(replace(after, random=generators.states))
        return record

    @contextmanager
    def _in_force(self, state: RunState) -> Iterator[GlobalRandom]:
        """The run's random numbers are the global ones, and its notes are the toolbox's."""
        generators = GlobalRandom(state.random)
        with generators.in_force():
            self.toolbox.show_notes(state.notes)
            try:
                yield generators
            finally:
                self._algorithm.claim_notes()

    def _set_state(self, state: RunState) -> None:
        self._state = state
        self._members: list[Any] | None = None
        self._as_handed_out: list[tuple[Any, Any, Any]] = []
        with turn():
            self.toolbox.show_notes(state.notes)
            self._algorithm.claim_notes()

    def _with_edits(self) -> RunState:
        """The state, with what the user has done to the population."""
        members, state = self._members, self._state
        if members is None or not (members or len(state.population)):
            return state
        if not members:
            raise EvoplayError("the run's population is empty")
        self._admit(members)
        with self._in_force(state) as generators:
            state = self._algorithm.with_members(state, members)
        self._state = replace(state, random=generators.states)
        self._hand_out(members)
        return self._state

    def _admit(self, members: list[Any]) -> None:
        """In place, since the user may hold the list and its individuals, and change them again."""
        algorithm, admitted = self._algorithm, []
        own = {id(member): earlier for member, *earlier in self._as_handed_out}
        for member in members:
            if not (earlier := own.pop(id(member), None)):
                admitted.append(algorithm.immigrant(member))
                continue
            admitted.append(algorithm.checked(member))
            genotype, fitness = earlier
            if algorithm.genotype(member) != genotype and member.fitness.wvalues == fitness:
                del member.fitness.values  # It was edited, and not given a new fitness.
        members[:] = admitted
        self._hand_out(members)

    def _hand_out(self, members: list[Any]) -> None:
        self._members = members
        self._as_handed_out = [
            (each, self._algorithm.genotype(each), each.fitness.wvalues) for each in members
        ]


def _copy_of_containers(value: Any) -> Any:
    """Not of the individuals in them, since an archive may be large."""
    if isinstance(value, dict):
        copied = copy.copy(value)
        for key, each in value.items():
            copied[key] = _copy_of_containers(each)
        return copied
    if type(value) is list:
        return list(map(_copy_of_containers, value))
    return copy.copy(value) if isinstance(value, set | deque | np.ndarray) else value


def evolve(toolbox: Any, seed: int = 0) -> Iterator[Any]:
    """Run an evolution for the settings' `generations`, or within their `game_budget`.

    Args:
        toolbox: From `make_toolbox` or `make_shape_toolbox`.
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
