"""A tree as a Python module that needs nothing of ours, and gives exactly its scores."""

import ast
import functools
import inspect
import re
import textwrap

from evoplay.errors import EvoplayError
from othello_gp.engine.program import Op
from othello_gp.export import plain
from othello_gp.export.formulas import (
    AND,
    ATOM,
    COMPARISON,
    LOOSEST,
    NOT,
    OR,
    PRODUCT,
    SUM,
    Form,
    Text,
    call,
    infix,
    pattern_names,
)
from othello_gp.export.subtree import Subtree, digits_of, is_number, is_region, op_of, operand_of
from othello_gp.rules.squares import ALL, images
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node
from othello_gp.trees.pattern import Pattern

_LONGEST_EXPRESSION = 44  # Longer ones get a name: lines stay short, and brackets stay shallow.

_HEADER = '''"""An Othello evaluator, exported from a tree of evoplay's {language} language.

evaluate(own, opponent) scores a position for the side that has just moved, whichever its colour.
To play, score the position after each legal move and take the highest. NaN ranks lowest.

Both arguments are bitboards: the square in column c (a = 1) and row r is bit 8 * r - c. So h1 is
bit 0, a1 is bit 7 and a8 is bit 63. To play as evoplay does, give a tie to the lowest bit.
"""'''

_FUNCTIONS = {
    "+": infix("+", SUM),
    "-": infix("-", SUM),
    "*": infix("*", PRODUCT),
    "/": call("divide", 2),
    "if": Form("{1} if {0} else {2}", LOOSEST, (OR, OR, OR)),
    "<": infix("<", COMPARISON),
    ">": infix(">", COMPARISON),
    "=": infix("==", COMPARISON),
    "and": infix("and", AND),
    "or": infix("or", OR),
    "not": Form("not {}", NOT, (NOT,)),
    "count": call("count", 1),
    "neighbours": call("neighbours", 1),
    "balance": Form("balance(own, opponent, {})"),
    "union": Form("{} | {}", SUM, (ATOM, ATOM)),
    "intersection": Form("{} & {}", SUM, (ATOM, ATOM)),
    "difference": Form("{} & ~{}", SUM, (ATOM, ATOM)),
}

_TERMINALS = {
    "empty": "BOARD & ~(own | opponent)",
    "frontier": "(own | opponent) & neighbours(BOARD & ~(own | opponent))",
    "stable": "stable_discs(own, opponent)",
    "own_moves": "legal_moves(own, opponent)",
    "opponent_moves": "legal_moves(opponent, own)",
    "own_mobility": "count(legal_moves(own, opponent))",
    "opponent_mobility": "count(legal_moves(opponent, own))",
    "parity": "-1.0 if count(own | opponent) % 2 else 1.0",
    "phase": "(count(own | opponent) - 4) / 60",
}


def as_python(tree: Subtree, language: Language) -> str:
    module = _Module(tree, language)
    evaluate = module.function("evaluate(own: int, opponent: int)", tree)
    own_code = [*filter(None, ["\n".join(module.constants.values())]), evaluate]
    header = _HEADER.format(language=language.name)
    return "\n\n\n".join([header, *_helpers_of("\n".join(own_code)), *own_code])


class _Module:
    def __init__(self, tree: Subtree, language: Language) -> None:
        self.constants: dict[str, str] = {}
        self._patterns = pattern_names(tree)
        self._discs = ("own", "opponent") if language.color == "black" else ("opponent", "own")
        self._terminals: dict[str, str] = {}
        self._steps: list[str] = []

    def function(self, signature: str, tree: Subtree) -> str:
        self._terminals, self._steps = {}, []
        result = self._expression(tree).text
        lines = [
            "own, opponent = int(own), int(opponent)",
            *(f"{name} = {value}" for name, value in self._terminals.items()),
            *self._steps,
            f"return {result}",
        ]
        return f"def {signature} -> float:\n" + textwrap.indent("\n".join(lines), "    ")

    def _expression(self, tree: Subtree) -> Text:
        node = tree.node
        if node.part:
            raise EvoplayError(
                f"this tree cannot leave as Python: {node.label!r} is your own function, which the "
                "module could not do without. LaTeX, SymPy and dot show it by name"
            )
        if not tree.arguments:
            return Text(self._terminal(node))
        arguments = [self._short(self._expression(each)) for each in tree.arguments]
        if tree.word == "cell":
            return Form(f"cell({', '.join(self._discs)}, {{}}, {{}})").filled(arguments)
        return _FUNCTIONS[tree.word].filled(arguments)

    def _short(self, expression: Text) -> Text:
        if len(expression.text) <= _LONGEST_EXPRESSION:
            return expression
        self._steps.append(f"x{len(self._steps) + 1} = {expression.text}")
        return Text(f"x{len(self._steps)}")

    def _terminal(self, node: Node) -> str:
        name = node.label
        if is_number(node):
            return repr(float(digits_of(node)))
        if is_region(node):
            return self._constant(name.upper(), f"0x{operand_of(node):016X}")
        if isinstance(node, Pattern):
            name = self._patterns[node]
            squares = sorted(set(zip(*map(images, node.squares), strict=True)))
            table = self._constant(name.upper(), f"({squares}, {list(node.table)})")
            self._terminals[name] = f"pattern(own, opponent, *{table})"
        elif op_of(node) in (Op.COUNT_BLACK, Op.COUNT_WHITE):
            discs = self._discs[op_of(node) == Op.COUNT_WHITE]
            if operand_of(node) != ALL:
                region = name.partition("_")[2].upper()
                discs += " & " + self._constant(region, f"0x{operand_of(node):016X}")
            self._terminals[name] = f"count({discs})"
        elif name not in ("own", "opponent"):
            self._terminals[name] = _TERMINALS[name]
        return name

    def _constant(self, name: str, value: str) -> str:
        self.constants[name] = textwrap.fill(f"{name} = {value}", 100, subsequent_indent="    ")
        return name


def _helpers_of(code: str) -> list[str]:
    """The statements of `plain` that the code needs, however indirectly, in their order."""
    statements, needed = _plain_statements(), set[str]()
    pending = [code]
    while pending:
        names = set(re.findall(r"\w+(?=[(.\[])|\b[A-Z_]+\b", pending.pop()))
        found = names & statements.keys() - needed
        needed |= found
        pending += [statements[name] for name in found]
    sources = list(dict.fromkeys(text for name, text in statements.items() if name in needed))
    heading = "\n".join(text for text in sources if not text.startswith("def "))
    return [*filter(None, [heading]), *(text for text in sources if text.startswith("def "))]


@functools.cache
def _plain_statements() -> dict[str, str]:
    """By the name that each defines."""
    source = inspect.getsource(plain)
    statements: dict[str, str] = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                names = [name]
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                names = [alias.name for alias in aliases]
            case _:
                names = []
        statements |= dict.fromkeys(names, ast.get_source_segment(source, statement) or "")
    return statements
