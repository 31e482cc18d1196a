"""A language: the typed nodes that trees are made of, their parser, and DEAP's view of them."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from deap import gp

from evoplay.errors import EvoplayError, quoted, unknown_name
from othello_gp.engine.program import Op, Program, op_of, operand_of
from othello_gp.errors import ExpressionError
from othello_gp.rules.squares import Color
from othello_gp.trees.nodes import Drawn, Node, in_adf, truth_terminals
from othello_gp.trees.parts import Whole, counts_in, counts_of
from othello_gp.trees.tree import MAX_DEPTH, MAX_NODES, Tree

# Characters that word processors put into an expression, and what was meant.
_TYPED_AS = str.maketrans({"−": "-", "–": "-", "×": "*", "÷": "/", "\ufeff": " ", "\u200b": " "})


class Language:
    """The typed words that trees are made of. `make_language` makes one.

    Attributes:
        name: Such as `classic` or `rich`.
        color: The side that its trees are written for. Each plays the other side too.
        phases: How many trees an individual has for the parts of the game.
        adfs: How many automatically defined functions it has besides.
        root: The type of a whole individual.
        score: The type of one tree's value. With one phase and no ADF, it is `root`.
        nodes: Every function and terminal.
    """

    def __init__(self, name: str, color: Color, root: type, nodes: Sequence[Node]) -> None:
        self.name, self.color, self.root = name, color, root
        self.least_depth = _least_depths(nodes)
        if root not in self.least_depth:
            raise EvoplayError(f"these words make no whole tree that gives a {root.__name__}")
        self.nodes = [node for node in nodes if set(node.args) <= self.least_depth.keys()]
        self.functions: dict[type, list[Node]] = {kind: [] for kind in self.least_depth}
        self.terminals: dict[type, list[Node]] = {kind: [] for kind in self.least_depth}
        self.overloads: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            (self.functions if node.arity else self.terminals)[node.ret].append(node)
            self.overloads[node.label].append(node)
        self.families = [node for node in self.nodes if node.weights]
        """Terminals that stand for many: constants and patterns."""
        self.truths = truth_terminals(self.least_depth)
        """`true` and `false`, which only DEAP's generators need, and only they draw."""
        top = self.functions[root][0] if root is Whole else None
        self.score = top.args[0] if top else root
        self.phases, self.adfs = counts_of([top]) if top else (1, 0)
        self._python = {operand_of(node.packed): node.part for node in self.nodes if node.part}

    @functools.cached_property
    def pset(self) -> gp.PrimitiveSetTyped:
        """The language for DEAP's own generators and mutations.

        It serves `genFull`, `genGrow`, `mutUniform`, `mutNodeReplacement`, `mutInsert` and
        `mutEphemeral`. Constants and patterns are its ephemerals. DEAP needs a terminal of each
        type, so here a language with conditions also has `true` and `false`. With phases or ADFs,
        give a generator a least height of 1.

        DEAP's `PrimitiveTree.from_string` cannot read all our words, and hands unknown ones to
        `eval`. So the first use of a `pset` wraps it. For our sets it then calls `parse`, and for
        any other it is unchanged. Nothing else in evoplay changes DEAP.
        """
        return PrimitiveSet(self)

    def parse(self, text: str) -> Tree:
        """Read a tree.

        It checks every word and type, and never runs Python. A tree may have 5,000 nodes and 200
        levels. With phases or ADFs, the first word is such as `phases3`, `adfs1` or
        `phases3_adfs1`. A tree for each phase follows, and then each ADF's body. It is still one
        typed tree, which any typed operator keeps whole.

        Args:
            text: Prefix notation, such as `+ black 10`.

        Returns:
            The tree. Text that is no well-typed tree of the language raises `ExpressionError`.
        """
        words = words_of(text)
        _check_root(words, self)
        choices = [self.meanings(word) or _refuse(word, self) for word in words]
        _check_shape(words, [nodes[0].arity for nodes in choices])
        by_type = _infer_types(words, choices)
        if self.root not in by_type[0]:
            raise ExpressionError(
                f"a {self.name} tree must give a {self.root.__name__}, "
                f"but this gives a {_type_name(by_type[0])}"
            )
        nodes, wanted = [], [self.root]
        for possible in by_type:
            nodes.append(possible[wanted.pop()])
            wanted += reversed(nodes[-1].args)
        return Tree(nodes)

    def meanings(self, word: str) -> list[Node]:
        """The nodes that a word can stand for. They all have the same arity."""
        return (
            self.overloads.get(word)
            or self.truths.get(word)
            or [node for family in self.families if (node := family.read(word))]
        )

    def check(self, tree: Sequence[Any]) -> None:
        """Raise `ExpressionError` unless the nodes make one whole, well-typed tree of ours."""
        wanted, own = [self.root], set(map(id, self.nodes))
        for node in tree:
            if id(node) not in own and not (
                isinstance(node, Node) and node in self.meanings(node.label)
            ):
                raise ExpressionError(f"{quoted(node)} is not a node of the {self.name} language")
            if not wanted:
                raise ExpressionError(f"the tree is complete before its node {node}")
            if (kind := wanted.pop()) is not node.ret:
                raise ExpressionError(f"{node} stands where the tree needs a {kind.__name__}")
            if node.arity:
                wanted += node.args[::-1]
        if wanted:
            raise ExpressionError("the tree ends before its last argument")

    def program(self, tree: Iterable[Node]) -> Program:
        """A well-typed tree as the interpreter takes it."""
        packed = (tree if isinstance(tree, Tree) else Tree(tree)).key()
        return Program(packed, self.color == "white", self._python)

    def exchange_colors(self, tree: Iterable[Node]) -> Tree:
        """The tree with the roles of Black and White exchanged, if the language has such a tree."""
        return self.parse(" ".join(map(_for_the_other_color, tree)))

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "pset"}

    def __repr__(self) -> str:
        return f"<Language {self.name} for {self.color}>"


def _for_the_other_color(node: Node) -> str:
    # Not by its label: a user's terminal may be named `white_threat`.
    if (op := op_of(node.packed)) == Op.CELL:
        return f"- 0 {node.label}"
    if op in (Op.COUNT_BLACK, Op.COUNT_WHITE):
        color, mark, region = node.label.partition("_")
        return ("white" if color == "black" else "black") + mark + region
    return node.label


def _least_depths(nodes: Sequence[Node]) -> dict[type, int]:
    """The depth of the shallowest tree of each type that has one."""
    depths: dict[type, int] = {}
    for depth in range(1, len(nodes) + 1):
        reached = [node.ret for node in nodes if set(node.args) <= depths.keys()]
        if depths.keys() >= set(reached):
            break
        depths = depths | {kind: depth for kind in reached if kind not in depths}
    return depths


def split_words(text: str) -> list[str]:
    return text.translate(_TYPED_AS).lower().strip().strip("'\"`").split(maxsplit=MAX_NODES)


def words_of(text: str) -> list[str]:
    words = split_words(text)
    if not words:
        raise ExpressionError("the expression is empty")
    if len(words) > MAX_NODES:
        raise ExpressionError(f"the tree is too large: the limit is {MAX_NODES:,} nodes")
    return words


def likeliest(languages: Sequence[Language], words: Collection[str]) -> Language:
    """The language that knows the most of the words. In a tie, the first."""
    if len(languages) == 1:
        return languages[0]
    return max(languages, key=lambda each: sum(bool(each.meanings(word)) for word in words))


def _check_root(words: list[str], language: Language) -> None:
    if language.root is Whole:
        root = language.functions[Whole][0].label
        if words[0] != root or root in words[1:]:
            raise ExpressionError(
                f"with phases={language.phases} and adfs={language.adfs}, an individual is the "
                f"word {root}, then a tree for each phase, then one for each ADF"
            )
    elif words[0] not in language.overloads and (counts := counts_in(words[0])) != (1, 0):
        raise ExpressionError(f"{words[0]} needs phases={counts[0]} and adfs={counts[1]}")


def _refuse(word: str, language: Language) -> list[Node]:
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
            if _mixes_adf_and_phase(choices[position], arguments):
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


def _mixes_adf_and_phase(nodes: list[Node], arguments: list[dict[type, Node]]) -> bool:
    """Whether the arguments would fit, if types inside an ADF were those outside."""
    given = [set(map(in_adf, each)) for each in arguments]
    return any(all(map(set.__contains__, given, map(in_adf, node.args))) for node in nodes)


def _type_name(possible: dict[type, Node]) -> str:
    return next(iter(possible)).__name__


class PrimitiveSet(gp.PrimitiveSetTyped):  # type: ignore[misc]
    """A language for DEAP's own generators, mutations and parser."""

    def __init__(self, language: Language) -> None:
        super().__init__(language.name, [], language.root)
        self.language = language
        # DEAP's generators need a terminal and a function of every type. Where a type has no
        # function, its terminals serve as functions without arguments.
        for kind, functions in language.functions.items():
            terminals = [
                type(node) if isinstance(node, Drawn) else node for node in language.terminals[kind]
            ]
            self.terminals[kind] = terminals or [
                node for nodes in language.truths.values() for node in nodes if node.ret is kind
            ]
            self.primitives[kind] = functions.copy() or [
                node for node in language.terminals[kind] if not isinstance(node, Drawn)
            ]
        for node in reversed(language.nodes):
            self.mapping[node.label] = self.mapping[_with_types(node)] = node
        _wrap_from_string()
        self.prims_count = sum(map(len, language.functions.values()))
        self.terms_count = len(language.nodes) - self.prims_count

    def __reduce__(self) -> tuple[Any, ...]:
        return PrimitiveSet, (self.language,)  # DEAP would unpickle our ephemerals as its own.


def _with_types(node: Node) -> str:
    """Such as `+(Number, Number)`, which tells the overloads of a word apart."""
    return f"{node.label}({', '.join(k.__name__ for k in node.args)})" if node.arity else node.label


@functools.cache
def _wrap_from_string() -> None:
    """Our one change to DEAP. It is made only when somebody asks for a `pset`.

    DEAP's parser offers no hook, and cannot read our trees: it splits a pattern at its commas,
    knows one meaning for each word, and hands the rest to `eval`. Other sets still reach it.
    """
    deaps = gp.PrimitiveTree.from_string.__func__

    @functools.wraps(deaps)
    def from_string(cls: type, string: str, pset: Any) -> Any:
        is_ours = isinstance(pset, PrimitiveSet)
        return cls(pset.language.parse(string)) if is_ours else deaps(cls, string, pset)

    gp.PrimitiveTree.from_string = classmethod(from_string)
