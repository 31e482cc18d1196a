"""What `Evolution` needs of an algorithm: a step from one state to the next, and a stored form."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evoplay.seeding import RandomStates
from othello_gp.players import Player

_NO_RUN_YET: dict[Any, Any] = {}


@dataclass(frozen=True)
class RunState:
    """All that changes in a run."""

    seed: int
    random: RandomStates
    notes: dict[Any, Any]
    """The parts' own, which they see as `toolbox.notes`."""
    generation: int = -1
    """The last one that was finished."""
    population: Sequence[Any] = ()
    champions: tuple[Any, ...] = ()
    """The best individual of each generation, if the algorithm keeps them."""
    games: int = 0


class Algorithm(ABC):
    """A toolbox holds one as `algorithm`. What changes in a run is not here, but in the state."""

    format: str
    """Names its checkpoints."""
    individual: type

    def __init__(self, toolbox: Any) -> None:
        self.toolbox = toolbox
        self._users_notes: dict[Any, Any] = {}
        self._notes_after_a_step = _NO_RUN_YET

    def first_notes(self) -> dict[Any, Any]:
        """A run starts from the notes that the user wrote, without those that other runs left."""
        notes: dict[Any, Any] = self.toolbox.notes
        left = self._notes_after_a_step
        written = {key: each for key, each in notes.items() if left.get(key, left) is not each}
        self._users_notes |= copy.deepcopy(written)
        return notes if left is _NO_RUN_YET else copy.deepcopy(self._users_notes) | written

    def claim_notes(self) -> None:
        """What the toolbox's notes hold now belongs to a run, so no later run starts from it."""
        self._notes_after_a_step = dict(self.toolbox.notes)

    @property
    @abstractmethod
    def last_generation(self) -> int: ...

    @property
    def game_budget(self) -> int | None:
        return None

    @abstractmethod
    def step(self, state: RunState) -> tuple[RunState, Any]:
        """The next generation and its record. The first step starts the run."""

    @abstractmethod
    def winner(self, state: RunState) -> Player: ...

    # The user may change the population between steps.

    def members(self, state: RunState) -> list[Any]:
        """Copies of the population."""
        return copy.deepcopy(list(state.population))

    @abstractmethod
    def checked(self, member: Any) -> Any:
        """As an individual of this run, which is the same object if it was one already."""

    @abstractmethod
    def genotype(self, individual: Any) -> Any:
        """Equal for equal individuals."""

    @abstractmethod
    def immigrant(self, member: Any) -> Any:
        """A copy of what the user put in, without a fitness that does not hold in this run."""

    @abstractmethod
    def with_members(self, state: RunState, members: list[Any]) -> RunState:
        """After generation 0, the members that need a fitness are given one."""

    # The stored form.

    @abstractmethod
    def stored(self, individual: Any) -> dict[str, Any]: ...

    @abstractmethod
    def restored(self, stored: dict[str, Any]) -> Any: ...

    @abstractmethod
    def stored_settings(self) -> dict[str, Any]:
        """Those on which the generations depend."""

    @abstractmethod
    def check_settings(self, saved: dict[str, Any], version: int) -> dict[str, Any]:
        """Refuse a checkpoint of other settings. Return any earlier defaults that it needs."""

    def resumed(self, state: RunState, earlier_defaults: dict[str, Any]) -> RunState:
        """A state from a checkpoint, ready to step."""
        return state
