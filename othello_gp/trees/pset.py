"""A language as DEAP's primitive set, for DEAP's own generators, mutations and parser."""

from typing import TYPE_CHECKING, Any

from deap import gp

from othello_gp.trees.nodes import Drawn, Node

if TYPE_CHECKING:
    from othello_gp.trees.language import Language


class PrimitiveSet(gp.PrimitiveSetTyped):  # type: ignore[misc]
    def __init__(self, language: "Language") -> None:
        super().__init__(language.name, [], language.root)
        self.language = language
        # DEAP's generators fail where a type has no terminal or no function. They take a terminal
        # for a function without arguments.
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
        self.prims_count = sum(map(len, language.functions.values()))
        self.terms_count = len(language.nodes) - self.prims_count

    def __reduce__(self) -> tuple[Any, ...]:
        return PrimitiveSet, (self.language,)  # DEAP would unpickle our ephemerals as its own.


def _with_types(node: Node) -> str:
    """Such as `+(Number, Number)`, which tells the overloads of a word apart."""
    return f"{node.label}({', '.join(k.__name__ for k in node.args)})" if node.arity else node.label


def _from_string(cls: type, string: str, pset: Any) -> Any:
    if isinstance(pset, PrimitiveSet):
        return cls(pset.language.parse(string))
    return _deap_from_string(cls, string, pset)


# DEAP's parser offers no hook, and cannot read our trees: it splits a pattern at its commas, knows
# one meaning for each word, and hands the rest to `eval`. Other primitive sets still reach it.
_deap_from_string = gp.PrimitiveTree.from_string.__func__
_from_string.__doc__ = _deap_from_string.__doc__
gp.PrimitiveTree.from_string = classmethod(_from_string)
