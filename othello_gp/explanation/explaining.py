"""What is said about each term: its words, its weights, its squares and the loss without it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evoplay.errors import EvoplayError, checked_whole
from evoplay.seeding import GlobalRandom, derive_seed
from othello_gp.drawing.tree_text import infix
from othello_gp.engine.program import Floats, Op, op_of, operand_of
from othello_gp.explanation.terms import MOVES, ROUNDING, Sum, Term
from othello_gp.explanation.words import in_words, meanings
from othello_gp.export.subtree import Subtree, gives, nested
from othello_gp.players import Player, TreePlayer
from othello_gp.players.builtin import edgar, swh
from othello_gp.players.league import league_scores
from othello_gp.rules.board import Board
from othello_gp.rules.squares import ALL, NAMES, Color, squares, symmetric
from othello_gp.trees.added import Expression
from othello_gp.trees.nodes import Squares, Terminal
from othello_gp.trees.parts import adfs_called
from othello_gp.trees.pattern import Pattern

MAX_TERMS = 500
MIN_GAMES, MAX_GAMES = 100, 1_000_000

# Black has just moved. Each side has a corner and stable discs, and two corners are open.
_TRANSCRIPT = "d3c3e6d6b3f6c4b2d7a3a1e3a2d8f7f8g6h6g7f5c7h8f3g3a4b5f2c6f4f1h2e2g8h3b7"
_Z = 1.96


@dataclass(frozen=True)
class Row:
    words: str
    formula: str
    early: float
    late: float
    loss: float
    margin: float
    """Half of the loss's 95% interval."""
    sets: list[int]
    """The sets of squares that it reads, as bitboards, in the order of its words."""


@dataclass(frozen=True)
class Explanation:
    rows: list[Row]
    """The term with the greatest loss comes first."""
    board: Board
    """The position on which the sets are taken."""
    meanings: dict[str, str]
    moves: tuple[int, int] | None
    """Those of the early and the late weight. None if each phase has its own."""
    opponents: list[str]
    games: int
    score: float
    """The whole player's."""


def explain(
    player: TreePlayer, games: int, opponents: Sequence[Player] = (), seed: int = 0
) -> Explanation:
    """`games` is for each term, and is shared among the opponents.

    By default they are swh, edgar and the whole player. The last match is level whether the player
    is weak or strong, so a score near 0 or 1 cannot hide a loss. The others keep a term from
    looking bad only because the rest of the sum happens to suit that one opponent.
    """
    games = checked_whole("the number of games", games, MIN_GAMES, MAX_GAMES)
    board, color = Board.from_transcript(_TRANSCRIPT), player.language.color
    rivals = list(opponents) or [player, swh(), edgar()]
    with GlobalRandom(seed).in_force():  # A user's primitive may draw random numbers.
        tree = Sum(player)
    if len(tree.terms) > MAX_TERMS:
        raise EvoplayError(f"this sum has {len(tree.terms):,} terms, and the limit is {MAX_TERMS}")
    whole, rows = _scores(player, rivals, games, seed), []
    for term in tree.terms:
        losses = whole - _scores(tree.without(term), rivals, games, seed)
        early, late = (float(term.weights[move - 1]) for move in _early_and_late(term.moves))
        said = _described(term, color), infix(term.formula.nodes())
        sets = _sets(term.feature, tree, board, color) if term.feature else []
        rows.append(Row(*said, early, late, float(losses.mean()), _margin(losses), sets))
    return Explanation(
        sorted(rows, key=lambda row: -row.loss),
        board,
        _meanings(tree, color),
        _early_and_late(MOVES) if player.language.phases == 1 else None,
        ["itself" if each is player else each.name for each in rivals],
        2 * len(whole),
        float(whole.mean()),
    )


def _scores(player: Player, rivals: Sequence[Player], games: int, seed: int) -> Floats:
    """For each pair of games, one with each colour. All players get the same random numbers."""
    each = math.ceil(games / 2 / len(rivals))
    pairs = [(0, rival) for rival in range(1, len(rivals) + 1) for _ in range(each)]
    return league_scores([player, *rivals], pairs, 1, derive_seed(seed, "explain"))


def _margin(losses: Floats) -> float:
    # Even if no pair of n differs, about 3 in n may: the rule of three.
    return max(_Z * float(losses.std(ddof=1)) / math.sqrt(len(losses)), 3 / len(losses))


def _early_and_late(moves: Sequence[int]) -> tuple[int, int]:
    """A sixth and five sixths of the way: moves 10 and 50 of a whole game."""
    return moves[math.ceil(len(moves) / 6) - 1], moves[math.ceil(5 * len(moves) / 6) - 1]


def _described(term: Term, color: Color) -> str:
    words = in_words(term.feature, color) if term.feature else "the same for all moves on offer"
    first, last = term.moves[0], term.moves[-1]
    # The last move of a game leaves no choice, so its weight means nothing.
    if term.feature and _rises_and_falls(term.weights[first - 1 : min(last, MOVES[-2])]):
        words += "; the weight goes both up and down during the game"
    if len(term.moves) == len(MOVES):
        return words
    early, late = _early_and_late(term.moves)
    return f"in moves {first}-{last}, with the weights of moves {early} and {late}: {words}"


def _rises_and_falls(weights: Floats) -> bool:
    with np.errstate(all="ignore"):
        steps, noise = np.diff(weights), ROUNDING * np.abs(weights[1:])
    return bool((steps > noise).any() and (steps < -noise).any())


def _meanings(tree: Sum, color: Color) -> dict[str, str]:
    features = [term.feature for term in tree.terms if term.feature]
    called = sorted(adfs_called(node for each in features for node in each.nodes()))
    adfs = {f"adf{n}(arg0, arg1)": in_words(tree.adfs[n], color) for n in called}
    return meanings([*features, *(tree.adfs[n] for n in called)]) | adfs


def _sets(feature: Subtree, tree: Sum, board: Board, color: Color) -> list[int]:
    """Each set once. All the single cells make one set."""
    discs = np.array([[board.black, board.white]], np.uint64)
    sets, cells = {}, 0
    for each in _readers(feature, tree.adfs):
        node, op = each.node, op_of(each.node.packed)
        if isinstance(node, Pattern):
            sets[node.label] = symmetric(*(NAMES[square] for square in node.squares))
        elif op == Op.CELL:
            column, row = (operand_of(argument.node.packed) for argument in each.arguments)
            cells |= squares(f"{'abcdefgh'[column - 1]}{row}")
        elif op in (Op.COUNT_BLACK, Op.COUNT_WHITE):
            is_own = (op == Op.COUNT_BLACK) == (color == "black")
            region, its_discs = operand_of(node.packed), board.black if is_own else board.white
            name, found = (node.label, its_discs) if region == ALL else (hex(region), region)
            sets[name] = found
        else:  # The interpreter gives a set's 64 bits where it would give a number's.
            sets[infix(each.nodes())] = int(tree.values(each, discs).view(np.uint64)[0])
    return [*sets.values(), *([cells] if cells else [])]


def _readers(tree: Subtree, adfs: Sequence[Subtree]) -> Iterator[Subtree]:
    """The largest subtrees that are sets, and the nodes that read squares without one."""
    node, op = tree.node, op_of(tree.node.packed)
    if isinstance(node, Expression):
        yield from _readers(nested(node.body), adfs)
    elif tree.word in ("own_mobility", "opponent_mobility"):
        label = node.label.replace("mobility", "moves")
        yield Subtree(Terminal(label, Squares, Op.MOVES, "", label != "own_moves"))
    elif gives(node, Squares) or op in (Op.PATTERN, Op.CELL, Op.COUNT_BLACK, Op.COUNT_WHITE):
        yield tree
    else:
        for each in [*tree.arguments, *(adfs[n] for n in adfs_called([node]))]:
            yield from _readers(each, adfs)
