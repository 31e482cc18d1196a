"""Settings as a whole: combinations of parts that make no sense are refused, with the reason.

A part brings its own rules, as its trait `rules`. Those here hold for a whole kind of part.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Self

from pydantic import model_validator

from evoplay.adapter import Operator
from evoplay.errors import ConfigError, EvoplayError
from evoplay.plugins import is_built_in
from evoplay.registry import Part
from evoplay.traits import SchemeTraits, SelectionTraits, Traits
from evoplay.wrappers import name_of
from othello_gp.evolution.choices import RunChoices
from othello_gp.evolution.fitness.arena import MAX_GAMES_AT_ONCE
from othello_gp.evolution.rules import evaluates_apart, needs_a_teacher, sets_games
from othello_gp.trees.language import Language

Refusals = Iterator[tuple[str, str]]
"""Each is a key and a reason. An empty reason refuses nothing."""

SCHEMES = ("breeding", "evaluation", "tuning")
"""The parts that are given the toolbox."""


class RunSettings(RunChoices):
    """Choices that can run together."""

    @model_validator(mode="after")
    def _check_as_a_whole(self) -> Self:
        try:
            space = self.tree_space()
        except EvoplayError as error:
            keys = (key for key in ("primitives", "terminals", "functions") if getattr(self, key))
            raise ConfigError(str(error), (" or ".join(keys) or "primitives",)) from None
        for key, reason in chain(_sizes(self), _parts(self, space.language), _unused(self)):
            if reason:
                raise ConfigError(reason, (key,))
        check_selection(self, Operator(self.selection.bound(), "the selection"))
        least = space.language.least_depth[space.language.root]
        if least > min(self.max_depth, self.max_nodes):
            raise ConfigError(f"the size limits leave no room: the smallest tree is {least} deep")
        self.first_trees(space)
        return self


def check_selection(settings: RunChoices, select: Operator) -> None:
    """Also for a selection that was registered on the toolbox."""
    if problem := select.why_it_cannot_select(objectives=len(settings.objectives)):
        raise ConfigError(problem, ("selection",))
    if select.needs_cases and (measure := settings.fixed_games_measure):
        why = f"{name_of(select.function)} compares the trees game by game, and "
        reason = f"under {measure.name} they do not all play the same games"
        raise ConfigError(why + reason, ("selection",))


def why_length_matters(settings: RunChoices) -> str:
    """Why a run of another length would have had other early generations, or nothing."""
    for key, part in settings.parts(*SCHEMES):
        if SchemeTraits.of(part).any_length:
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
    at_once = population * (2 if SelectionTraits.of(settings.selection).survival else 1)
    if at_once * settings.games > MAX_GAMES_AT_ONCE:
        yield "games", f"times the trees evaluated at once should be at most {MAX_GAMES_AT_ONCE:,}"
    if len(settings.start) > population:
        yield "start", f"has more trees than the population of {population}"
    if settings.judge and not all(each.is_fixed for each in settings.judge):
        yield "judge", "should be a fixed player, or winners of different runs cannot be compared"
    if 1 < (trees := settings.phases + settings.adfs) >= settings.max_nodes:
        yield "max_nodes", f"leaves no room for {trees} trees and the node that joins them"


def _parts(settings: RunChoices, language: Language) -> Refusals:
    if settings.population < 2 and (measure := settings.whole_population_measure):
        whole = f"{measure.name} judges the whole population at once"
        yield "population", f"{whole}, and needs at least two voters"
    if tuning := settings.tuning:  # Any tuning tries variants of one tree, on games of its own.
        yield "tuning", evaluates_apart(tuning, settings) or sets_games(tuning, settings)
        if not any(node.weights for node in language.nodes):
            yield "tuning", f"these {language.name} trees have no constants that can change"
    for key, part in settings.parts():
        yield from ((key, rule(part, settings)) for rule in Traits.of(part).rules)


def _unused(settings: RunChoices) -> Refusals:
    """Parts that were named, and would never run."""
    named = settings.model_fields_set
    or_remove = ". `false` takes the preset's away" if settings.preset else ""
    if settings.tuning and 0 < settings.generations < settings.tune_every:
        yield "tune_every", "is more than `generations`, so nothing would be tuned"
    if all(each.name for each in settings.objectives):
        for key in "fitness", "penalty":
            if key in named and getattr(settings, key):
                why = '"fitness" is not one of the `objectives`'
                yield key, f"would never be used, since {why}{or_remove}"
    learners = [*settings.measures, *(part for _, part in settings.parts(*SCHEMES))]
    if settings.teacher and not any(map(_may_imitate, learners)):
        remedy = 'choose fitness = "imitation" or tuning = "terms"'
        yield "teacher", f"would never be asked: {remedy}{or_remove}"
    tuning = settings.tuning
    kept = settings.elite + (bool(tuning) and settings.tune_every == 1)
    tuning_breeds = tuning and SchemeTraits.of(tuning).may_breed
    if settings.generations and kept >= settings.population and not tuning_breeds:
        for key in sorted(named & {"selection", "breeding", "crossover", "mutation"}):
            # A study that compares tuning alone with breeding names our parts in its defaults.
            if not (tuning and is_built_in(getattr(settings, key).function)):
                yield key, "would never run: the elite and the tuned tree take every place"


def _may_imitate(part: Part) -> bool:
    declares_it = needs_a_teacher in Traits.of(part).rules or part.options.get("imitate")
    return bool(declares_it) or not is_built_in(part.function)
