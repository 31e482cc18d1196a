"""The evolution of shapes, as `Evolution` steps it. Its individuals are networks."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from deap import base, tools

from evoplay.adapter import Operator
from evoplay.costs import checked_costs
from evoplay.errors import EvoplayError, OperatorError, quoted
from evoplay.seeding import GlobalRandom, derive_seed
from othello_gp.algorithm import Algorithm, RunState
from othello_gp.checkpoint import check_settings, decoded, encoded
from othello_gp.networks.network import Network
from othello_gp.players.network_player import NetworkPlayer


class Score(base.Fitness):  # type: ignore[misc]
    weights = (1.0,)


class Candidate:
    """A network with a fitness. No operator changes a network in place, so copies share it."""

    def __init__(self, network: Network) -> None:
        self.network, self.fitness = network, Score()
        self.cases: Any = None
        """The points that it missed against each opponent, and against each candidate."""

    def __deepcopy__(self, memo: Any) -> "Candidate":
        twin = Candidate(self.network)
        vars(twin).update(copy.deepcopy(vars(self), memo | {id(self.network): self.network}))
        return twin

    def __repr__(self) -> str:
        return " ".join(self.network.shapes)


def checked_candidates(given: Any, source: Operator, count: int) -> list[Candidate]:
    """What a function returned, which may be a user's."""
    is_list = isinstance(given, list | tuple) and len(given) == count
    if not is_list or not all(map(_is_candidate, given)):
        wanted = "a candidate" if count == 1 else f"{count} candidates"
        raise OperatorError(f"{source} should give {wanted} with a network, not {quoted(given)}")
    return list(given)


def _is_candidate(given: Any) -> bool:
    return isinstance(given, Candidate) and isinstance(given.network, Network)


@dataclass(frozen=True)
class ShapeGeneration:
    """The record of one generation. The fitness is a score, so higher is better."""

    generation: int
    best_fitness: float
    mean_fitness: float
    games: int
    """Those that the networks have learned from so far."""
    best: Candidate = field(repr=False)
    population: list[Candidate] = field(repr=False)

    def figures(self) -> dict[str, float]:
        return {key: each for key, each in vars(self).items() if isinstance(each, int | float)}


class ShapeAlgorithm(Algorithm):
    """A state's population has the best first."""

    format = "evoplay-shapes-checkpoint"
    individual = Candidate

    @property
    def last_generation(self) -> int:
        return int(self.toolbox.setup.generations) - 1

    def first_population(self, seed: int, size: int) -> list[Candidate]:
        with GlobalRandom(derive_seed(seed, "start")).in_force():
            candidates = self.toolbox.population(size)
        return checked_candidates(candidates, self.toolbox.operator("population"), size)

    def step(self, state: RunState) -> tuple[RunState, Any]:
        toolbox, generation = self.toolbox, state.generation + 1
        population = copy.deepcopy(list(state.population))
        population = population or self.first_population(state.seed, toolbox.setup.population)
        with GlobalRandom(derive_seed(state.seed, "step", generation)).in_force():
            if generation:
                children = toolbox.breed(population)
                children = checked_candidates(children, toolbox.operator("breed"), len(population))
                population = list(map(copy.deepcopy, children))  # It may hold one object twice.
            state = self._evaluated(replace(state, generation=generation), population, population)
        ranked = copy.deepcopy(list(state.population))
        scores = [each.fitness.values[0] for each in ranked]
        record = ShapeGeneration(
            generation, scores[0], fmean(scores), state.games, ranked[0], ranked
        )
        return state, record

    def _evaluated(self, state: RunState, population: list[Any], new: Sequence[Any]) -> RunState:
        """`new` are those of the population that need a fitness."""
        source = self.toolbox.operator("evaluate_population")
        for each in new:
            del each.fitness.values
        returned = source.function(list(new)) if new else None
        values = [each.fitness.values for each in new] if returned is None else returned
        for each, score in zip(new, checked_costs(values, len(new), str(source)), strict=True):
            each.fitness.values = (float(score),)
        ranked = copy.deepcopy(tools.selBest(population, len(population)))
        games = state.games + len(new) * self.toolbox.setup.learning_games
        return replace(state, population=ranked, games=games)

    def winner(self, state: RunState) -> NetworkPlayer:
        return NetworkPlayer(state.population[0].network)

    def checked(self, member: Any) -> Any:
        if not _is_candidate(member):
            raise EvoplayError(f"a member of the population is no network: {quoted(member)}")
        return member

    def genotype(self, individual: Candidate) -> Network:
        return individual.network

    def immigrant(self, member: Any) -> Candidate:
        """Its fitness was against other candidates, so it does not hold here."""
        network = member if isinstance(member, Network) else getattr(member, "network", member)
        twin = copy.deepcopy(member) if _is_candidate(member) else self.checked(Candidate(network))
        del twin.fitness.values
        return twin  # type: ignore[no-any-return]

    def with_members(self, state: RunState, members: list[Candidate]) -> RunState:
        if state.generation < 0:
            return replace(state, population=copy.deepcopy(members))
        # They are scored against each other, so a new one changes the scores of all.
        is_scored = all(each.fitness.valid for each in members)
        return self._evaluated(state, members, () if is_scored else members)

    def stored(self, individual: Candidate) -> dict[str, Any]:
        network, fitness = individual.network, individual.fitness.values
        own = vars(individual) | {"network": vars(network), "fitness": list(fitness)}
        return encoded(own, self, "a candidate")  # type: ignore[no-any-return]

    def restored(self, stored: dict[str, Any]) -> Candidate:
        own = decoded(stored, self)
        candidate = Candidate(Network(**own.pop("network")))
        if fitness := own.pop("fitness"):
            candidate.fitness.values = tuple(fitness)
        vars(candidate).update(own)
        return candidate

    def stored_settings(self) -> dict[str, Any]:
        return dict(self.toolbox.setup.model_dump())

    def check_settings(self, saved: dict[str, Any], version: int) -> dict[str, Any]:
        check_settings(saved, self.stored_settings(), why_length_matters="")
        return {}
