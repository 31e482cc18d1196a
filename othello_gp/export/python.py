"""A tree as a Python module that needs nothing of ours, and gives exactly its scores."""

import ast
import functools
import inspect
import textwrap
from dataclasses import dataclass, field
from types import ModuleType

from evoplay.errors import EvoplayError
from othello_gp.engine import maths
from othello_gp.engine.program import Op, op_of, operand_of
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
from othello_gp.export.subtree import (
    Subtree,
    digits_of,
    is_number,
    is_region,
    last_discs,
    nested,
    parts_of,
)
from othello_gp.rules.squares import ALL, readings
from othello_gp.trees.added import Expression, NamedFunction
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node
from othello_gp.trees.parts import Call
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

_AS_BLACK = ("own", "opponent")

_TERMINALS = {
    "true": "True",
    "false": "False",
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
    module, (phases, adfs) = _Module(pattern_names(tree)), parts_of(tree)
    as_written = _AS_BLACK if language.color == "black" else _AS_BLACK[::-1]
    for name, body in adfs.items():
        _Function(module, as_written).define(name, body, ", arg0: float, arg1: float")
    for number, phase in enumerate(phases, 1):
        name = f"phase{number}" if len(phases) > 1 else "evaluate"
        _Function(module, as_written).define(name, phase)
    if len(phases) > 1:
        module.functions["evaluate"] = _choice_of_phase(len(phases))
    own_code = [*filter(None, ["\n".join(module.constants.values())]), *module.functions.values()]
    header = _HEADER.format(language=language.name)
    return "\n\n\n".join([header, *_helpers_of("\n".join(own_code)), *own_code])


def _choice_of_phase(phases: int) -> str:
    lines = ["discs = count(own | opponent)"]
    for phase in range(1, phases):
        lines += [f"if discs <= {last_discs(phase - 1, phases)}:"]
        lines += [f"    return phase{phase}(own, opponent)"]
    return _definition("evaluate", [*lines, f"return phase{phases}(own, opponent)"])


def _definition(name: str, lines: list[str], more_parameters: str = "") -> str:
    if name == "evaluate":  # numpy's integers would overflow.
        lines = ["own, opponent = int(own), int(opponent)", *lines]
    heading = f"def {name}(own: int, opponent: int{more_parameters}) -> float:\n"
    return heading + textwrap.indent("\n".join(lines), "    ")


@dataclass
class _Module:
    patterns: dict[str, str]
    constants: dict[str, str] = field(default_factory=dict)
    functions: dict[str, str] = field(default_factory=dict)


class _Function:
    """Writes one function. `discs` are the names of what its tree takes for Black's and White's."""

    def __init__(self, module: _Module, discs: tuple[str, ...]) -> None:
        self._module, self._discs = module, discs
        self._terminals: dict[str, str] = {}
        self._steps: list[str] = []

    def define(self, name: str, tree: Subtree, more_parameters: str = "") -> None:
        result = self._expression(tree).text
        terminals = [f"{terminal} = {value}" for terminal, value in self._terminals.items()]
        lines = [*terminals, *self._steps, f"return {result}"]
        self._module.functions[name] = _definition(name, lines, more_parameters)

    def _expression(self, tree: Subtree) -> Text:
        node = tree.node
        if node.part:
            raise EvoplayError(
                f"this tree cannot leave as Python: {node.label!r} is your own function, which the "
                "module could not do without. LaTeX, SymPy and dot show it by name"
            )
        if isinstance(node, Expression):
            if (name := f"terminal_{node.label}") not in self._module.functions:
                _Function(self._module, _AS_BLACK).define(name, nested(node.body))
            return Text(f"{name}({', '.join(self._discs)})")
        if not tree.arguments:
            return Text(self._terminal(node))
        arguments = [self._short(self._expression(each)) for each in tree.arguments]
        if isinstance(node, NamedFunction):
            return call(node.function.__name__, node.arity).filled(arguments)
        if isinstance(node, Call):
            return Form(f"{node.label}(own, opponent, {{}}, {{}})").filled(arguments)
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
            return self._constant(name.upper(), f"0x{operand_of(node.packed):016X}")
        if isinstance(node, Pattern):
            name = self._module.patterns[node.label]
            squares = sorted(readings(node.squares))
            table = self._constant(name.upper(), f"({squares}, {list(node.table)})")
            self._terminals[name] = f"pattern(own, opponent, *{table})"
        elif op_of(node.packed) in (Op.COUNT_BLACK, Op.COUNT_WHITE):
            discs = self._discs[op_of(node.packed) == Op.COUNT_WHITE]
            if operand_of(node.packed) != ALL:
                region = name.partition("_")[2].upper()
                discs += " & " + self._constant(region, f"0x{operand_of(node.packed):016X}")
            self._terminals[name] = f"count({discs})"
        elif name not in ("own", "opponent", "arg0", "arg1"):
            self._terminals[name] = _TERMINALS[name]
        return name

    def _constant(self, name: str, value: str) -> str:
        statement = textwrap.fill(f"{name} = {value}", 100, subsequent_indent="    ")
        self._module.constants[name] = statement
        return name


def _helpers_of(code: str) -> list[str]:
    """The statements of `plain` and `maths` that the code needs, however indirectly."""
    statements, needed = _statements_of(plain) | _statements_of(maths), set[str]()
    pending = [code]
    while pending:
        names = {each.id for each in ast.walk(ast.parse(pending.pop())) if type(each) is ast.Name}
        found = names & statements.keys() - needed
        needed |= found
        pending += [statements[name] for name in found]
    sources = list(dict.fromkeys(text for name, text in statements.items() if name in needed))
    imports = [text for text in sources if text.startswith(("import ", "from "))]
    functions = [text for text in sources if text.startswith("def ")]
    constants = [text for text in sources if text not in imports + functions]
    return [*filter(None, ["\n".join(imports), "\n".join(constants)]), *functions]


@functools.cache
def _statements_of(module: ModuleType) -> dict[str, str]:
    """By the name that each defines."""
    source = inspect.getsource(module)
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
