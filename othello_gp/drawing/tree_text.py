"""A tree as a formula, and drawn with characters."""

from collections.abc import Sequence
from typing import Protocol

_BINDING = {"or": 1, "and": 2, "not": 3, "<": 4, ">": 4, "=": 4, "+": 5, "-": 5, "*": 6, "/": 6}
_TIGHTEST = 7
_LONGEST_LABEL = 28


class Word(Protocol):
    """All that drawing needs of a node, so that a stored tree is drawn without its language."""

    @property
    def label(self) -> str: ...

    @property
    def arity(self) -> int: ...


def infix(tree: Sequence[Word]) -> str:
    """The tree as a formula, such as `white / (black * black_edges)`."""
    stack: list[tuple[str, int]] = []
    for node in reversed(tree):
        stack.append(_formula(node, [stack.pop() for _ in range(node.arity)]))
    return stack[0][0]


def _formula(node: Word, arguments: list[tuple[str, int]]) -> tuple[str, int]:
    """The text, and how tightly it binds."""
    if not arguments:
        return node.label, _TIGHTEST
    if node.label not in _BINDING:
        return f"{node.label}({', '.join(text for text, _ in arguments)})", _TIGHTEST
    binding = _BINDING[node.label]
    # Only a sum may be regrouped. With x / 0 = 1, `a * (b / c)` is not `a * b / c`.
    right = _bracketed(*arguments[-1], binding + (node.label != "+"))
    left = f"{_bracketed(*arguments[0], binding)} " if node.arity == 2 else ""
    return f"{left}{node.label} {right}", binding


def _bracketed(text: str, binding: int, needed: int) -> str:
    return text if binding >= needed else f"({text})"


def tree_text(tree: Sequence[Word]) -> str:
    """One node a line, with its arguments indented below it."""
    lines, prefixes = [], [("", "")]
    for node in tree:
        branch, indent = prefixes.pop()
        lines.append(branch + short_label(node))
        if node.arity:
            prefixes.append((indent + "└── ", indent + "    "))
            prefixes += [(indent + "├── ", indent + "│   ")] * (node.arity - 1)
    return "\n".join(lines)


def short_label(node: Word) -> str:
    """A pattern's label lists all its weights, which no drawing has room for."""
    too_long = len(node.label) > _LONGEST_LABEL and not node.label.isidentifier()
    return node.label[: _LONGEST_LABEL - 1] + "…" if too_long else node.label
