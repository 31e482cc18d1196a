"""A tree as a formula, and drawn with characters."""

from collections.abc import Sequence

from othello_gp.trees.parts import Word, spans_of, titles_of

__all__ = ["Word", "infix", "short_label", "tree_text"]

_BINDING = {"or": 1, "and": 2, "not": 3, "<": 4, ">": 4, "=": 4, "+": 5, "-": 5, "*": 6, "/": 6}
_TIGHTEST = 7
_LONGEST_LABEL = 28


def infix(tree: Sequence[Word]) -> str:
    """A tree as a formula.

    Args:
        tree: Any tree. Several trees give `moves 1-30: ...; moves 31-60: ...`.

    Returns:
        Such as `white / (black * black_edges)`.
    """
    return "; ".join(title + _infix(tree[span]) for span, title in _titled_parts(tree))


def _titled_parts(tree: Sequence[Word]) -> list[tuple[slice, str]]:
    titles = [title and f"{title}: " for title in titles_of(tree)]
    return list(zip(spans_of(tree), titles, strict=True))


def _infix(tree: Sequence[Word]) -> str:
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
    titles = {span.start: title for span, title in _titled_parts(tree)}
    for place, node in enumerate(tree):
        branch, indent = prefixes.pop()
        lines.append(branch + titles.get(place, "") + short_label(node))
        if node.arity:
            prefixes.append((indent + "└── ", indent + "    "))
            prefixes += [(indent + "├── ", indent + "│   ")] * (node.arity - 1)
    return "\n".join(lines)


def short_label(node: Word) -> str:
    """A pattern's label lists all its weights, which no drawing has room for."""
    too_long = len(node.label) > _LONGEST_LABEL and not node.label.isidentifier()
    return node.label[: _LONGEST_LABEL - 1] + "…" if too_long else node.label
