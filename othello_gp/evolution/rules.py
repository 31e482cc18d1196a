"""Rules that several parts declare. Each says why its part does not fit the settings, if so.

A rule of a single part stands beside that part.
"""

from typing import Any

from evoplay.registry import Part
from othello_gp.evolution.preference import has_preferences


def one_tree(part: Part, settings: Any) -> str:
    if settings.phases > 1 or settings.adfs:
        return f"{part.name} works on a player of one tree, not on `phases` or `adfs`"
    return ""


def needs_preference(part: Part, settings: Any) -> str:
    if not has_preferences(language := settings.tree_space().language):
        why = "a colour preference is defined for classic trees"
        return f"{why}, not for the language {language.name}"
    return one_tree(part, settings)


def writes_sums(part: Part, settings: Any) -> str:
    words = {node.label for node in settings.tree_space().language.nodes if node.part is None}
    if not {"+", "*", "constant"} <= words:
        return f"{part.name} writes a weighted sum, so it needs the words +, * and constant"
    return one_tree(part, settings)


def evaluates_apart(part: Part, settings: Any) -> str:
    if measure := settings.whole_population_measure or settings.relative_measure:
        whole = f"{measure.name} judges the whole population at once"
        return f"{whole}, and {part.name} must evaluate some trees on their own"
    return ""


def sets_games(part: Part, settings: Any) -> str:
    if measure := settings.fixed_games_measure:
        fixed = f"the {measure.name}'s stages fix the number of games"
        return f"{fixed}, so {part.name} cannot play another number"
    return ""


def one_objective(part: Part, settings: Any) -> str:
    if len(settings.objectives) > 1:
        return f"{part.name} ranks trees by one number, so it would ignore the other objectives"
    return ""


def needs_a_teacher(part: Part, settings: Any) -> str:
    return "" if settings.teacher else f'{part.name} needs a `teacher`, such as "master"'
