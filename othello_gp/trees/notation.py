"""Reads prefix notation strictly: known words, the right number of them, and the right types."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from evoplay.errors import quoted, unknown_name
from othello_gp.errors import ExpressionError
from othello_gp.trees.nodes import Node, in_adf
from othello_gp.trees.parts import Whole, counts_in
from othello_gp.trees.tree import MAX_DEPTH, MAX_NODES, Tree

if TYPE_CHECKING:
    from othello_gp.trees.language import Language

# What word processors make of an expression.
_TYPED_AS = str.maketrans({"−": "-", "–": "-", "×": "*", "÷": "/", "\ufeff": " ", "\u200b": " "})


def split_words(text: str) -> list[str]:
    return text.translate(_TYPED_AS).lower().strip().strip("'\"`").split(maxsplit=MAX_NODES)


def words_of(text: str) -> list[str]:
    words = split_words(text)
    if not words:
        raise ExpressionError("the expression is empty")
    if len(words) > MAX_NODES:
        raise ExpressionError(f"the tree is too large: the limit is {MAX_NODES:,} nodes")
    return words


def meanings(word: str, language: "Language") -> list[Node]:
    """The nodes that a word can stand for. They all have the same arity."""
    return (
        language.overloads.get(word)
        or language.truths.get(word)
        or [node for family in language.families if (node := family.read(word))]
    )


def likeliest(languages: Sequence["Language"], words: Collection[str]) -> "Language":
    """The first of those that know the most of the words."""
    if len(languages) == 1:
        return languages[0]
    return max(languages, key=lambda each: sum(bool(meanings(word, each)) for word in words))


def parse(text: str, language: "Language") -> Tree:
    words = words_of(text)
    _check_root(words, language)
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


def _check_root(words: list[str], language: "Language") -> None:
    if language.root is Whole:
        root = language.functions[Whole][0].label
        if words[0] != root or root in words[1:]:
            raise ExpressionError(
                f"with phases={language.phases} and adfs={language.adfs}, an individual is the "
                f"word {root}, then a tree for each phase, then one for each ADF"
            )
    elif words[0] not in language.overloads and (counts := counts_in(words[0])) != (1, 0):
        raise ExpressionError(f"{words[0]} needs phases={counts[0]} and adfs={counts[1]}")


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
            if _crosses_an_adfs_edge(choices[position], arguments):
                raise ExpressionError(
                    f"under word {position + 1}, {words[position]!r}: arg0 and arg1 belong in an "
                    "ADF's body, and only the phases can call an ADF"
                )
            given = " and a ".join(map(_type_name, arguments))
            raise ExpressionError(
                f"word {position + 1}, {words[position]!r}, cannot take a {given}"
            )
        stack.append(fitting)
        by_type.append(fitting)
    return by_type[::-1]


def _crosses_an_adfs_edge(nodes: list[Node], arguments: list[dict[type, Node]]) -> bool:
    """Whether the arguments would fit, if types inside an ADF were those outside."""
    given = [set(map(in_adf, each)) for each in arguments]
    return any(all(map(set.__contains__, given, map(in_adf, node.args))) for node in nodes)


def _type_name(possible: dict[type, Node]) -> str:
    return next(iter(possible)).__name__
