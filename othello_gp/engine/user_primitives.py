"""The Python side of users' own primitives: it sets them up, and raises their errors.

The interpreter calls each primitive on a row of positions, through `user_calls`:

- a `numba.njit` function is compiled by `user_kernels`, and called by its address;
- a plain Python function is called once for each position, through Python's C interface;
- a function of arrays is called back in Python, by `UserPrimitives._call_with_arrays`.
"""

import ctypes
import functools
import numbers
import time
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from evoplay.errors import OperatorError, quoted
from evoplay.registry import Part
from evoplay.rng import seed_numba
from evoplay.seeding import draw_seed
from evoplay.traits import PrimitiveTraits
from othello_gp.engine import user_calls as calls
from othello_gp.engine.callback import Callback
from othello_gp.engine.program import WIDTH, Floats, Ints
from othello_gp.engine.unsigned import WRAPPED_FLOAT, ArrayCheck, wrap_error
from othello_gp.engine.user_kernels import row_function

_PYTHON_API = np.array(
    [ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value for name in calls.PYTHON_API]
)
# Functions of this prototype hold the GIL, and raise the error that they leave set.
_raise_again = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 3)(("PyErr_Restore", ctypes.pythonapi))
_release = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("Py_DecRef", ctypes.pythonapi))
_CLOCK = time.perf_counter

_SECONDS_BEFORE_A_HINT = 1.0


def is_deterministic(part: Part, arity: int) -> bool:
    """Whether it declares so, or is compiled to pure arithmetic. `arity` is 0 for a terminal."""
    compiled = row_function(part, arity)
    return PrimitiveTraits.of(part).deterministic or bool(compiled and compiled.is_pure)


def _new_block(size: int) -> Ints:
    block = np.zeros(size, np.int64)
    block[calls.ADDRESS] = block.ctypes.data
    return block


class _Primitive:
    """A primitive's record for the kernels, and the objects that the record points to."""

    def __init__(self, part: Part, arity: int) -> None:
        traits = PrimitiveTraits.of(part)
        self.name, self.arity, self.function = part.name, arity, part.bound()
        self.compiled = row_function(part, arity)
        self._values, self._values_at = np.zeros(0), 0
        self.check = ArrayCheck(self.name)
        self.record = record = _new_block(calls.RECORD_SIZE)
        record[calls.DETERMINISTIC] = traits.deterministic
        if self.compiled:
            record[calls.KIND], record[calls.FUNCTION] = calls.COMPILED, self.compiled.code.address
        elif traits.arrays:
            record[calls.KIND] = calls.ARRAYS
        else:
            record[calls.KIND], record[calls.FUNCTION] = calls.PLAIN, id(self.function)
            if traits.deterministic:
                self._memo = np.full(4 << calls.MEMO_BITS, -1)  # No position or number is all ones.
                record[calls.MEMO] = self._memo.ctypes.data

    def keep_result(self, result: object, count: int) -> None:
        """Put what an array primitive returned where the kernel reads it."""
        if not isinstance(result, np.ndarray) or result.dtype.kind not in "biuf":
            raise OperatorError(f"{self.name} returned {quoted(result)}, not an array of numbers")
        if result.shape != (count,):
            shape = result.shape
            raise OperatorError(f"{self.name} returned the shape {shape} for {count} positions")
        if count > len(self._values):
            self._values = np.empty(count)
            self._values_at = self._values.ctypes.data  # Slow, so not asked for at each call.
        self._values[:count] = self.check.result(result)
        self.record[calls.VALUES] = self._values_at

    def not_a_number(self, value: object) -> OperatorError:
        return OperatorError(f"{self.name} returned {quoted(value)}, not a number")


class UserPrimitives:
    """`address` is the interpreter's argument `python`. Call `check` after each kernel."""

    def __init__(self) -> None:
        self._by_address: dict[int, _Primitive] = {}
        self._shared = shared = _new_block(calls.SHARED_SIZE)
        self._callback = Callback(self._call_with_arrays)
        shared[calls.CLOCK], shared[calls.CALLBACK] = id(_CLOCK), self._callback.address
        shared[calls.PYTHON_API_AT :] = _PYTHON_API
        self.address: int = shared.ctypes.data
        self.need_one_thread = False

    def add(self, part: Part, arity: int) -> int:
        """Return the address of its record."""
        primitive = _Primitive(part, arity)
        address: int = primitive.record.ctypes.data
        self._by_address[address] = primitive
        self.need_one_thread |= not (primitive.compiled and primitive.compiled.is_pure)
        if primitive.compiled and primitive.compiled.is_random:
            seed_numba(draw_seed())
        return address

    def check(self) -> None:
        """Raise what went wrong in a primitive."""
        self._callback.check()
        if failed := int(self._shared[calls.FAILED]):
            self._raise(self._by_address[failed])
        for primitive in self._by_address.values():
            seconds = primitive.record.view(np.float64)
            if seconds[calls.SECONDS]:
                _STOPWATCH.add(primitive.name, float(seconds[calls.SECONDS]))
                seconds[calls.SECONDS] = 0

    def _raise(self, primitive: _Primitive) -> NoReturn:
        shared = self._shared.copy()
        self._shared[[calls.FAILED, calls.RESULT, calls.ERROR]] = 0
        words = shared[calls.ARGUMENTS :][: primitive.arity or 2]
        arguments = words.view(np.float64 if primitive.arity else np.uint64)
        shown = map(repr if primitive.arity else hex, arguments.tolist())
        call = f"{primitive.name}({', '.join(shown)})"
        if result := int(shared[calls.RESULT]):
            value = ctypes.cast(result, ctypes.py_object).value
            _release(result)
            raise primitive.not_a_number(value)
        if shared[calls.ERROR]:
            try:
                _raise_again(*shared[calls.ERROR :][:3].tolist())
            except Exception as error:
                error.add_note(f"It was raised by the primitive {call}.")
                raise
        # Compiled code only says where it failed. The same call from Python says why.
        assert primitive.compiled
        try:
            value = primitive.compiled.call(*arguments)
        except Exception as error:
            raise OperatorError(f"{call} raised {type(error).__name__}: {error}") from error
        if isinstance(value, float) and abs(value) >= WRAPPED_FLOAT:
            raise wrap_error(f"{call} returned {value:.3g}")
        if isinstance(value, numbers.Real):
            raise OperatorError(f"{call} raised an error, though not when it was called again")
        raise primitive.not_a_number(value)

    def _call_with_arrays(self, address: int) -> None:
        primitive = self._by_address[address]
        *rows, count = self._shared[calls.REQUEST : calls.REQUEST + 4].tolist()
        # Copies, so that the function may change or keep them.
        if primitive.arity:
            arguments = [_numbers_at(row)[:count].copy() for row in rows[: primitive.arity]]
        else:
            arguments = [_array_at(row, count, np.uint64).copy() for row in rows[:2]]
            arguments = primitive.check.arguments(arguments)
        try:
            result = primitive.function(*arguments)
        except Exception as error:
            error.add_note(f"It was raised by the primitive {primitive.name}.")
            raise
        primitive.keep_result(result, count)


def _array_at(address: int, count: int, kind: type) -> NDArray[Any]:
    return np.frombuffer(memoryview((ctypes.c_uint64 * count).from_address(address)), kind)


@functools.lru_cache(maxsize=256)
def _numbers_at(row: int) -> Floats:
    """A view of one of the interpreter's rows. It is cached, since it is slow to make."""
    return _array_at(row, WIDTH, np.float64)


@dataclass
class _Stopwatch:
    """Prints a hint, once, if plain Python primitives take most of the time."""

    since: float | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    has_hinted: bool = False

    def add(self, name: str, seconds: float) -> None:
        if self.since is None:
            self.since = _CLOCK() - seconds
        self.seconds[name] = self.seconds.get(name, 0.0) + seconds
        if self.has_hinted or (spent := sum(self.seconds.values())) < _SECONDS_BEFORE_A_HINT:
            return
        if spent > (_CLOCK() - self.since) / 2:
            self.has_hinted = True
            slowest = max(self.seconds, key=self.seconds.__getitem__)
            from evoplay.cli import notify  # Here, or kernels' keys would depend on its source.

            notify(
                f"Most of the time goes to plain Python primitives, above all {slowest}. To make "
                "it faster, put it under @numba.njit, or under "
                "@evoplay.declare(deterministic=True) if it is; see docs/recipes/primitives.md."
            )
        self.since, self.seconds = None, {}


_STOPWATCH = _Stopwatch()
