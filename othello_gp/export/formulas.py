"""A tree as mathematics: for LaTeX and for SymPy."""

from collections.abc import Sequence
from typing import NamedTuple

from evoplay.errors import EvoplayError
from othello_gp.engine.program import Op, op_of, operand_of
from othello_gp.export.subtree import Subtree, digits_of, is_number, last_discs, parts_of
from othello_gp.rules.squares import NAMES
from othello_gp.trees.added import Expression
from othello_gp.trees.parts import Call, titles_of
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


def pattern_names(tree: Subtree) -> dict[str, str]:
    """By its label: each pattern's squares, with a number if an earlier one has them too."""
    names: dict[str, str] = {}
    nodes = tree.nodes()
    nodes += [inner for node in nodes if isinstance(node, Expression) for inner in node.body]
    for node in nodes:
        if isinstance(node, Pattern) and node.label not in names:
            squares = "".join(NAMES[square] for square in node.squares) or "blank"
            earlier = sum(name.partition("_")[0] == squares for name in names.values())
            names[node.label] = f"{squares}_{earlier + 1}" if earlier else squares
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
    **{name: Form(rf"\{name}\left({{}}, {{}}\right)") for name in ("max", "min")},
    **{name: Form(rf"\{name}\left({{}}\right)") for name in ("exp", "sin", "cos", "tanh")},
    "abs": Form(r"\left|{}\right|"),
    "neg": Form("-{}", PRODUCT, (PRODUCT,)),
    "sqrt": Form(r"\sqrt{{\left|{}\right|}}"),
    "log": Form(r"\ln\left(\left|{}\right|\right)"),
    "count": Form(r"\left|{}\right|"),
    "union": Form(r"{} \cup {}", SUM, (ATOM, ATOM)),
    "intersection": Form(r"{} \cap {}", SUM, (ATOM, ATOM)),
    "difference": Form(r"{} \setminus {}", SUM, (ATOM, ATOM)),
}
_LATEX_BRACKETS = r"\left({}\right)"


def as_latex(tree: Subtree) -> str:
    """For display math, with amsmath. The definitions of ADFs follow on lines of their own."""
    names, (phases, adfs) = pattern_names(tree), parts_of(tree)
    formulas = [_latex_lines(phase, names) for phase in phases]
    if len(phases) > 1:
        titles = [title.replace("-", "--") for title in titles_of(tree.nodes())]
        rows = [rf"{each} & \text{{{titles[n]}}}" for n, each in enumerate(formulas)]
        formulas = [_environment("cases", rows)]
    heading = rf"\left({_upright('arg0')}, {_upright('arg1')}\right) = "
    formulas += [_upright(name) + heading + _latex_lines(adfs[name], names) for name in adfs]
    return _environment("gathered", formulas) if adfs else formulas[0]


def _environment(name: str, rows: Sequence[str]) -> str:
    return "\n".join([rf"\begin{{{name}}}", " \\\\\n".join(rows), rf"\end{{{name}}}"])


def _latex_lines(tree: Subtree, names: dict[str, str]) -> str:
    """A long sum is broken into lines."""
    whole = _latex(tree, names).text
    if len(whole) <= _LONGEST_LINE or tree.word not in ("+", "-"):
        return whole
    lines = [""]
    for term in _latex_terms(tree, names):
        if lines[-1] and len(lines[-1] + term) > _LONGEST_LINE // 2:
            lines.append("")
        lines[-1] += f" {term}"
    lines[0] = lines[0].removeprefix(" +")
    return _environment("aligned", [f"&{line}" for line in lines])


def _latex_terms(tree: Subtree, names: dict[str, str], sign: str = "+") -> list[str]:
    """The terms of a sum, each after its sign."""
    if sign == "+" and tree.word in ("+", "-"):
        left, right = tree.arguments
        return _latex_terms(left, names) + _latex_terms(right, names, tree.word)
    return [_latex_function(sign, [Text(""), _latex(tree, names)]).text.strip()]


def _latex(tree: Subtree, names: dict[str, str]) -> Text:
    node, arguments = tree.node, [_latex(each, names) for each in tree.arguments]
    if tree.word in _LATEX:
        return _latex_function(tree.word, arguments)
    if is_number(node):
        digits, _, exponent = digits_of(node).partition("e")
        return (
            Text(rf"{digits} \cdot 10^{{{int(exponent)}}}", PRODUCT) if exponent else Text(digits)
        )
    if isinstance(node, Pattern):
        return Text(f"w_{{{_upright(names[node.label])}}}")
    listed = _LATEX_BRACKETS.format(", ".join(text for text, _ in arguments))
    return Text(_upright(node.label) + (listed if arguments else ""))


def _latex_function(word: str, arguments: list[Text]) -> Text:
    """Two signs never stand in a row."""
    if word in ("+", "-", "*", "neg") and arguments[-1].text.startswith("-"):
        if word == "+":
            joined = _LATEX["+"]._replace(template="{} - {}")
            rest = Text(arguments[1].text[1:], arguments[1].binding)
            return joined.filled([arguments[0], rest], _LATEX_BRACKETS)
        arguments = [*arguments[:-1], Text(arguments[-1].text, LOOSEST)]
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
    "true": Form("true"),
    "false": Form("false"),
    "max": call("Max", 2),
    "min": call("Min", 2),
    "abs": call("Abs", 1),
    "neg": Form("-{}", PRODUCT, (ATOM,)),
    "sqrt": Form("sqrt(Abs({}))"),
    "log": Form("Piecewise((0, Eq({0}, 0)), (log(Abs({0})), True))"),
    **{name: call(name, 1) for name in ("exp", "sin", "cos", "tanh")},
}


def as_sympy(tree: Subtree) -> str:
    """Text for `sympy.sympify`. Whatever is measured on the board is one symbol."""
    phases, adfs = parts_of(tree)
    *earlier, last = [_Sympy(pattern_names(tree), adfs).written(each).text for each in phases]
    pieces = [
        f"({each}, Le(discs, {last_discs(n, len(phases))}))" for n, each in enumerate(earlier)
    ]
    return f"Piecewise({', '.join(pieces)}, ({last}, True))" if earlier else last


class _Sympy(NamedTuple):
    patterns: dict[str, str]
    adfs: dict[str, Subtree]
    given: Sequence[Text] = ()
    """In an ADF, which is written out at each call: its arguments."""

    def written(self, tree: Subtree) -> Text:
        node = tree.node
        if name := self._name(tree):
            return Text(name)
        if op_of(node.packed) == Op.ARGUMENT:
            return self.given[operand_of(node.packed)]
        arguments = [self.written(each) for each in tree.arguments]
        if isinstance(node, Call):
            return self._replace(given=arguments).written(self.adfs[node.label])
        form = _SYMPY[tree.word] if tree.word else call(f"Function({node.label!r})", node.arity)
        if tree.word == "/" and is_number(divisor := tree.arguments[1].node):
            form = infix("/", PRODUCT) if float(digits_of(divisor)) else Form("1")
        written = form.filled(arguments)
        if len(written.text) > _LONGEST_SYMPY:
            raise EvoplayError(
                "this tree is too large for SymPy: x / 0 = 1 repeats each divisor, and the formula "
                f"passes the limit of {_LONGEST_SYMPY:,} characters. Simplify it, or export Python"
            )
        return written

    def _name(self, tree: Subtree) -> str:
        """Of a number or a symbol. Empty for anything else."""
        node = tree.node
        if is_number(node):
            return digits_of(node)
        if isinstance(node, Pattern):
            return f"pattern_{self.patterns[node.label]}"
        if not tree.word:  # Quoted, since SymPy may have a meaning of its own for a user's word.
            return "" if node.arity else f"Symbol({node.label!r})"
        is_leaf = not node.arity and tree.word not in _SYMPY and op_of(node.packed) != Op.ARGUMENT
        is_measure = is_leaf or tree.word in ("count", "balance", "cell")
        return "_".join(each.label for each in tree.nodes()) if is_measure else ""
