"""Individuals of several trees: one for each phase of the game, and ADFs.

Such an individual is still one list of nodes. Its root, such as `phases3_adfs1`, has the phases and
then the ADFs' bodies as its arguments. Types keep every typed operator from breaking that up.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from othello_gp.engine.program import Op
from othello_gp.trees.nodes import Function, Kind, Node, Terminal, in_adf

MAX_PHASES = 60
MAX_ADFS = 8

_MOVES = 60
_ROOT = re.compile(r"phases([1-9]\d?)(?:_adfs([1-9]))?|adfs([1-9])", re.ASCII)


class Whole(Kind):
    """The type of the root of several trees, which no other node has."""


class Word(Protocol):
    """As much of a node as is needed to draw its tree without the language."""

    @property
    def label(self) -> str: ...

    @property
    def arity(self) -> int: ...


class Root(Function):
    def __init__(self, score: type, phases: int, adfs: int) -> None:
        label = "_".join([f"phases{phases}"] * (phases > 1) + [f"adfs{adfs}"] * (adfs > 0))
        meaning = "a tree for each phase of the game, then the body of each ADF"
        args = [score] * phases + [in_adf(score)] * adfs
        super().__init__(label, args, Whole, Op.PARTS, meaning, phases)


class Call(Function):
    def __init__(self, score: type, adf: int) -> None:
        meaning = "the ADF's value, with these two as its `arg0` and `arg1`"
        super().__init__(f"adf{adf}", [score, score], score, Op.CALL, meaning, adf)
        self.adf = adf


def structure_nodes(nodes: Sequence[Node], score: type, phases: int, adfs: int) -> list[Node]:
    """What a language gains with several trees, besides its own `nodes`."""
    added: list[Node] = [Root(score, phases, adfs), *(Call(score, adf) for adf in range(adfs))]
    if adfs:
        added += [node.in_adf() for node in nodes]
        added += [
            Terminal(f"arg{n}", in_adf(score), Op.ARGUMENT, "an argument of the ADF", n)
            for n in range(2)
        ]
    return added


def counts_in(word: str) -> tuple[int, int]:
    """The phases and ADFs that a tree's first word announces: (1, 0) for an ordinary word."""
    found = _ROOT.fullmatch(word)
    return (int(found[1] or 1), int(found[2] or found[3] or 0)) if found else (1, 0)


def counts_of(tree: Sequence[Word]) -> tuple[int, int]:
    """A tree's phases and ADFs."""
    root = tree[0]
    counts = counts_in(root.label)
    is_users = getattr(root, "part", None) is not None  # A user's function may have any name.
    return counts if sum(counts) == root.arity and not is_users else (1, 0)


def spans_of(tree: Sequence[Word]) -> list[slice]:
    """Where each phase and then each ADF lies. An ordinary tree is its own only part."""
    if counts_of(tree) == (1, 0):
        return [slice(0, len(tree))]
    spans, start, missing = [], 1, 1
    for place in range(1, len(tree)):
        missing += tree[place].arity - 1
        if not missing:
            spans.append(slice(start, place + 1))
            start, missing = place + 1, 1
    return spans


def titles_of(tree: Sequence[Word]) -> list[str]:
    """A title for each of `spans_of`, such as `moves 1-20` or `adf0`. A plain tree's is empty."""
    phases, adfs = counts_of(tree)
    if (phases, adfs) == (1, 0):
        return [""]
    titles = []
    for phase in range(phases):
        moves = [move for move in range(1, _MOVES + 1) if phase_of(move + 4, phases) == phase]
        titles.append(f"moves {moves[0]}-{moves[-1]}" if moves[1:] else f"move {moves[0]}")
    return titles + [f"adf{adf}" for adf in range(adfs)]


def phase_of(discs: Any, phases: int) -> Any:
    """The phase, from 0, that scores a position with so many discs: a number or an array of them.

    The discs are counted after the move, and the 60 moves are shared out evenly.
    """
    phase = (np.maximum(discs, 5).astype(np.int64) - 5) * phases // _MOVES
    return phase if phase.ndim else int(phase)


def adfs_called(nodes: Iterable[Node]) -> set[int]:
    return {node.adf for node in nodes if isinstance(node, Call)}
