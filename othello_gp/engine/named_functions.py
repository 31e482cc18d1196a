"""Runs the plain Python of `maths` on rows of numbers."""

from collections.abc import Callable
from typing import Any

from numba.extending import overload, register_jitable

from evoplay.jit import lean
from evoplay.simd import LANES, as_bits, as_float, call_generic, intrinsic, load, store, where
from othello_gp.engine import maths
from othello_gp.engine.program import Op, Words

NAMED: dict[str, tuple[Op, Callable[..., float]]] = {
    "max": (Op.MAX, maths.maximum),
    "min": (Op.MIN, maths.minimum),
    "abs": (Op.ABS, maths.absolute),
    "neg": (Op.NEG, maths.negative),
    "sqrt": (Op.SQRT, maths.sqrt),
    "log": (Op.LOG, maths.log),
    "exp": (Op.EXP, maths.exp),
    "sin": (Op.SIN, maths.sin),
    "cos": (Op.COS, maths.cos),
    "tanh": (Op.TANH, maths.tanh),
}

_INLINED = {"_nrt": False, "forceinline": True, "error_model": "numpy", "no_cpython_wrapper": True}


@intrinsic
def _square_root(_typing: Any, x: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return call_generic(builder, "sqrt", values[0].type, *values)

    return x(x), emit


def _teach_numba() -> None:
    def replace(function: Callable[..., Any], compiled: Callable[..., Any]) -> None:
        overload(function, jit_options=_INLINED, strict=False)(lambda *_kinds: compiled)

    replace(maths.choose, lambda condition, yes, no: where(condition, yes, no))
    replace(maths.bits_of, lambda x: as_bits(x))
    replace(maths.float_of, lambda bits: as_float(bits))
    replace(maths.square_root, lambda x: _square_root(x))
    for function in maths.exp_factors, maths.wave, maths.series, *dict(NAMED.values()).values():
        register_jitable(**_INLINED)(function)


_teach_numba()


@lean
def run(op: int, out: Words, a: Words, b: Words, count: int) -> None:
    for i in range(0, count, LANES):  # LLVM makes a loop of each case, or the branch is predicted.
        x = as_float(load(a, i))
        if op == Op.MAX:
            value = maths.maximum(x, as_float(load(b, i)))
        elif op == Op.MIN:
            value = maths.minimum(x, as_float(load(b, i)))
        elif op == Op.ABS:
            value = maths.absolute(x)
        elif op == Op.NEG:
            value = maths.negative(x)
        elif op == Op.SQRT:
            value = maths.sqrt(x)
        elif op == Op.LOG:
            value = maths.log(x)
        elif op == Op.EXP:
            value = maths.exp(x)
        elif op == Op.TANH:
            value = maths.tanh(x)
        else:
            value = maths.wave(x, 0.0 if op == Op.SIN else 0.5)
        store(out, i, value)
