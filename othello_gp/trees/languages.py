"""The languages of the Columbia reports, and how a language is put together."""

from collections.abc import Sequence
from typing import Any

from evoplay.errors import EvoplayError, checked_whole, unknown_name
from evoplay.registry import Registry
from othello_gp.engine.named_functions import NAMED
from othello_gp.engine.program import Op, op_of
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
from othello_gp.trees.added import (
    FUNCTIONS,
    TERMINALS,
    function_node,
    label_of,
    named_function,
    terminal_node,
)
from othello_gp.trees.language import Language, likeliest, split_words
from othello_gp.trees.nodes import (
    ARITHMETIC,
    CONDITIONS,
    Coordinate,
    Function,
    Kind,
    Node,
    Number,
    Terminal,
    arithmetic,
    constant,
)
from othello_gp.trees.parts import MAX_ADFS, MAX_PHASES, Whole, counts_in, structure_nodes

__all__ = ["FUNCTIONS", "LANGUAGES", "TERMINALS", "language_for", "make_language"]

LANGUAGES = Registry("language")
"""A language is the set of words that trees are made of. A tree is written in prefix notation."""

_REGIONS = {
    "": (ALL, "on the board"),
    "_edges": (EDGES, "on the 24 rim squares that are not corners"),
    "_corners": (CORNERS, "on the 4 corners"),
    "_near_corners": (NEAR_CORNERS, "on the 12 squares that touch a corner"),
}


class FavoursBlack(Kind):
    """In `preference`: the report's classes B and D."""


class FavoursWhite(Kind):
    """In `preference`: the report's classes A and C."""


class Constant(Kind):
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
    """The gauntlet report's: nothing about the opponent, and the constants 3, 10, 50 and 100.

    Trees that are written for White have the `white` words in place of the `black` ones.
    """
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
    """The crossover report's proposal: `classic`, typed so that no subtree is a neutral mixture.

    `+` and `*` join subtrees that favour the same colour, so `+ white black` cannot be written. `-`
    and `/` take any two, and favour what the first does. `10` takes the preference of its sibling.
    The whole tree favours the colour that it is written for.
    """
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
    phases: int = 1,
    adfs: int = 0,
) -> Language:
    """A language by name, with words taken out or added.

    Args:
        language: `classic`, `own-only`, `cells`, `preference` or `rich`.
        color: The side that its trees are written for.
        terminals: Terminals to add: functions of two bitboards, their registered names, or tables
            such as `{"name": "near", "expression": "count neighbours own"}`.
        functions: Functions to add: `max`, `min`, `abs`, `neg`, `sqrt`, `log`, `exp`, `sin`, `cos`
            or `tanh` by name, or your own of one to three numbers.
        only: Keep only these of the language's own words.
        phases: An individual has a tree for each of this many equal parts of the game.
        adfs: It also has this many functions of two arguments, which those trees can call.

    Returns:
        The language.

    Example:
        >>> language = make_language("classic", functions=["max"], phases=2)
        >>> tree = language.parse("phases2 - 10 black max black black_corners")
    """
    base: Language = LANGUAGES.part(language)(checked_color(color))
    nodes = base.nodes if only is None else _subset(base, only)
    added = [terminal_node(TERMINALS.part(each), base) for each in terminals]
    added += [function_node(FUNCTIONS.part(each), base) for each in functions]
    taken = set(base.overloads)
    for node in added:
        if node.label in taken:
            raise EvoplayError(
                f"the {base.name} language already has the word {node.label!r}; rename yours"
            )
        taken.add(node.label)
    plain = Language(base.name, base.color, base.root, [*nodes, *added])
    phases = checked_whole("phases", phases, 1, MAX_PHASES)
    adfs = checked_whole("adfs", adfs, 0, MAX_ADFS)
    return _with_several_trees(plain, phases, adfs) if phases > 1 or adfs else plain


def _with_several_trees(plain: Language, phases: int, adfs: int) -> Language:
    added = structure_nodes(plain.nodes, plain.root, phases, adfs)
    for node in added:
        if op_of(node.packed) >= Op.PARTS and node.label in plain.overloads:
            raise EvoplayError(f"phases and ADFs need the word {node.label!r}; rename yours")
    return Language(plain.name, plain.color, Whole, [*plain.nodes, *added])


def language_for(
    texts: Sequence[str],
    color: Color = "black",
    language: Any = None,
    *,
    terminals: Sequence[Any] | None = None,
    functions: Sequence[Any] | None = None,
) -> Language:
    """The language that some trees are written in, with their phases, ADFs and named functions.

    By default, `language` is the one that knows the most of their words, and `terminals` and
    `functions` are the registered ones that the trees name.
    """
    words = {word for text in set(texts) for word in split_words(text)}
    bases = [make_language(each, color) for each in (LANGUAGES if language is None else [language])]
    base = likeliest(bases, words)
    others = sorted(words - base.overloads.keys())
    if terminals is None:
        terminals = [word for word in others if TERMINALS.has(word)]
    own = [TERMINALS.part(each) for each in terminals]
    taken = {label_of(part) for part in own}
    if functions is None:
        functions = [word for word in others if FUNCTIONS.has(word) and word not in taken]
    taken |= {label_of(FUNCTIONS.part(each)) for each in functions}
    named = [named_function(word) for word in others if word in NAMED and word not in taken]
    first = "".join(split_words(texts[0])[:1])
    phases, adfs = (1, 0) if first in taken else counts_in(first)
    return make_language(
        language or base.name,
        color,
        terminals=own,
        functions=[*functions, *named],
        phases=phases,
        adfs=adfs,
    )


def _subset(language: Language, words: Sequence[str]) -> list[Node]:
    wanted = [str(word).strip().lower() for word in words]
    for word in wanted:
        if word not in language.overloads:
            raise unknown_name(f"word of the {language.name} language", word, language.overloads)
    return [node for node in language.nodes if node.label in wanted]
