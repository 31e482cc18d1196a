"""Finds where compiled code takes a difference of unsigned numbers for a quantity.

Such a difference wraps round below zero. That suits bit tricks, as in `bits & (bits - ONE)`, and is
wrong wherever the result is compared or becomes a float.
"""

import operator
from typing import Any

from numba import types
from numba.core import ir

_DIFFERENCES = (operator.sub, operator.isub, operator.neg)
_SUMS = (operator.add, operator.iadd, operator.mul, operator.imul)
_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge, operator.floordiv, min, max, abs)


def line_that_wraps(compiled: Any) -> int | None:
    """`compiled` is one of a dispatcher's `overloads`."""
    blocks, typed = compiled.type_annotation.blocks, compiled.type_annotation.typemap
    steps = [step for block in blocks.values() for step in block.find_insts(ir.Assign)]
    steps = [each for each in steps if not _clears_own_bits(each, steps, typed)]
    wrapped: set[str] = set()
    while more := {each.target.name for each in steps if _may_wrap(each, wrapped, typed)} - wrapped:
        wrapped |= more
    for step in steps:
        is_quantity = isinstance(typed[step.target.name], types.Float)
        if _inputs(step) & wrapped and (is_quantity or _operation(step, typed) in _ORDERS):
            return int(step.loc.line)
    return None


def _clears_own_bits(step: Any, steps: list[Any], typed: Any) -> bool:
    """As `bits - (bits & mask)` does, which is never below zero."""
    if _operation(step, typed) not in (operator.sub, operator.isub):
        return False
    return any(
        each.target.name == step.value.rhs.name
        and _operation(each, typed) is operator.and_
        and step.value.lhs.name in _inputs(each)
        for each in steps
    )


def _may_wrap(step: Any, wrapped: set[str], typed: Any) -> bool:
    kind, operation = typed[step.target.name], _operation(step, typed)
    if not isinstance(kind, types.Integer) or kind.signed:
        return False
    return operation in _DIFFERENCES or (
        operation in (None, *_SUMS) and bool(_inputs(step) & wrapped)
    )


def _inputs(step: Any) -> set[str]:
    return {each.name for each in step.list_vars() if each is not step.target}


def _operation(step: Any, typed: Any) -> Any:
    """None for a mere copy."""
    op = step.value.op if isinstance(step.value, ir.Expr) else "phi"
    if op == "call":
        return getattr(typed[step.value.func.name], "typing_key", op)
    if op in ("binop", "inplace_binop", "unary"):
        return step.value.fn
    return None if op in ("phi", "cast") else op
