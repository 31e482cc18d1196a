"""The languages of the Columbia reports, and the registries that name languages and primitives."""

from collections.abc import Sequence
from typing import Any

from evoplay.errors import EvoplayError, unknown_name
from evoplay.registry import Registry
from othello_gp.engine.program import Op
from othello_gp.rules.squares import (
    ALL,
    COLORS,
    CORNERS,
    EDGES,
    NEAR_CORNERS,
    Color,
    checked_color,
)
from othello_gp.trees import rich
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import (
    Coordinate,
    Function,
    Node,
    Number,
    Terminal,
    constant,
    python_function,
    python_terminal,
)
from othello_gp.trees.operators import ARITHMETIC, CONDITIONS, arithmetic

LANGUAGES = Registry("language")
TERMINALS = Registry("terminal")
"""Users' own: `function(own, opponent)` of two bitboards, giving a number."""
FUNCTIONS = Registry("function")
"""Users' own: a function of one to three numbers."""

_REGIONS = {
    "": (ALL, "on the board"),
    "_edges": (EDGES, "on the 24 rim squares that are not corners"),
    "_corners": (CORNERS, "on the 4 corners"),
    "_near_corners": (NEAR_CORNERS, "on the 12 squares that touch a corner"),
}


class FavoursBlack:
    """In `preference`: the report's classes B and D."""


class FavoursWhite:
    """In `preference`: the report's classes A and C."""


class Constant:
    """In `preference`: takes the preference of its sibling."""


def _disc_counts(color: Color, ret: type = Number) -> list[Node]:
    op = Op.COUNT_BLACK if color == "black" else Op.COUNT_WHITE
    return [
        Terminal(color + suffix, ret, op, f"{color} discs {place}", region)
        for suffix, (region, place) in _REGIONS.items()
    ]


@LANGUAGES.register("classic")
def classic(color: Color) -> Language:
    """The course's: arithmetic on 10 and both sides' discs, edges, corners and near corners."""
    terminals = [*_disc_counts("black"), *_disc_counts("white"), constant(10)]
    return Language("classic", color, Number, [*ARITHMETIC, *terminals])


@LANGUAGES.register("own-only")
def own_only(color: Color) -> Language:
    """The gauntlet report's: nothing about the opponent, and the constants 3, 10, 50 and 100."""
    terminals = [*_disc_counts(color), *map(constant, (3, 10, 50, 100))]
    return Language("own-only", color, Number, [*ARITHMETIC, *terminals])


@LANGUAGES.register("cells")
def cells(color: Color) -> Language:
    """The crossover report's proposal: queries of single squares, and conditions."""
    meaning = "the square at a column and a row: 1 if black, -1 if white, 0 if empty"
    nodes = [
        *ARITHMETIC,
        *CONDITIONS,
        Function("cell", [Coordinate, Coordinate], Number, Op.CELL, meaning),
        *(Terminal(str(n), Coordinate, Op.CONSTANT, "a column or a row", n) for n in range(1, 9)),
        *map(constant, (-1, 0, 1)),
    ]
    return Language("cells", color, Number, nodes)


@LANGUAGES.register("preference")
def preference(color: Color) -> Language:
    """The crossover report's proposal: `classic`, typed so that no subtree is a neutral mixture."""
    favours = {"black": FavoursBlack, "white": FavoursWhite}
    nodes: list[Node] = [constant(10, Constant)]
    for side, opposite in (COLORS, COLORS[::-1]):
        same = favours[side]
        nodes += _disc_counts(side, same)
        for args in ([same, same], [same, Constant], [Constant, same]):
            nodes += arithmetic("+-*/", args, same)
        nodes += arithmetic("-/", [same, favours[opposite]], same)
    return Language("preference", color, favours[color], nodes)


LANGUAGES.register("rich")(rich.rich)


def make_language(
    language: Any = "classic",
    color: Color = "black",
    *,
    terminals: Sequence[Any] = (),
    functions: Sequence[Any] = (),
    only: Sequence[str] | None = None,
) -> Language:
    """A language by name, cut down to the words in `only`, with a user's own primitives added."""
    base: Language = LANGUAGES.part(language)(checked_color(color))
    nodes = base.nodes if only is None else _subset(base, only)
    added = [python_terminal(TERMINALS.part(each), base.root) for each in terminals]
    added += [python_function(FUNCTIONS.part(each), base.root) for each in functions]
    taken = set(base.overloads)
    for node in added:
        if node.label in taken:
            raise EvoplayError(f"the {base.name} language already has the word {node.label!r}")
        taken.add(node.label)
    return Language(base.name, base.color, base.root, [*nodes, *added])


def _subset(language: Language, words: Sequence[str]) -> list[Node]:
    wanted = [str(word).strip().lower() for word in words]
    for word in wanted:
        if word not in language.overloads:
            raise unknown_name(f"word of the {language.name} language", word, language.overloads)
    return [node for node in language.nodes if node.label in wanted]
