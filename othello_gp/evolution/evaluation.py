"""From trees to their fitness, in three layers. A user may put a function in at each.

1. The alias `evaluate_population` shares out the games, by the setting `evaluation`.
2. The alias `evaluate` gives the objectives: `apply_evaluate` calls it.
3. A fitness measure turns games into costs: `_scaled_costs` calls it.

A built-in function runs as its array form, on a `Forest`. Any other is given `Individual`s.
"""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evoplay.adapter import Operator, from_array_form, with_array_form
from evoplay.costs import Cases, Costs, checked_costs, checked_table
from evoplay.errors import OperatorError
from evoplay.registry import Part
from evoplay.seeding import draw_seed, seeded_map
from evoplay.traits import FitnessTraits, SelectionTraits, declare
from othello_gp.evolution.checks import checked_tree
from othello_gp.evolution.context import Context, TreeToolbox
from othello_gp.evolution.fitness.arena import Arena
from othello_gp.evolution.fitness.games import GameCosts
from othello_gp.evolution.forest import Forest, objects
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.registries import EVALUATIONS
from othello_gp.evolution.rules import evaluates_apart, one_objective, sets_games


def give_fitness(trees: Forest, toolbox: TreeToolbox) -> None:
    """By the registered `evaluate_population`, in place of any fitness that they had."""
    _run_evaluation(toolbox.operator("evaluate_population"), trees)
    trees.write_members()


def _run_evaluation(evaluation: Operator, trees: Forest, *arguments: Any) -> None:
    """A user's function may set the fitnesses, or return them."""
    trees.forget_fitness()
    if not trees:
        return
    if evaluation.array_form:
        evaluation.array_form(trees, *arguments)
        return
    with trees.as_individuals(evaluation) as individuals:
        values = _called_in_order(evaluation, individuals, *arguments)
    if values is None:
        if not all(tree.fitness.wvalues for tree in individuals):
            problem = "should give every tree a fitness, or return the fitnesses"
            raise OperatorError(f"{evaluation} {problem}")
        values = [tree.fitness.values for tree in individuals]
    table = checked_table(values, len(trees), str(evaluation), trees.space.objectives)
    trees.facts.cases[(table != trees.facts.objectives).any(axis=1)] = None
    trees.facts.objectives[:] = table


def _called_in_order(function: Operator, trees: list[Individual], *arguments: Any) -> Any:
    """The costs that it returns must be in the order of the trees."""
    costs = function.function(given := trees.copy(), *arguments)
    if costs is not None and list(map(id, given)) != list(map(id, trees)):
        raise OperatorError(
            f"{function} changed the list of trees that it was given, so it is not clear whose "
            "costs it returned; leave the list as it is, and return the costs in its order"
        )
    return costs


def _evaluate_list(
    form: Any, trees: Sequence[Individual], toolbox: TreeToolbox, **options: Any
) -> Any:
    forest = Forest.of(_checked(trees, toolbox.context), toolbox.space)
    if forest:
        form(forest, toolbox, **options)
    forest.write_members()
    return forest.costs if toolbox.space.objectives == 1 else forest.facts.objectives


def _run_chosen_evaluation(trees: Forest, toolbox: TreeToolbox) -> None:
    _run_evaluation(toolbox.context.evaluation, trees, toolbox)


@with_array_form(_run_chosen_evaluation)
def evaluate_population(trees: Sequence[Individual], toolbox: TreeToolbox) -> Any:
    """Set the fitnesses by the setting `evaluation`, and return them."""
    return _evaluate_list(_run_chosen_evaluation, trees, toolbox)


@EVALUATIONS.register("equal")
@declare(any_length=True)
@from_array_form(_evaluate_list)
def equal_shares(trees: Forest, toolbox: TreeToolbox) -> None:
    """Every tree plays the same number of games."""
    apply_evaluate(trees, toolbox)


def _unequal_games(part: Part, settings: Any) -> str:
    if SelectionTraits.of(settings.selection).needs_cases:
        why = f"{settings.selection.name} compares the trees game by game"
        return f"{why}, and under {part.name} they do not all play the same games"
    return ""


@EVALUATIONS.register("racing")
@declare(any_length=True, rules=[evaluates_apart, sets_games, one_objective, _unequal_games])
@from_array_form(_evaluate_list)
def racing(
    trees: Forest,
    toolbox: TreeToolbox,
    *,
    rounds: Annotated[int, Field(ge=1, le=10)] = 2,
    keep: Annotated[float, Field(gt=0, lt=1)] = 0.25,
) -> None:
    """The best trees play more games, so that luck counts for less.

    In each of the `rounds`, the best share `keep` of the trees that are left play twice as many
    games as in the round before.
    """
    costs, contenders = apply_evaluate(trees, toolbox).costs, np.arange(len(trees))
    games = played = toolbox.arena.games
    for _ in range(rounds):
        ranked = contenders[np.argsort(costs[contenders], kind="stable")]
        contenders, games = ranked[: math.ceil(keep * len(ranked))], 2 * games
        with toolbox.arena.playing(games):
            more = apply_evaluate(trees.take(contenders), toolbox)
        costs[contenders] = (played * costs[contenders] + games * more.costs) / (played + games)
        trees.facts.leads[contenders] = more.facts.leads
        played += games
    trees.facts.cases[:] = None


def apply_evaluate(trees: Forest, toolbox: TreeToolbox) -> Forest:
    """The trees, with the fitness that the registered `evaluate` gives them."""
    evaluate = toolbox.operator("evaluate")
    if evaluate.array_form:
        evaluate.array_form(trees)
    elif evaluate.wraps_built_in:  # Ours brings any number of games to the usual scale.
        _evaluate_one_by_one(trees, toolbox)
    else:
        table = _mean_of_blocks(lambda: _evaluate_one_by_one(trees, toolbox), toolbox.arena)
        trees.facts.objectives[:] = table
    return trees


def _evaluate_one_by_one(trees: Forest, toolbox: TreeToolbox) -> Cases:
    """Through the toolbox's `map`. Each tree plays the games that it would have had in a batch."""
    evaluate, in_order = toolbox.operator("evaluate"), toolbox.operator("map").is_built_in
    context = toolbox.context
    if played := context.compares_trees:  # No tree can be evaluated alone, so all play first.
        _compute_objectives(trees, context=context)
    # A pool's workers could not share the seeds that they draw themselves.
    seeds = [] if in_order else [draw_seed() for _ in range(2 * trees.space.objectives)]
    task = functools.partial(_evaluate_row, evaluate.function, context, seeds, len(trees), played)
    with trees.as_individuals(evaluate) as individuals:
        mapper = map if in_order else toolbox.map
        values, cases = zip(*seeded_map(mapper, task, list(enumerate(individuals))), strict=True)
    table = checked_table(values, len(trees), str(evaluate), trees.space.objectives)
    trees.facts.objectives[:] = table
    trees.facts.cases[:] = objects(cases) if _add_up(cases, trees.costs) else None
    return table


def _evaluate_row(
    evaluate: Any, context: Context, seeds: list[int], rows: int, played: bool, item: Any
) -> tuple[Any, Any]:
    row, tree = item
    result = {tree.key(): tree.fitness.values} if played else {}
    with context.arena.under(row=row, rows=rows, seeds=_drawn_once(seeds), result=result):
        return evaluate(tree), tree.cases


def _drawn_once(seeds: list[int]) -> Iterator[int]:
    """The first tree draws the seeds, and the other trees find them in the list."""
    for place in count():
        if place == len(seeds):
            seeds.append(draw_seed())
        yield seeds[place]


def _add_up(cases: Sequence[Any], totals: Costs) -> bool:
    """Whether the trees were given costs game by game, of which these totals are the sums."""
    if any(each is None for each in cases) or len(set(map(np.shape, cases))) > 1:
        return False
    return bool(np.allclose(np.sum(cases, axis=1), totals))


def _mean_of_blocks(measure: Callable[[], Any], arena: Arena) -> Any:
    """For a fitness that may be a mean or a worst case, and so cannot be scaled like a sum.

    It is asked several times, each time on the usual number of games.
    """
    blocks, played = math.ceil(arena.games / arena.rules.games), arena.games_played
    if blocks == 1:
        return measure()
    with arena.playing(arena.rules.games):
        first = measure()
        others = [measure() for _ in range(blocks - 1)] if arena.games_played > played else []
    return np.mean([first, *others], axis=0)


def _compute_objectives(trees: Forest, *, context: Context) -> None:
    """Each objective's games, in one compiled batch."""
    settings, arena, columns, cases = context.settings, context.arena, [], None
    _check_together(trees, context)
    for objective, fitness in zip(settings.objectives, context.objectives, strict=True):
        if not objective.plays_games:
            columns.append(_of_each(fitness, trees))
            continue
        with arena.under(opponents=objective.opponent or arena.conditions.opponents):
            costs, by_game = _scaled_costs(fitness, trees, arena)
        totals = costs
        for penalty in () if objective.name else context.penalties:
            if by_game is None and arena.games < settings.games:
                raise OperatorError(f"{fitness} {_NO_SCALE}")
            totals = totals + _of_each(penalty, trees)
        if by_game is not None and cases is None and arena.conditions.common:
            cases = by_game.cases  # They may be positions, and so more than the games.
            usual = settings.games * cases.shape[1] / arena.games
            cases = cases + ((totals - costs) / usual)[:, np.newaxis]
        columns.append(totals)
    trees.facts.objectives[:] = np.column_stack(columns)
    trees.facts.cases[:] = None if cases is None else objects(cases)


def _check_together(trees: Forest, context: Context) -> None:
    """Our parts that evaluate some trees apart are refused before the run. A user's shows here."""
    everybody = len(context.arena.archive.population) or context.settings.population
    if len(trees) < everybody and (measure := context.settings.relative_measure):
        raise OperatorError(
            f"{measure.name} judges the whole population at once, but was given {len(trees)} of "
            f"its {everybody} trees; give all of them to `toolbox.evaluate_population`"
        )


_NO_SCALE = (
    "gives one number for each tree, so on fewer than `games` games it cannot be weighed against a "
    "penalty; return an array by tree and game, or play at least `games` games"
)


def _scaled_costs(fitness: Operator, trees: Forest, arena: Arena) -> tuple[Costs, GameCosts | None]:
    """The costs on the scale of the setting `games` and, if they are sums, those of each game."""

    def once() -> tuple[Costs, GameCosts | None]:
        found = (fitness.array_form or functools.partial(_call_fitness, fitness))(trees, arena)
        if isinstance(found, GameCosts):
            return found.totals * (arena.rules.games / arena.games), found
        return found, None

    if arena.games <= arena.rules.games:
        return once()
    if fitness.wraps_built_in and (found := once())[1] is not None:
        return found
    return _mean_of_blocks(lambda: once()[0], arena), None


def _call_fitness(fitness: Operator, trees: Forest, arena: Arena) -> GameCosts | Costs:
    trees.facts.cases[:] = None
    with trees.as_individuals(fitness) as individuals:
        found = _called_in_order(fitness, individuals, arena)
    shapes = [(len(trees), cases) for cases in arena.case_counts]
    if isinstance(found, np.ndarray) and found.shape in shapes:
        return GameCosts(checked_table(found, len(trees), str(fitness), found.shape[1]))
    totals, cases = checked_costs(found, len(trees), str(fitness)), trees.facts.cases.tolist()
    return GameCosts(np.array(cases)) if _add_up(cases, totals) else totals


def _of_each(function: Operator, trees: Forest) -> Costs:
    if function.array_form:
        return np.asarray(function.array_form(trees), np.float64)
    with trees.as_individuals(function) as individuals:
        values = list(map(function.function, individuals))
    return checked_costs(values, len(trees), str(function))


@with_array_form(_compute_objectives)
def evaluate(individual: Individual, *, context: Context) -> tuple[float, ...]:
    """One tree's fitness, as DEAP's own loops ask for it. It sets the tree's `cases`."""
    if (result := context.arena.conditions.result) and individual.key() in result:
        return result.pop(individual.key())  # A second call plays new games.
    return _values_of([individual], context)[0]


def _values_of(given: Iterable[Any], context: Context) -> list[tuple[float, ...]]:
    trees = _checked(given, context)
    earlier = [tree.fitness.wvalues for tree in trees]
    with context.lock:
        _compute_objectives(forest := Forest.of(trees, context.space), context=context)
    forest.write_members()
    for tree, values in zip(trees, earlier, strict=True):
        tree.fitness.wvalues = values  # In DEAP, it is the caller who sets a fitness.
    return list(map(tuple, forest.facts.objectives.tolist()))


def _checked(trees: Iterable[Any], context: Context) -> list[Individual]:
    return [checked_tree(tree, context.space, "the tree to evaluate") for tree in trees]


def batch_map(function: Callable[..., Any], *items: Iterable[Any], toolbox: TreeToolbox) -> Any:
    """The default `map`. DEAP's loops evaluate through it, which lets their trees play together."""
    is_ours = function is toolbox.evaluate and toolbox.operator("evaluate").array_form
    if not is_ours or len(items) != 1 or FitnessTraits.of(toolbox.setup.fitness).fixes_games:
        return map(function, *items)
    with toolbox.arena.under(apart=True):
        return iter(_values_of(trees, toolbox.context) if (trees := list(items[0])) else [])
