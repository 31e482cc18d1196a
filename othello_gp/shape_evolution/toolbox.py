"""The DEAP toolbox that evolves sets of shapes.

The evolution is Lamarck's: a child inherits its parents' tables with their shapes, and learns on.
"""

import functools
import itertools
import random
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Annotated, Any, Literal

import numpy as np
from deap import algorithms
from pydantic import AfterValidator, BeforeValidator, Field

from evoplay.adapter import Operator
from evoplay.costs import checked_costs
from evoplay.errors import EvoplayError, OperatorError, quoted
from evoplay.registry import Part
from evoplay.seeding import draw_seed, seeded_map
from evoplay.selection import SELECTIONS, usable_selection
from evoplay.settings import OneOrMore, Probability, Settings
from evoplay.toolboxes import Toolbox
from othello_gp.engine.networks import MAX_SQUARES
from othello_gp.networks.learning import LEARNINGS, MAX_GAMES
from othello_gp.networks.network import MOVES, Network, Shape, read_shape, shape_text
from othello_gp.players import PLAYERS, matches
from othello_gp.players.network_player import NetworkPlayer
from othello_gp.shape_evolution.loop import Candidate, ShapeAlgorithm, checked_candidates
from othello_gp.shape_evolution.reshaping import larger, neighbours, reshaped, smaller, with_table
from othello_gp.shape_evolution.td_errors import Errors

PLAIN = """
a1b1c1d1e1f1g1h1 a2b2c2d2e2f2g2h2 a3b3c3d3e3f3g3h3 a4b4c4d4e4f4g4h4
a1b2c3d4e5f6g7h8 b1c2d3e4f5g6h7 c1d2e3f4g5h6 d1e2f3g4h5
a1b1a2b2 b2c2b3c3 c3d3c4d4 d1e1d2e2 d2e2d3e3 a1b1c1a2b2c2 b1c1b2c2
"""
"""The rows, the longer diagonals, and small blocks."""


def _as_shapes(choice: Any) -> Any:
    if not isinstance(choice, str):
        return choice
    return (PLAIN if choice.strip().lower() == "plain" else choice).split()


def _checked_shape(text: str) -> str:
    if len(set(shape := read_shape(text))) < len(shape):
        raise EvoplayError(f"the shape {quoted(text)} has a square twice")
    return shape_text(shape)


_USABLE = AfterValidator(functools.partial(usable_selection, maximised=True))


class ShapeSettings(Settings):
    shapes: Annotated[
        list[Annotated[str, AfterValidator(_checked_shape)]],
        Field(min_length=1, max_length=200),
        BeforeValidator(_as_shapes),
    ] = Field("plain", validate_default=True)
    """The shapes to start from, such as "a1b1c1 b2c3".

    "plain" stands for four rows, four diagonals and seven small blocks.
    """
    start: Literal["given", "random"] = "given"
    """With "random", each candidate starts from random shapes of the same sizes."""
    max_squares: Annotated[int, Field(ge=1, le=MAX_SQUARES)] = 10
    """How many squares a shape may grow to."""
    phases: Annotated[int, Field(ge=1, le=MOVES)] = 3
    """A candidate has its own tables for each of this many parts of the game."""
    population: Annotated[int, Field(ge=1, le=1000)] = 6
    """Candidates in each generation. A child inherits its parents' tables, and learns on."""
    selection: Annotated[Part, SELECTIONS, _USABLE] = Field("tournament", validate_default=True)
    """How parents are chosen. Lexicase's cases are the opponents and the other candidates."""
    crossover_rate: Probability = 0.5
    """The chance that a pair of parents exchanges shapes."""
    mutation_rate: Probability = 1.0
    """The chance that a child is mutated."""
    changes: Annotated[int, Field(ge=1, le=200)] = 7
    """How many shapes a mutation picks.

    A shape usually grows, and sometimes shrinks or moves a square. One that is full is usually left
    alone. A symmetric shape changes by mirrored pairs of squares, so that it needs no more lookups.
    """
    error_games: Annotated[int, Field(ge=0, le=100_000)] = 4096
    """Games of self-play that show where a shape should grow. With 0 it grows at random.

    A shape takes the neighbouring square that best explains the network's TD errors in them.
    """
    learning: Annotated[Part, LEARNINGS] = Field("td", validate_default=True)
    """How a candidate's tables are learned."""
    learning_games: Annotated[int, Field(ge=0, le=MAX_GAMES)] = 30_000
    """The games that each candidate learns from in each generation."""
    opponent: Annotated[list[Annotated[Part, PLAYERS]], Field(min_length=1), OneOrMore] = Field(
        ["champion", "edgar", "swh"],
        validate_default=True,
    )
    """The fixed players that each candidate meets, besides the other candidates.

    Its fitness is its mean score, under the league protocol with two random opening moves a side.
    Here a higher fitness is better.
    """
    games: Annotated[int, Field(ge=1, le=matches.MAX_GAMES)] = 2000
    """Games against each opponent, and against each other candidate."""
    generations: Annotated[int, Field(ge=0, le=10_000)] = 10
    """How many generations are evaluated, the first included."""


def make_shape_toolbox(**settings: Any) -> Toolbox:
    """A DEAP toolbox whose individuals are networks, each with `.network` and `.fitness`.

    Its aliases are `individual`, `population`, `select`, `mate`, `mutate` and `learn`, and two ways
    to judge. `evaluate` lets one candidate learn, and scores it against the fixed opponents.
    `evaluate_population` lets all learn, and has them play each other too. `breed` makes the next
    generation. The operators draw from `random` and `numpy.random`, as DEAP's do. `Evolution` can
    step, save and load a run of it.

    Here a higher fitness is better. A generation's record has `generation`, `best_fitness`,
    `mean_fitness`, `games`, `best` and `population`.

    Args:
        **settings: `shapes`, `start`, `max_squares`, `phases`, `population`, `selection`,
            `crossover_rate`, `mutation_rate`, `changes`, `error_games`, `learning`,
            `learning_games`, `opponent`, `games` and `generations`. The manual's reference
            explains each.

    Returns:
        The toolbox.

    Example:
        >>> toolbox = make_shape_toolbox(shapes="a1b1 c3d3", learning_games=500, games=100)
        >>> population = toolbox.population()
        >>> scores = toolbox.evaluate_population(population)
        >>> population = toolbox.breed(population)
    """
    return shape_toolbox_for(ShapeSettings.read(settings))


def shape_toolbox_for(settings: ShapeSettings, algorithm: Any = ShapeAlgorithm) -> Toolbox:
    toolbox = Toolbox()
    toolbox.setup, toolbox.algorithm = settings, algorithm(toolbox)
    toolbox.register("individual", _first_candidate, settings)
    toolbox.register("population", _population, toolbox, settings.population)
    toolbox.register_part("select", settings.selection)
    toolbox.register("mate", exchange_shapes)
    toolbox.register("mutate", change_shapes, settings=settings)
    toolbox.register("breed", _breed, toolbox, settings)
    toolbox.register_part("learn", settings.learning)
    toolbox.register("evaluate", _evaluate, toolbox=toolbox, settings=settings)
    toolbox.register("evaluate_population", _evaluate_population, toolbox, settings)
    toolbox.finish()
    return toolbox


def _first_candidate(settings: ShapeSettings) -> Candidate:
    shapes = settings.shapes
    if settings.start == "random":
        shapes = [shape_text(random_shape(len(read_shape(each)))) for each in shapes]
    return Candidate(Network.blank(shapes, settings.phases))


def random_shape(size: int) -> Shape:
    """A random square, and then random neighbours."""
    shape: Shape = (random.randrange(64),)
    while len(shape) < size:
        shape += (random.choice(neighbours(shape)),)
    return shape


def _population(toolbox: Toolbox, usual: int, n: int | None = None) -> list[Candidate]:
    made = [toolbox.individual() for _ in range(usual if n is None else n)]
    return [checked_candidates([each], toolbox.operator("individual"), 1)[0] for each in made]


def _breed(toolbox: Toolbox, settings: ShapeSettings, population: list[Candidate]) -> Any:
    toolbox.check_aliases()
    select = toolbox.operator("select")
    if problem := select.why_it_cannot_select(maximised=True):
        raise OperatorError(problem)
    checked = SimpleNamespace(
        clone=toolbox.clone,
        mate=functools.partial(_children, toolbox.operator("mate")),
        mutate=functools.partial(_children, toolbox.operator("mutate")),
    )
    parents = select.parents(population, len(population), Candidate)
    return algorithms.varAnd(parents, checked, settings.crossover_rate, settings.mutation_rate)


def _children(operator: Operator, *parents: Candidate) -> list[Candidate]:
    return checked_candidates(operator.children(*parents), operator, len(parents))


def exchange_shapes(one: Candidate, other: Candidate) -> tuple[Candidate, Candidate]:
    """Uniform crossover of the shapes that differ, each with its table."""
    first, second = one.network, other.network
    for place, (mine, theirs) in enumerate(zip(first.images, second.images, strict=False)):
        if mine != theirs and random.random() < 0.5:
            one.network = with_table(one.network, place, theirs, second.tables()[place])
            other.network = with_table(other.network, place, mine, first.tables()[place])
    return one, other


_SHRINK, _MOVE = 0.05, 0.05  # The chances of each. Otherwise a shape grows, if it has room.


def change_shapes(candidate: Candidate, settings: ShapeSettings) -> tuple[Candidate]:
    """Some shapes grow or shrink, or one of their squares moves."""
    network = candidate.network
    errors = Errors(network, settings.error_games, draw_seed()) if settings.error_games else None
    places = range(len(network.images))
    for place in random.sample(places, min(settings.changes, len(places))):
        shape, draw = network.images[place][0], random.random()
        is_full = not larger(shape, settings.max_squares)
        if is_full and draw >= 0.25:
            continue  # What a large table has learned takes long to learn again.
        if is_full or draw < _SHRINK + _MOVE:
            shape = random.choice(smaller(shape) or [shape])
        if draw >= _SHRINK and (choices := larger(shape, settings.max_squares)):
            shape = max(choices, key=errors.explained_by) if errors else random.choice(choices)
        network = reshaped(network, place, shape)
    candidate.network = network
    return (candidate,)


def _evaluate(candidate: Candidate, *, toolbox: Toolbox, settings: ShapeSettings) -> tuple[float]:
    score = vars(candidate).pop("score_in_population", None)
    return (_learn_and_play(toolbox, settings, [candidate])[0] if score is None else score,)


def _evaluate_population(
    toolbox: Toolbox, settings: ShapeSettings, population: Sequence[Candidate]
) -> list[tuple[float]]:
    """Set the fitnesses, and return them. A user's `evaluate` takes the place of ours."""
    evaluate = toolbox.operator("evaluate")
    ours, mapper = [None] * len(population), toolbox.map
    if evaluate.wraps_built_in:  # They play each other first. Ours then reports each one's score.
        ours, mapper = _learn_and_play(toolbox, settings, population), map  # type: ignore[assignment]
        for each, score in zip(population, ours, strict=True):
            vars(each)["score_in_population"] = score
    values = seeded_map(mapper, evaluate.function, population)
    scores = checked_costs(values, len(population), str(evaluate)).tolist()
    for each, score, own in zip(population, scores, ours, strict=True):
        vars(each).pop("score_in_population", None)
        each.fitness.values = (score,)
        if own is not None and score != own:
            each.cases = None  # They no longer add up to its fitness.
    return [each.fitness.values for each in population]


def _learn_and_play(
    toolbox: Toolbox, settings: ShapeSettings, population: Sequence[Candidate]
) -> list[float]:
    """Each one's mean score against the opponents and the others."""
    for each in population:
        each.network = learned(toolbox.learn, each.network, settings.learning_games, draw_seed())
    players, seed = [NetworkPlayer(each.network) for each in population], draw_seed()

    def score(player: NetworkPlayer, opponent: Any) -> float:
        # Random openings, or one lucky line against a near copy would decide too much.
        return matches.match(player, opponent, settings.games, seed=seed, opening_moves=2).score

    scores = [[score(player, each) for each in settings.opponent] for player in players]
    for one, other in itertools.combinations(range(len(players)), 2):
        scores[one].append(score(players[one], players[other]))
        scores[other].append(1 - scores[one][-1])
    for row, (each, own) in enumerate(zip(population, scores, strict=True)):
        # A draw with itself, so that all have the same cases.
        each.cases = 1 - np.insert(own, len(settings.opponent) + row, 0.5)
    return [float(np.mean(own)) for own in scores]


def learned(
    learn: Callable[..., Any],
    network: Network,
    games: int,
    seed: int,
    span: tuple[float, float] = (0, 1),
) -> Network:
    """`learn` may be a user's."""
    if not isinstance(result := learn(network, games, seed, span), Network):
        raise OperatorError(f"a learning must return a Network, not {quoted(result)}")
    return result
