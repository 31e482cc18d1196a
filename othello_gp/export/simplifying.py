"""Makes a tree smaller without changing any score, not even in its last bit.

The usual algebra would change moves: 0 / x is 1 where x is 0, x - x is NaN where x overflows, and
regrouping a sum rounds it differently, which breaks ties. So each rule asks `bounds` first.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from othello_gp.engine.program import Op, op_of
from othello_gp.export.bounds import Bounds, Numbers, Sets, bounds_of, exactly, value_of, within
from othello_gp.export.subtree import Subtree, word_of
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node
from othello_gp.trees.parts import Call, Root, adfs_called
from othello_gp.trees.rich import Evolvable

_COMMUTATIVE = {"+", "*", "=", "and", "or", "union", "intersection"}
_IDEMPOTENT = {"and", "or", "union", "intersection", "max", "min"}
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "/": 1, "and": True, "or": False}
_EXACT_UP_TO = 2.0**53
_LONGEST_SPELLING = 5


@dataclass(frozen=True, eq=False)
class _Known(Subtree):
    """A subtree with what is known about it."""

    arguments: tuple["_Known", ...] = ()
    bounds: Bounds = None
    size: int = 1
    key: str = ""
    """Equal for subtrees that differ only in the order of commutative arguments."""
    chance: int = 0
    """How many of its nodes may draw random numbers. To drop one would change the later draws."""


def simplified(tree: Subtree, language: Language, *, any_number: bool = False) -> Subtree:
    """With `any_number`, constants need not be words of the language, so it is only for reading."""
    rewriter = _Rewriter(language, any_number)
    if not isinstance(tree.node, Root):
        return rewriter.rewritten(tree, [])
    bodies = [rewriter.rewritten(each, []) for each in tree.arguments[language.phases :]]
    phases = [rewriter.rewritten(each, bodies) for each in tree.arguments[: language.phases]]
    called = adfs_called(node for phase in phases for node in phase.nodes())
    kept = [
        body if n in called else _known(language.overloads["arg0"][0])
        for n, body in enumerate(bodies)
    ]
    return Subtree(tree.node, (*phases, *kept))


def _known(node: Node, arguments: Sequence[_Known] = ()) -> _Known:
    keys = [each.key for each in arguments]
    chance = sum(each.chance for each in arguments)
    chance += op_of(node.packed) == Op.PYTHON
    bounds = bounds_of(node, [each.bounds for each in arguments])
    if len(keys) == 2 and keys[0] == keys[1] and not chance:
        bounds = _bounds_of_twins(word_of(node), arguments[0].bounds, bounds)
    commutes = word_of(node) in _COMMUTATIVE
    key = " ".join([node.label, *(sorted(keys) if commutes else keys)])
    size = 1 + sum(each.size for each in arguments)
    return _Known(node, tuple(arguments), bounds, size, key, chance)


def _bounds_of_twins(word: str, twin: Bounds, otherwise: Bounds) -> Bounds:
    """For a function of two equal arguments. Even 0 / 0 is 1, but NaN equals nothing."""
    results: dict[str, Bounds] = {"<": False, ">": False, "difference": Sets(0, 0)}
    if isinstance(twin, Numbers):
        results |= {"-": exactly(0.0), "/": exactly(1.0), "=": True}
    return results.get(word, otherwise)


class _Rewriter:
    def __init__(self, language: Language, any_number: bool) -> None:
        self._language, self._any_number = language, any_number
        self._spellings = functools.cache(self._spellings_of)

    def rewritten(self, tree: Subtree, adfs: Sequence[_Known]) -> _Known:
        stack: list[_Known] = []
        for node in reversed(tree.nodes()):
            known = _known(node, [stack.pop() for _ in range(node.arity)])
            if isinstance(node, Call):
                body = adfs[node.adf]
                known = replace(known, bounds=body.bounds, chance=known.chance + body.chance)
            stack.append(self._smallest(known))
        return stack[0]

    def _smallest(self, tree: _Known) -> _Known:
        """The least of the subtrees that equal this one, whose arguments are simplified already."""
        fitting = [
            each
            for each in (*_equal_parts(tree), self._constant(tree), self._cancelled(tree))
            if each and each.size < tree.size and each.chance == tree.chance
            if self._any_number or each.node.ret is tree.node.ret
        ]
        return self._smallest(min(fitting, key=lambda each: each.size)) if fitting else tree

    def _constant(self, tree: _Known) -> _Known | None:
        if isinstance(tree.bounds, Sets) and tree.bounds.may == tree.bounds.must:
            terminals = map(_known, self._language.terminals[tree.node.ret])
            return next((each for each in terminals if each.bounds == tree.bounds), None)
        value = value_of(tree.bounds)
        return None if value is None else self._number(value, tree.node.ret)

    def _number(self, value: float, kind: type) -> _Known | None:
        if self._any_number:
            return _known(Evolvable.of_type(kind)(value))
        for family in self._language.families:
            if family.ret is kind and (node := family.read(repr(value))):
                return _known(node)
        return self._spellings(kind).get(value)

    def _spellings_of(self, kind: type) -> dict[float | None, _Known]:
        """The shortest way to write each number that a few of the language's constants make."""
        leaves = map(_known, self._language.terminals[kind])
        found = {value_of(each.bounds): each for each in leaves}
        found.pop(None, None)
        for size in range(3, _LONGEST_SPELLING + 1, 2):
            by_size = [[each for each in found.values() if each.size == n] for n in range(size)]
            for left in range(1, size - 1, 2):
                for x, y, word in itertools.product(
                    by_size[left], by_size[size - 1 - left], "+-*/"
                ):
                    if made := self._applied(word, x, y):
                        found.setdefault(value_of(made.bounds), made)
        return found

    def _applied(self, word: str, *arguments: _Known) -> _Known | None:
        """None if the language has no such function of these types."""
        kinds = [each.node.ret for each in arguments]
        for node in self._language.overloads.get(word, []):
            if node.args == kinds:
                return _known(node, arguments)
        return None

    def _cancelled(self, tree: _Known) -> _Known | None:
        """A sum without the terms that cancel, and with one constant, if no order of it rounds."""
        if tree.word not in ("+", "-") or tree.chance:
            return None
        terms = list(_signed_terms(tree, 1))
        if not _adds_exactly([term for _, term in terms]):
            return None
        total, times, by_key = 0.0, Counter[str](), {term.key: term for _, term in terms}
        for sign, term in terms:
            if (value := value_of(term.bounds)) is None:
                times[term.key] += sign
            else:
                total += sign * value
        added, taken = ([by_key[key] for key in each.elements()] for each in (+times, -times))
        if total or not added:
            if not (constant := self._number(abs(total) if added else total, tree.node.ret)):
                return None
            (taken if added and total < 0 else added).append(constant)
        if len(added) + len(taken) >= len(terms):
            return None
        return self._sum(added, taken, most_depth=_depth(tree))

    def _sum(self, added: list[_Known], taken: list[_Known], most_depth: int) -> _Known | None:
        """Balanced, since a tree may not grow deeper."""
        result = self._total(added)
        if result and taken:
            subtracted = self._total(taken)
            result = subtracted and self._applied("-", result, subtracted)
        return result if result and _depth(result) <= most_depth else None

    def _total(self, terms: list[_Known]) -> _Known | None:
        if not (half := len(terms) // 2):
            return terms[0]
        left, right = self._total(terms[:half]), self._total(terms[half:])
        return left and right and self._applied("+", left, right)


def _equal_parts(tree: _Known) -> Iterator[_Known]:
    """Smaller trees, made of its parts, that have its value on every board."""
    word, arguments = tree.word, tree.arguments
    if word == "if":
        yield from _live_branches(tree)
    elif word in ("not", "neg") and arguments[0].word == word:
        yield arguments[0].arguments[0]
    elif word == "abs" and isinstance(bounds := arguments[0].bounds, Numbers) and bounds.low >= 0:
        yield arguments[0]
    elif word in ("max", "min") and (order := _in_order(*arguments)):
        yield order[word == "max"]
    elif len(arguments) == 2:
        for kept, other in [arguments, arguments[::-1]][: 1 + (word in _COMMUTATIVE)]:
            if _changes_nothing(word, kept, other):
                yield kept


def _in_order(x: _Known, y: _Known) -> tuple[_Known, _Known] | None:
    """The smaller and the larger, if that is the same on every board."""
    if not (isinstance(x.bounds, Numbers) and isinstance(y.bounds, Numbers)):
        return None
    if x.bounds.high <= y.bounds.low:
        return x, y
    return (y, x) if y.bounds.high <= x.bounds.low else None


def _changes_nothing(word: str, kept: _Known, other: _Known) -> bool:
    if word in _IDEMPOTENT and kept.key == other.key:
        return True
    x, y = kept.bounds, other.bounds
    if isinstance(x, Sets) and isinstance(y, Sets):
        disjoint = not x.may & y.may
        return {"union": within(y, x), "intersection": within(x, y)}.get(word, disjoint)
    if isinstance(y, bool):
        return y == _NEUTRAL.get(word)
    return word in _NEUTRAL and value_of(y) == _NEUTRAL[word]


def _live_branches(tree: _Known) -> Iterator[_Known]:
    condition, yes, no = tree.arguments
    if condition.bounds is True or yes.key == no.key:
        yield yes
    elif condition.bounds is False:
        yield no
    elif condition.word == "not":
        yield _known(tree.node, [condition.arguments[0], no, yes])
    elif yes.word == "if" and yes.arguments[0].key == condition.key:
        yield _known(tree.node, [condition, yes.arguments[1], no])
    elif no.word == "if" and no.arguments[0].key == condition.key:
        yield _known(tree.node, [condition, yes, no.arguments[2]])


def _signed_terms(tree: _Known, sign: int) -> Iterator[tuple[int, _Known]]:
    if tree.word in ("+", "-"):
        yield from _signed_terms(tree.arguments[0], sign)
        yield from _signed_terms(tree.arguments[1], sign if tree.word == "+" else -sign)
    else:
        yield sign, tree


def _adds_exactly(terms: Sequence[_Known]) -> bool:
    ranges = [term.bounds for term in terms if isinstance(term.bounds, Numbers)]
    if len(ranges) < len(terms):
        return False
    return sum(each.size for each in ranges) / min(each.grain for each in ranges) < _EXACT_UP_TO


def _depth(tree: Subtree) -> int:
    return 1 + max(map(_depth, tree.arguments), default=0)
