"""Reads prefix notation strictly: known words, the right number of them, and the right types."""

from typing import TYPE_CHECKING

from evoplay.errors import quoted, unknown_name
from othello_gp.errors import ExpressionError
from othello_gp.trees.nodes import Node
from othello_gp.trees.tree import MAX_DEPTH, MAX_NODES, Tree

if TYPE_CHECKING:
    from othello_gp.trees.language import Language

# What word processors make of an expression.
_TYPED_AS = str.maketrans({"−": "-", "–": "-", "×": "*", "÷": "/", "\ufeff": " ", "\u200b": " "})


def words_of(text: str) -> list[str]:
    words = text.translate(_TYPED_AS).lower().strip().strip("'\"`").split(maxsplit=MAX_NODES)
    if not words:
        raise ExpressionError("the expression is empty")
    if len(words) > MAX_NODES:
        raise ExpressionError(f"the tree is too large: the limit is {MAX_NODES:,} nodes")
    return words


def meanings(word: str, language: "Language") -> list[Node]:
    """The nodes that a word can stand for. They all have the same arity."""
    return language.overloads.get(word) or [
        node for family in language.families if (node := family.read(word))
    ]


def parse(text: str, language: "Language") -> Tree:
    words = words_of(text)
    choices = [meanings(word, language) or _refuse(word, language) for word in words]
    _check_shape(words, [nodes[0].arity for nodes in choices])
    by_type = _infer_types(words, choices)
    if language.root not in by_type[0]:
        raise ExpressionError(
            f"a {language.name} tree must give a {language.root.__name__}, "
            f"but this gives a {_type_name(by_type[0])}"
        )
    nodes, wanted = [], [language.root]
    for possible in by_type:
        nodes.append(possible[wanted.pop()])
        wanted += reversed(nodes[-1].args)
    return Tree(nodes)


def _refuse(word: str, language: "Language") -> list[Node]:
    if "(" in word or ")" in word:
        raise ExpressionError("prefix notation has no brackets: write `+ black 10`")
    kind = f"word of the {language.name} language"
    raise ExpressionError(str(unknown_name(kind, word, language.overloads)))


def _check_shape(words: list[str], arities: list[int]) -> None:
    open_depths = [1]
    for position, arity in enumerate(arities):
        if not open_depths:
            raise ExpressionError(
                f"the tree is complete before word {position + 1}, {quoted(words[position])}; "
                "an operator comes before its arguments, as in `+ black 10`"
            )
        depth = open_depths.pop()
        if depth > MAX_DEPTH:
            raise ExpressionError(f"the tree is too deep: the limit is {MAX_DEPTH} levels")
        open_depths += [depth + 1] * arity
    if missing := len(open_depths):
        arguments = "1 argument is" if missing == 1 else f"{missing} arguments are"
        raise ExpressionError(f"the expression ends too soon: {arguments} missing")


def _infer_types(words: list[str], choices: list[list[Node]]) -> list[dict[type, Node]]:
    """For each word, the types that its subtree can have, and the node that gives each."""
    by_type: list[dict[type, Node]] = []
    stack: list[dict[type, Node]] = []
    for position in reversed(range(len(words))):
        arguments = [stack.pop() for _ in range(choices[position][0].arity)]
        fitting = {
            node.ret: node
            for node in choices[position]
            if all(kind in given for kind, given in zip(node.args, arguments, strict=True))
        }
        if not fitting:
            given = " and a ".join(map(_type_name, arguments))
            raise ExpressionError(
                f"word {position + 1}, {words[position]!r}, cannot take a {given}"
            )
        stack.append(fitting)
        by_type.append(fitting)
    return by_type[::-1]


def _type_name(possible: dict[type, Node]) -> str:
    return next(iter(possible)).__name__
