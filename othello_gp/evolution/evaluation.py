"""From trees to their fitness. Every evaluation ends in `evaluate_batch`."""

import functools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from evoplay.array_forms import array_form, with_array_form
from evoplay.costs import Cases, Costs, checked_costs, checked_table
from evoplay.errors import OperatorError
from evoplay.plugins import is_built_in
from evoplay.registry import Part
from evoplay.seeding import seeded_map
from evoplay.toolboxes import name_of
from evoplay.traits import declare
from othello_gp.evolution.checks import check_order, checked_tree
from othello_gp.evolution.context import Context, Toolbox
from othello_gp.evolution.fitness.arena import Arena, Played
from othello_gp.evolution.fitness.fixtures import blocks_of
from othello_gp.evolution.fitness.games import Sums
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.registries import EVALUATIONS

Trees = Sequence[Individual]


class Table(NamedTuple):
    """What an evaluation found. Each array has a row for each tree."""

    objectives: Cases
    """On the scale of the setting `games`, however many were played."""
    cases: Cases | None = None
    """The cost in each game, if the games are common and the fitness is their sum."""


def evaluate_batch(trees: Trees, *, context: Context) -> Table:
    """Each objective's games, in one compiled batch."""
    settings, arena, columns, cases = context.settings, context.arena, [], None
    for objective in settings.objectives:
        part = objective.name or settings.fitness
        if not objective.plays_games:
            columns.append(_of_each(trees, part, "objective"))
            continue
        measure, given, record = part.bound(), list(trees), list[Played]()
        opponents = objective.opponent or arena.conditions.opponents
        with arena.under(opponents=opponents, record=record, replay=None):
            costs = measure(given, arena)
            check_order(trees, given, source := f"the fitness {part}")
            if (sums := _as_sums(costs, len(trees), arena, source)) is not None:
                costs = np.asarray(sums) * (settings.games / arena.games)
            else:
                again = functools.partial(_totals, measure, given, arena, source)
                costs = _mean_of_blocks(costs, again, (len(trees), 1), arena, source)[:, 0]
        totals = costs
        for penalty in () if objective.name else settings.penalty:
            totals = totals + _of_each(trees, penalty, "penalty")
        if sums is not None and cases is None and arena.conditions.common:
            cases = sums.cases() + ((totals - costs) / settings.games)[:, np.newaxis]
        columns.append(totals)
    return Table(np.column_stack(columns), cases)


def _of_each(trees: Trees, part: Part, kind: str) -> Costs:
    return checked_costs(list(map(part.bound(), trees)), len(trees), f"the {kind} {part}")


def _as_sums(costs: Any, trees: int, arena: Arena, source: str) -> Sums | None:
    """What a fitness gave, if that shows it to be a sum over the games."""
    games = arena.games
    if isinstance(costs, Sums) and costs.shape == (trees,) and costs.is_intact():
        return costs
    # One column may also be a total, so it must not be scaled to more games.
    is_table = isinstance(costs, np.ndarray) and costs.shape == (trees, games)
    if is_table and (games > 1 or arena.rules.games == 1):
        return Sums.of(checked_table(costs, trees, source, games))
    return None


def _totals(measure: Callable[..., Any], trees: Trees, arena: Arena, source: str) -> Any:
    sums = _as_sums(costs := measure(trees, arena), len(trees), arena, source)
    return costs if sums is None else sums


def _mean_of_blocks(
    found: Any, again: Callable[[], Any], shape: tuple[int, int], arena: Arena, source: str
) -> Cases:
    """What a function `found` on the recorded games, on the scale of the usual number.

    It may be a sum, a mean or a worst case. So it is not rescaled: it is asked `again`, and sees
    the same games in blocks of the usual number.
    """
    table = checked_table(found, shape[0], source, shape[1])
    record, usual = arena.conditions.record, arena.rules.games
    if arena.games == usual or not record:
        return table
    blocks, total = blocks_of(arena.games, usual), np.zeros(shape)
    for block in blocks:
        replay = deque(each._replace(games=each.games.only(block)) for each in record)
        with arena.under(games=usual, record=None, replay=replay):
            total += checked_table(again(), shape[0], source, shape[1])
    return total / len(blocks)


class _Values(tuple[float, ...]):
    """A fitness as DEAP has it, which brings its cases through a user's wrapper."""

    cases: Costs | None = None


def _rows(table: Table) -> list[_Values]:
    rows = list(map(_Values, table.objectives.tolist()))
    for row, cases in zip(rows, () if table.cases is None else table.cases, strict=False):
        row.cases = cases
    return rows


@with_array_form(evaluate_batch)
def evaluate(individual: Individual, *, context: Context) -> tuple[float, ...]:
    """One tree's fitness, as DEAP's own loops ask for it."""
    with context.lock:
        if id(individual) in context.waiting:
            # A wrapper has asked for the first of them. The others will follow.
            trees, context.waiting = _checked(context.waiting.values(), context), {}
            rows = zip(trees, _rows(evaluate_batch(trees, context=context)), strict=True)
            context.ready = {id(tree): (tree.key(), row) for tree, row in rows}
        if (ready := context.ready.pop(id(individual), None)) and ready[0] == individual.key():
            return ready[1]  # type: ignore[no-any-return]
        return _rows(evaluate_batch(_checked([individual], context), context=context))[0]


def _checked(trees: Iterable[Any], context: Context) -> list[Individual]:
    return [checked_tree(tree, context.space, "the tree to evaluate") for tree in trees]


@contextmanager
def _announced(trees: Trees, context: Context) -> Iterator[None]:
    """So that a wrapper round our `evaluate` gets the games that ours would have played."""
    context.waiting, context.ready = {id(tree): tree for tree in trees}, {}
    try:
        yield
    finally:
        context.arena.games_played -= len(context.ready) * context.arena.games
        context.waiting, context.ready = {}, {}


def _through_evaluate(trees: Trees, *, toolbox: Toolbox) -> Table:
    """By a user's own `evaluate`, and the toolbox's `map`."""
    context, arena = toolbox.context, toolbox.arena

    in_order = is_built_in(toolbox.map)

    def each() -> list[Any]:
        if in_order:
            return list(map(toolbox.evaluate, trees))
        return seeded_map(toolbox.map, toolbox.evaluate, list(trees), arena.games)

    source = f"evaluate ({name_of(toolbox.evaluate)})"
    with arena.under(record=[], replay=None):
        with _announced(trees if in_order else [], context):
            found = each()
        shape = len(trees), len(context.settings.objectives)
        objectives = _mean_of_blocks(found, each, shape, arena, source)
    cases = [row.cases for row in found if isinstance(row, _Values) and row.cases is not None]
    return Table(objectives, np.array(cases) if len(cases) == len(trees) else None)


def evaluator(toolbox: Toolbox) -> Callable[[Trees], Table]:
    """The registered `evaluate`, for many trees."""
    return array_form(toolbox.evaluate) or functools.partial(_through_evaluate, toolbox=toolbox)


def costs_of(trees: Trees, toolbox: Toolbox) -> Costs:
    """What the registered `evaluate` gives for the main objective. The trees stay as they are."""
    return evaluator(toolbox)(trees).objectives[:, toolbox.space.main_objective]


def batch_map(function: Callable[..., Any], *items: Iterable[Any], toolbox: Toolbox) -> Any:
    """The default `map`. DEAP's loops evaluate through it, which lets their trees play together."""
    context = toolbox.context
    if function is not toolbox.evaluate or len(items) != 1:
        return map(function, *items)
    trees, fitness = list(items[0]), context.settings.fitness.traits
    if not trees or fitness.fixes_games:
        return map(function, trees)
    with context.arena.under(apart=True):
        if batch := array_form(function):
            return map(tuple, batch(_checked(trees, context)).objectives.tolist())
        with _announced([each for each in trees if isinstance(each, Individual)], context):
            return iter(list(map(function, trees)))


def assign(trees: Trees, table: Table) -> Any:
    """Set the fitnesses, and give the costs as an evaluation returns them."""
    for tree, row in zip(trees, zip(*(-table.objectives.T).tolist(), strict=True), strict=True):
        tree.fitness.wvalues = row
    for tree, cases in zip(trees, () if table.cases is None else table.cases, strict=False):
        tree.fitness.cases = cases
    return table.objectives[:, 0] if table.objectives.shape[1] == 1 else table.objectives


def checked_evaluation(trees: Trees, *, toolbox: Toolbox, evaluation: Part) -> None:
    """A user's way to share out the games, as the alias `evaluate_population`."""
    if trees:
        _accept(trees, evaluation(trees, toolbox), toolbox, f"the evaluation {evaluation}")


@contextmanager
def evaluating(trees: Trees, toolbox: Toolbox) -> Iterator[Callable[[Any], None]]:
    """Round a call of `evaluate_population`, which may set the fitnesses or return them.

    It gives the function that takes what the call returned.
    """
    for tree in trees:
        tree.fitness.wvalues, tree.fitness.cases = (), None
    source = f"evaluate_population ({name_of(toolbox.evaluate_population)})"
    if is_built_in(toolbox.evaluate_population):
        yield lambda returned: None
    else:
        yield lambda returned: _accept(trees, returned, toolbox, source)


def evaluate_afresh(trees: Trees, toolbox: Toolbox) -> None:
    if trees:
        with evaluating(trees, toolbox) as accept:
            accept(toolbox.evaluate_population(trees))


def _accept(trees: Trees, returned: Any, toolbox: Toolbox, source: str) -> None:
    if returned is None and not all(tree.fitness.wvalues for tree in trees):
        raise OperatorError(f"{source} should give every tree a fitness, or return the fitnesses")
    values = [tree.fitness.values for tree in trees] if returned is None else returned
    table = checked_table(values, len(trees), source, len(toolbox.setup.objectives))
    for tree, row in zip(trees, map(tuple, table.tolist()), strict=True):
        if tree.fitness.values != row:  # Else it keeps the cases that ours gave it.
            tree.fitness.values = row


@EVALUATIONS.register("equal")
@declare(any_length=True)
def equal_shares(trees: Trees, toolbox: Toolbox) -> Any:
    """Every tree plays the same number of games."""
    return assign(trees, evaluator(toolbox)(trees)) if trees else np.zeros(0)


@EVALUATIONS.register("racing")
@declare(
    any_length=True, evaluates_apart=True, sets_games=True, one_objective=True, unequal_games=True
)
def racing(
    trees: Trees,
    toolbox: Toolbox,
    *,
    rounds: Annotated[int, Field(ge=1, le=10)] = 2,
    keep: Annotated[float, Field(gt=0, lt=1)] = 0.25,
) -> Any:
    """More games for the contenders: each round, the best `keep` play twice as many as before."""
    if not trees:
        return np.zeros(0)
    arena = toolbox.arena
    costs, contenders = costs_of(trees, toolbox), np.arange(len(trees))
    games = played = arena.games
    for _ in range(rounds):
        ranked = contenders[np.argsort(costs[contenders], kind="stable")]
        contenders, games = ranked[: math.ceil(keep * len(ranked))], 2 * games
        with arena.playing(games):
            more = costs_of([trees[i] for i in contenders.tolist()], toolbox)
        costs[contenders] = (played * costs[contenders] + games * more) / (played + games)
        played += games
    return assign(trees, Table(costs[:, np.newaxis]))
