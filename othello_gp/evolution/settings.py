"""Settings as a whole: combinations of parts that make no sense are refused, with the reason.

The rules read the parts' traits, and never their names.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, Self

from pydantic import model_validator

from evoplay.errors import ConfigError, EvoplayError
from evoplay.parents import selection_problem
from evoplay.plugins import is_built_in
from evoplay.toolboxes import name_of
from evoplay.traits import traits_of
from othello_gp.evolution.choices import RunChoices
from othello_gp.evolution.fitness.arena import MAX_GAMES_AT_ONCE
from othello_gp.evolution.preference import has_preferences
from othello_gp.trees.language import Language

Refusals = Iterator[tuple[str, str]]

_MOST_CHILDREN = 500_000
GIVEN_THE_TOOLBOX = ("breeding", "evaluation", "tuning")


class RunSettings(RunChoices):
    """Choices that can run together."""

    @model_validator(mode="after")
    def _check_as_a_whole(self) -> Self:
        try:
            space = self.tree_space()
        except EvoplayError as error:
            keys = (key for key in ("primitives", "terminals", "functions") if getattr(self, key))
            raise ConfigError(str(error), (" or ".join(keys) or "primitives",)) from None
        refusals = chain(*(rules(self) for rules in (_sizes, _room, _measures, _breeding, _idle)))
        for key, reason in chain(refusals, _words(self, space.language)):
            raise ConfigError(reason, (key,))
        check_selection(self, self.selection.bound())
        least = space.language.least_depth[space.language.root]
        if least > min(self.max_depth, self.max_nodes):
            raise ConfigError(f"the size limits leave no room: the smallest tree is {least} deep")
        self.first_trees(space)
        return self


def check_selection(settings: RunChoices, select: Callable[..., Any]) -> None:
    """Also for a selection that was registered on the toolbox."""
    if problem := selection_problem(select, objectives=len(settings.objectives)):
        raise ConfigError(problem, ("selection",))
    if traits_of(select).needs_cases:
        why = f"{name_of(select)} compares the trees game by game, and "
        for part in *settings.measures, settings.evaluation:
            if part.traits.fixes_games or part.traits.unequal_games:
                reason = f"under {part.name} they do not all play the same games"
                raise ConfigError(why + reason, ("selection",))


def why_length_matters(settings: RunChoices) -> str:
    """Why a run of another length would have had other early generations, or nothing."""
    for key, part in settings.parts(*GIVEN_THE_TOOLBOX):
        if part.traits.any_length:
            continue
        if is_built_in(part.function):
            return f"the {key} {part.name} plans its steps by the length of the whole run"
        return (
            f"the {key} {part.name} may plan by the length of the whole run (if it does not, "
            "give it `@evoplay.declare(any_length=True)`)"
        )
    return ""


def _sizes(settings: RunChoices) -> Refusals:
    population = settings.population
    if settings.initial_depth[0] > settings.initial_depth[1]:
        yield "initial_depth", "should be the least depth and then the greatest"
    if settings.elite > population:
        yield "elite", f"cannot be more than the population of {population}"
    at_once = population * settings.breeding.traits.candidates
    if at_once > _MOST_CHILDREN:
        yield "breeding", f"its size times the population should be at most {_MOST_CHILDREN:,}"
    if settings.selection.traits.survival:
        at_once = max(at_once, 2 * population)
    if at_once * settings.games > MAX_GAMES_AT_ONCE:
        yield "games", f"times the trees evaluated at once should be at most {MAX_GAMES_AT_ONCE:,}"
    if len(settings.start) > population:
        yield "start", f"has more trees than the population of {population}"
    if settings.judge and not all(each.is_fixed for each in settings.judge):
        yield "judge", "should be a fixed player, or winners of different runs cannot be compared"


def _room(settings: RunChoices) -> Refusals:
    for _, part in settings.parts("tuning"):
        # The levels of a balanced sum of the shortest terms, then a `*` and the deepest term.
        needed = (settings.max_nodes // 4).bit_length() + 1 + part.traits.term_depth
        if part.traits.term_depth and settings.max_depth < needed:
            yield (
                "max_depth",
                f"should be at least {needed}, for the sums that `{part.name}` writes",
            )
    if 1 < (trees := settings.phases + settings.adfs) >= settings.max_nodes:
        yield "max_nodes", f"leaves no room for {trees} trees and the node that joins them"


def _measures(settings: RunChoices) -> Refusals:
    for measure in settings.measures:
        whole = f"{measure.name} judges the whole population at once, and "
        if measure.traits.whole_population and settings.population < 2:
            yield "population", whole + "needs at least two voters"
        if measure.traits.whole_population and settings.crossover.traits.needs_leads:
            yield "crossover", whole + f"{settings.crossover.name} needs each player's own games"
        for key, part in settings.parts(*GIVEN_THE_TOOLBOX):
            tunes = key == "tuning"  # Any tuning tries variants of one tree, on games of its own.
            if measure.traits.whole_population and (tunes or part.traits.evaluates_apart):
                yield key, whole + f"the {key} {part.name} must evaluate some trees on their own"
            if measure.traits.fixes_games and (tunes or part.traits.sets_games):
                fixed = f"the {measure.name}'s stages fix the number of games, so "
                yield key, fixed + f"the {key} {part.name} cannot play another number"


def _breeding(settings: RunChoices) -> Refusals:
    breeding, crossover = settings.breeding, settings.crossover
    if breeding.traits.both_directions and crossover.traits.symmetric:
        reason = f"{crossover.name} crossover is the same in both directions"
        yield "breeding", f'{breeding.name} needs crossover = "picky": {reason}'
    for key, part in settings.parts("breeding", "evaluation"):
        if len(settings.objectives) > 1 and part.traits.one_objective:
            yield (
                key,
                f"{part.name} ranks trees by one number, so it would ignore the other objectives",
            )


def _idle(settings: RunChoices) -> Refusals:
    """Parts that were named, and would never run."""
    named = settings.model_fields_set
    if settings.tuning and 0 < settings.generations < settings.tune_every:
        yield (
            "tune_every",
            "is more than `generations`, so nothing would be tuned",
        )
    if all(each.name for each in settings.objectives):
        for key in "fitness", "penalty":
            if key in named and getattr(settings, key):
                yield key, 'would never be used, since "fitness" is not one of the `objectives`'
    tuning = settings.tuning
    kept = settings.elite + (bool(tuning) and settings.tune_every == 1)
    # `terms` breeds terms with the run's operators, and a user's tuning may do so.
    tuning_breeds = tuning and (tuning.traits.term_depth or not is_built_in(tuning.function))
    if settings.generations and kept >= settings.population and not tuning_breeds:
        for key in sorted(named & {"selection", "breeding", "crossover", "mutation"}):
            # A study that compares tuning alone with breeding names our parts in its defaults.
            if not (tuning and is_built_in(getattr(settings, key).function)):
                yield key, "would never run: the elite and the tuned tree take every place"


def _words(settings: RunChoices, language: Language) -> Refusals:
    if settings.tuning and not any(node.weights for node in language.nodes):
        yield "tuning", f"these {language.name} trees have no constants that can change"
    several = settings.phases > 1 or settings.adfs
    for key, part in settings.parts():
        if part.traits.one_tree and several:
            yield key, f"{part.name} works on a player of one tree, not on `phases` or `adfs`"
        if part.traits.several_trees and not several:
            yield key, f"{part.name} chooses among a player's trees, so it needs `phases` or `adfs`"
        if part.traits.needs_preference and not has_preferences(language):
            why = "a colour preference is defined for classic trees"
            yield key, f"{why}, not for the language {language.name}"
        if part.traits.writes_sums and not {"+", "*", "constant"} <= _built_in_words(language):
            yield key, f"{part.name} writes a weighted sum, so it needs the words +, * and constant"


def _built_in_words(language: Language) -> set[str]:
    return {node.label for node in language.nodes if node.part is None}
