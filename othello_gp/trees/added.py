"""What can be added to any language: named functions, expressions and users' own primitives."""

import difflib
import hashlib
import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evoplay.errors import EvoplayError
from evoplay.registry import Part, Registry, purpose_of
from evoplay.settings import spelled_as_key
from othello_gp.engine.machine import Machine
from othello_gp.engine.named_functions import NAMED
from othello_gp.engine.program import Op
from othello_gp.engine.user_primitives import is_deterministic
from othello_gp.errors import ExpressionError
from othello_gp.trees import rich
from othello_gp.trees.language import Language, likeliest, words_of
from othello_gp.trees.nodes import Function, Node, Terminal
from othello_gp.trees.tree import Tree


class NamedFunction(Function):
    """One of the usual functions, such as `max`. `function` is its plain Python."""

    def __init__(self, label: str, kind: type) -> None:
        op, self.function = NAMED[label]
        arity = self.function.__code__.co_argcount
        super().__init__(label, [kind] * arity, kind, op, purpose_of(self.function))


class Expression(Terminal):
    """A terminal that stands for a tree, which `text` gives.

    `body` is that tree as it runs on the board that the host language sees.
    """

    def __init__(self, label: str, kind: type, text: str, body: Sequence[Node]) -> None:
        packed = b"".join([node.packed for node in body])
        super().__init__(label, kind, Op.EXPRESSION, f"`{text}`", _key(packed), packed)
        self.text, self.body = text, Tree(body)


def by_expression(own: int, opponent: int, *, expression: str) -> float:
    """The value of an expression of the `rich` language. In a tree it runs without Python."""
    language = _with_named_functions(_RICH)
    machine = Machine([language.program(language.parse(expression))])
    return float(machine.score(*np.array([[own], [opponent]], np.uint64))[0, 0])


def expression_terminal(name: str, expression: str) -> Part:
    return Part(name.strip(), by_expression, {"expression": expression})


class Terminals(Registry):
    """A terminal can also be given as a table of a new `name` and an `expression`."""

    def part(self, choice: Any, folder: Path | None = None) -> Part:
        given = choice.items() if isinstance(choice, Mapping) else ()
        table = {spelled_as_key(key): value for key, value in given}
        name = table.get("name")
        if len(table) < 2 or not isinstance(name, str) or ":" in name:
            return super().part(choice, folder)
        if self.has(name):
            parameters = inspect.signature(self._find(name, folder)[1]).parameters
            if "expression" not in table or "expression" in parameters:
                return super().part(choice, folder)  # Options of the user's function.
        elif not difflib.get_close_matches("expression", table):
            return super().part(choice, folder)  # The name is misspelt, not the key.
        return expression_terminal(name, **super().part(table | {"name": by_expression}).options)


class Functions(Registry):
    """Also takes Python's `max` and `min` and numpy's ufuncs, which have no usable signature."""

    def part(self, choice: Any, folder: Path | None = None) -> Part:
        if choice is max or choice is min:
            return named_function(choice.__name__)
        if isinstance(choice, np.ufunc):
            return Part(choice.__name__, choice, {})
        return super().part(choice, folder)


TERMINALS = Terminals("terminal")
"""A terminal takes two bitboards, `(own, opponent)`, and returns a number.

`own` has the discs of the side that has just moved. In place of a function, a table may give an
expression of `rich`, or of the run's language: `{ name = "near", expression = "count neighbours
own" }`. That counts as one node, and evolution never changes it.
"""
FUNCTIONS = Functions("function")
"""A function takes one to three numbers and returns a number.

The built-in ones give the same result on every processor, and may differ from Python's `math` in
the last digit. Your own may take one of their names, and then replaces ours.
"""

# Not by `register`, which would reserve the names: a user's own `max` may take its place.
FUNCTIONS.functions |= {name: function for name, (_, function) in NAMED.items()}

_RICH = rich.rich("black")


def terminal_node(part: Part, language: Language) -> Node:
    if part.function is by_expression:
        return _expression(label_of(part), part.options["expression"], language)
    if part.arity != 2:
        raise EvoplayError(f"the terminal {part.name} must take two bitboards: (own, opponent)")
    op, meaning = _op(part, 0), purpose_of(part.function)
    node = Terminal(label := label_of(part), language.root, op, meaning, _key(label.encode()))
    node.part = part
    return node


def function_node(part: Part, language: Language) -> Node:
    label, kind = label_of(part), language.root
    if label in NAMED and part.function is NAMED[label][1]:
        return NamedFunction(label, kind)
    arity = part.function.nin if isinstance(part.function, np.ufunc) else part.arity
    if not 1 <= arity <= 3:
        raise EvoplayError(f"the function {part.name} must take one, two or three numbers")
    op, meaning = _op(part, arity), purpose_of(part.function)
    node = Function(label, [kind] * arity, kind, op, meaning, _key(label.encode()))
    node.part = part
    return node


def named_function(name: str) -> Part:
    """The built-in one, even if a user has registered another under its name."""
    return Part(name, NAMED[name][1], {})


def _op(part: Part, arity: int) -> Op:
    return Op.PURE if is_deterministic(part, arity) else Op.PYTHON


def _expression(label: str, text: str, host: Language) -> Expression:
    """Read in `rich`, or in the host language if that knows more of its words."""
    try:
        language = likeliest(
            [_with_named_functions(each) for each in (_RICH, host)], words_of(text)
        )
        body = language.parse(text)
    except ExpressionError as error:
        raise ExpressionError(f"the expression of the terminal {label}: {error}") from None
    seen = body if language.color == host.color else rich.exchange_sides(body, language)
    return Expression(label, host.root, str(body), seen)


def _with_named_functions(language: Language) -> Language:
    nodes = [*language.nodes, *(NamedFunction(name, language.root) for name in NAMED)]
    return Language(language.name, language.color, language.root, nodes)


def _key(content: bytes) -> int:
    """The operand that tells a primitive from the others."""
    return int.from_bytes(hashlib.blake2b(content, digest_size=7).digest())


def label_of(part: Part) -> str:
    label = part.name.rpartition(":")[2].replace("-", "_").lower()
    if not label.isidentifier():
        raise EvoplayError(f"{part.name} cannot be written in a tree; give the function a name")
    return label
