"""The compiled side of users' own primitives: it calls one on a row of positions.

Everything goes by address, so no kernel is compiled again for a new primitive. `user_primitives`
fills in two kinds of int64 array for this module: a record for each primitive, and one block that
all the primitives of a machine share.
"""

import numpy as np

from evoplay.jit import lean_inlined
from evoplay.simd import as_bits, as_float, signed
from othello_gp.engine.callback import call, call_for_float, call_python, ints_at
from othello_gp.engine.program import ARITY, OPERAND, OUT, A, B, C, Ints, Words

ADDRESS = 0
"""Both kinds begin with their own address."""

# A record. FUNCTION is machine code if COMPILED, else a Python object. MEMO is 0 or the address of
# results to use again. ARRAYS leaves its results at VALUES; they are those of batch VALUES_BATCH.
KIND, FUNCTION, DETERMINISTIC, MEMO, SECONDS, VALUES, VALUES_BATCH, RECORD_SIZE = range(1, 9)
COMPILED, PLAIN, ARRAYS = range(3)
MEMO_BITS = 12
"""A memo has 2 ** this entries, each of three arguments and a result."""

# The shared block. FAILED is the record that failed, with its three ARGUMENTS, and the ERROR or
# the wrong RESULT. BATCH numbers the batches, and BATCH_ROWS are the present one's own discs,
# opponent's discs and size. REQUEST has three rows and their size for CALLBACK.
FAILED, RESULT, CLOCK, CALLBACK, BATCH = range(1, 6)
ARGUMENTS, ERROR, BATCH_ROWS, REQUEST, _OBJECTS, PYTHON_API_AT = 6, 9, 12, 15, 19, 22

PYTHON_API = (
    "PyGILState_Ensure",
    "PyGILState_Release",
    "PyLong_FromUnsignedLongLong",
    "PyFloat_FromDouble",
    "PyFloat_AsDouble",
    "PyObject_Vectorcall",
    "PyErr_Occurred",
    "PyErr_Fetch",
    "PyErr_Clear",
    "Py_DecRef",
)
SHARED_SIZE = PYTHON_API_AT + len(PYTHON_API)
_TAKE_GIL, _DROP_GIL, _NEW_INT, _NEW_FLOAT, _AS_FLOAT, _CALL, _IS_ERROR, _FETCH, _CLEAR, _FREE = (
    range(PYTHON_API_AT, SHARED_SIZE)
)
_MIX = np.uint64(0x9E3779B97F4A7C15)

Rows = tuple[int, int, int]
"""The addresses of a primitive's arguments. One that takes fewer than three repeats the first."""


@lean_inlined
def start_batch(python: int, own: Words, opponent: Words, size: int) -> None:
    """Note the positions that the next programs score, so an array terminal can take them all."""
    if python:
        shared = ints_at(python)
        shared[BATCH] += 1
        shared[BATCH_ROWS], shared[BATCH_ROWS + 1] = _address(own), _address(opponent)
        shared[BATCH_ROWS + 2] = size


@lean_inlined
def run(
    python: int, instruction: Ints, own: Words, opponent: Words, rows: Words, count: int
) -> None:
    """After a failure nothing more is called, and the kernel ends on whatever values it has."""
    shared, record = ints_at(python), ints_at(instruction[OPERAND])
    if shared[FAILED]:
        return
    arity, out = instruction[ARITY], _address(rows[instruction[OUT]])
    a = _address(rows[instruction[A]]) if arity else _address(own)
    b = _address(rows[instruction[B]]) if arity > 1 else a if arity else _address(opponent)
    c = _address(rows[instruction[C]]) if arity > 2 else a
    if record[KIND] == COMPILED:
        done = call(record[FUNCTION], (out, a, b, c, count))
    elif record[KIND] == PLAIN:
        done = _run_plain(shared, record, arity, out, (a, b, c), count)
    else:
        done = _run_arrays(shared, record, arity, out, (a, b, c), count)
    if done < count:
        shared[FAILED] = instruction[OPERAND]
        for place, row in enumerate((a, b, c)):
            shared[ARGUMENTS + place] = ints_at(row)[done]


@lean_inlined
def _run_plain(shared: Ints, record: Ints, arity: int, out: int, rows: Rows, count: int) -> int:
    """One call for each position, by Python's C interface. Return how many went well."""
    values, memo = ints_at(out), ints_at(record[MEMO])
    a, b, c = ints_at(rows[0]), ints_at(rows[1]), ints_at(rows[2])
    lock, done = call(shared[_TAKE_GIL], ()), 0
    start = _now(shared)
    while done < count:
        x, y, z = a[done], b[done], c[done]
        at = _memo_place(x, y, z)
        if record[MEMO] and memo[at] == x and memo[at + 1] == y and memo[at + 2] == z:
            value = memo[at + 3]
        else:
            is_number, value = _call_once(shared, record[FUNCTION], arity, (x, y, z))
            if not is_number:
                break
            if record[MEMO]:
                memo[at], memo[at + 1], memo[at + 2], memo[at + 3] = x, y, z, value
        values[done] = value
        done += 1
    record[SECONDS] = as_bits(as_float(record[SECONDS]) + _now(shared) - start)
    call(shared[_DROP_GIL], (lock,))
    return done


@lean_inlined
def _call_once(
    shared: Ints, function: int, arity: int, words: tuple[int, int, int]
) -> tuple[bool, int]:
    """Whether it gave a number, and that number's bits."""
    count = arity or 2
    for n in range(count):
        if arity:
            shared[_OBJECTS + n] = call(shared[_NEW_FLOAT], (as_float(words[n]),))
        else:
            shared[_OBJECTS + n] = call(shared[_NEW_INT], (words[n],))
    result = call(shared[_CALL], (function, shared[ADDRESS] + 8 * _OBJECTS, count, 0))
    for n in range(count):
        call(shared[_FREE], (shared[_OBJECTS + n],))
    if not result:
        error = shared[ADDRESS] + 8 * ERROR
        call(shared[_FETCH], (error, error + 8, error + 16))
        return False, 0
    value = call_for_float(shared[_AS_FLOAT], (result,))
    if value == -1.0 and call(shared[_IS_ERROR], ()):
        call(shared[_CLEAR], ())
        shared[RESULT] = result
        return False, 0
    call(shared[_FREE], (result,))
    return True, signed(as_bits(value))


@lean_inlined
def _now(shared: Ints) -> float:
    reading = call(shared[_CALL], (shared[CLOCK], 0, 0, 0))
    seconds: float = call_for_float(shared[_AS_FLOAT], (reading,))
    call(shared[_FREE], (reading,))
    return seconds


@lean_inlined
def _memo_place(x: int, y: int, z: int) -> int:
    mixed = np.uint64(0)
    for word in (x, y, z):
        mixed = (mixed ^ np.uint64(word)) * _MIX
        mixed ^= mixed >> 32  # Small floats differ in their highest bits alone.
    return 4 * signed(mixed * _MIX >> 64 - MEMO_BITS)


@lean_inlined
def _run_arrays(shared: Ints, record: Ints, arity: int, out: int, rows: Rows, count: int) -> int:
    """One call for the row. A deterministic terminal gets one call for the whole batch instead."""
    offset, size = (rows[0] - shared[BATCH_ROWS]) // 8, shared[BATCH_ROWS + 2]
    if arity or not record[DETERMINISTIC] or not 0 <= offset <= size - count:
        _ask(shared, record, rows, count)
        offset = record[VALUES_BATCH] = 0
    elif record[VALUES_BATCH] != shared[BATCH]:
        own, opponent = shared[BATCH_ROWS], shared[BATCH_ROWS + 1]
        _ask(shared, record, (own, opponent, own), size)
        record[VALUES_BATCH] = shared[BATCH]
    if not record[VALUES]:
        return 0
    values, results = ints_at(out), ints_at(record[VALUES] + 8 * offset)
    for i in range(count):
        values[i] = results[i]
    return count


@lean_inlined
def _ask(shared: Ints, record: Ints, rows: Rows, count: int) -> None:
    shared[REQUEST], shared[REQUEST + 1], shared[REQUEST + 2] = rows
    shared[REQUEST + 3], record[VALUES] = count, 0
    call_python(shared[CALLBACK], record[ADDRESS])


@lean_inlined
def _address(array: Words) -> int:
    return signed(array.ctypes.data)
