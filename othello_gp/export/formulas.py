"""A tree as mathematics: for LaTeX and for SymPy."""

from collections.abc import Sequence
from typing import NamedTuple

from evoplay.errors import EvoplayError
from othello_gp.export.subtree import Subtree, digits_of, is_number
from othello_gp.rules.squares import NAMES
from othello_gp.trees.nodes import Coordinate, Node, Squares
from othello_gp.trees.pattern import Pattern

LOOSEST, OR, AND, NOT, COMPARISON, SUM, PRODUCT, ATOM = range(8)
_LONGEST_SYMPY = 1_000_000
_LONGEST_LINE = 200


class Text(NamedTuple):
    text: str
    binding: int = ATOM


class Form(NamedTuple):
    """How a function is written, and how tightly each argument must bind to go without brackets."""

    template: str
    binding: int = ATOM
    needs: Sequence[int] = ()

    def filled(self, arguments: Sequence[Text], brackets: str = "({})") -> Text:
        needs = self.needs or [LOOSEST] * len(arguments)
        texts = [
            text if binding >= needed else brackets.format(text)
            for (text, binding), needed in zip(arguments, needs, strict=True)
        ]
        return Text(self.template.format(*texts), self.binding)


def infix(sign: str, binding: int) -> Form:
    """Grouped from the left, and with brackets for any other grouping."""
    return Form(f"{{}} {sign} {{}}", binding, (binding, binding + 1))


def call(name: str, arity: int) -> Form:
    return Form(f"{name}({', '.join(['{}'] * arity)})")


def pattern_names(tree: Subtree) -> dict[Node, str]:
    """Each pattern's squares, with a number if an earlier one has them too."""
    names: dict[Node, str] = {}
    for node in dict.fromkeys(tree.nodes()):
        if isinstance(node, Pattern):
            squares = "".join(NAMES[square] for square in node.squares) or "blank"
            earlier = sum(name.partition("_")[0] == squares for name in names.values())
            names[node] = f"{squares}_{earlier + 1}" if earlier else squares
    return names


_LATEX = {
    "+": Form("{} + {}", SUM, (SUM, SUM)),
    "-": infix("-", SUM),
    "*": Form(r"{} \cdot {}", PRODUCT, (PRODUCT, PRODUCT)),
    "/": Form(r"\frac{{{}}}{{{}}}"),
    "if": Form(
        r"\begin{{cases}} {1} & \text{{if }} {0} \\ {2} & \text{{otherwise}} \end{{cases}}", LOOSEST
    ),
    **{sign: Form(f"{{}} {sign} {{}}", COMPARISON, (SUM, SUM)) for sign in "<>="},
    "and": Form(r"{} \land {}", AND, (AND, AND)),
    "or": Form(r"{} \lor {}", OR, (OR, OR)),
    "not": Form(r"\lnot {}", NOT, (ATOM,)),
    "count": Form(r"\left|{}\right|"),
    "union": Form(r"{} \cup {}", SUM, (ATOM, ATOM)),
    "intersection": Form(r"{} \cap {}", SUM, (ATOM, ATOM)),
    "difference": Form(r"{} \setminus {}", SUM, (ATOM, ATOM)),
}
_LATEX_BRACKETS = r"\left({}\right)"


def as_latex(tree: Subtree) -> str:
    """For display math, with amsmath. A long sum is broken into lines."""
    names = pattern_names(tree)
    whole = _latex(tree, names).text
    if len(whole) <= _LONGEST_LINE or tree.word not in ("+", "-"):
        return whole
    lines = [""]
    for term in _latex_terms(tree, names):
        if lines[-1] and len(lines[-1] + term) > _LONGEST_LINE // 2:
            lines.append("")
        lines[-1] += f" {term}"
    lines[0] = lines[0].removeprefix(" +")
    return "\\begin{aligned}\n&" + " \\\\\n&".join(lines) + "\n\\end{aligned}"


def _latex_terms(tree: Subtree, names: dict[Node, str], sign: str = "+") -> list[str]:
    """The terms of a sum, each after its sign."""
    if sign == "+" and tree.word in ("+", "-"):
        left, right = tree.arguments
        return _latex_terms(left, names) + _latex_terms(right, names, tree.word)
    return [_latex_function(sign, [Text(""), _latex(tree, names)]).text.strip()]


def _latex(tree: Subtree, names: dict[Node, str]) -> Text:
    node, arguments = tree.node, [_latex(each, names) for each in tree.arguments]
    if tree.word in _LATEX:
        return _latex_function(tree.word, arguments)
    if is_number(node):
        digits, _, exponent = digits_of(node).partition("e")
        return (
            Text(rf"{digits} \cdot 10^{{{int(exponent)}}}", PRODUCT) if exponent else Text(digits)
        )
    if node in names:
        return Text(f"w_{{{_upright(names[node])}}}")
    listed = _LATEX_BRACKETS.format(", ".join(text for text, _ in arguments))
    return Text(_upright(node.label) + (listed if arguments else ""))


def _latex_function(word: str, arguments: list[Text]) -> Text:
    if word in ("+", "-", "*") and arguments[1].text.startswith("-"):  # No two signs in a row.
        if word == "+":
            joined = _LATEX["+"]._replace(template="{} - {}")
            rest = Text(arguments[1].text[1:], arguments[1].binding)
            return joined.filled([arguments[0], rest], _LATEX_BRACKETS)
        arguments = [arguments[0], Text(arguments[1].text, LOOSEST)]
    return _LATEX[word].filled(arguments, _LATEX_BRACKETS)


def _upright(name: str) -> str:
    """A label is an identifier, so only its underscores mean anything to LaTeX."""
    escaped = name.replace("_", r"\_")
    return rf"\mathrm{{{escaped}}}" if name.isascii() else rf"\text{{{escaped}}}"


_SYMPY = {
    "+": infix("+", SUM),
    "-": infix("-", SUM),
    "*": infix("*", PRODUCT),
    "/": Form("Piecewise((1, Eq({1}, 0)), ({0} / {1}, True))", ATOM, (PRODUCT, ATOM)),
    "if": Form("Piecewise(({1}, {0}), ({2}, True))"),
    "<": call("Lt", 2),
    ">": call("Gt", 2),
    "=": call("Eq", 2),
    "and": call("And", 2),
    "or": call("Or", 2),
    "not": call("Not", 1),
}


def as_sympy(tree: Subtree) -> str:
    """Text for `sympy.sympify`. Whatever is measured on the board is one symbol."""
    return _sympy(tree, pattern_names(tree)).text


def _sympy(tree: Subtree, names: dict[Node, str]) -> Text:
    node = tree.node
    if is_number(node):
        return Text(digits_of(node))
    if node in names:
        return Text(f"pattern_{names[node]}")
    if not node.part and (not node.args or node.args[0] in (Squares, Coordinate)):
        return Text("_".join(each.label for each in tree.nodes()))
    arguments = [_sympy(each, names) for each in tree.arguments]
    if node.part:  # Quoted, since SymPy may have a meaning of its own for a user's word.
        name = f"{'Function' if arguments else 'Symbol'}({node.label!r})"
        return call(name, node.arity).filled(arguments) if arguments else Text(name)
    form = _SYMPY[tree.word]
    if tree.word == "/" and is_number(divisor := tree.arguments[1].node):
        form = infix("/", PRODUCT) if float(digits_of(divisor)) else Form("1")
    written = form.filled(arguments)
    if len(written.text) > _LONGEST_SYMPY:
        raise EvoplayError(
            "this tree is too large for SymPy: x / 0 = 1 repeats each divisor, and the formula "
            f"passes the limit of {_LONGEST_SYMPY:,} characters. Simplify it, or export Python"
        )
    return written
