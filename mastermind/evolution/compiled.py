"""Runs a user's `numba.njit` operator in a compiled loop over the population.

The operator gets each code as a list of ints, or as an array if it compiles only for that. It
cannot read an individual's `rules` and `history`, which are Python objects. Instead it may have
further parameters with the names in `_GAME`, and we fill those in.
"""

from __future__ import annotations

import functools
import inspect
import random
import re
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.extending import overload

from evoplay import user_jit
from evoplay.costs import Cases, Costs, cases_of, checked_costs, costs_of
from evoplay.errors import OperatorError, quoted
from evoplay.selection import Indices
from evoplay.simd import intrinsic
from evoplay.traits import SelectionTraits
from evoplay.wrappers import without_partials
from mastermind.evolution.fitness import NO_CASES, ONE_OBJECTIVE
from mastermind.evolution.population import unpacked
from mastermind.history import History
from mastermind.kernels.codes import Codes, Rows
from mastermind.rules import Answer, score

_GAME: dict[str, Callable[[History], Any]] = {
    "guesses": lambda history: history.guesses.astype(np.int64),
    "answers": lambda history: history.answers.astype(np.int64),
    "pegs": lambda history: history.rules.pegs,
    "colors": lambda history: history.rules.colors,
    "repeats": lambda history: history.rules.repeats,
    "feedback": lambda history: history.rules.feedback,
    "lies": lambda history: history.rules.lies,
}
_ARITY = {"evaluate": 1, "mutate": 1, "mate": 2, "select": 2}


def adapted(alias: str, operator: Callable[..., Any]) -> Callable[..., Any]:
    """The operator with DEAP's signature, if it is compiled or asks for parts of the game."""
    function, options = without_partials(operator)
    if alias not in _ARITY:
        return operator
    if user_jit.is_njit(function):
        return functools.partial(Compiled(function, alias, {}), **options)
    if isinstance(function, FunctionType) and alias != "select":
        further = enumerate(_own_parameters(function)[_ARITY[alias] :], _ARITY[alias])
        if wanted := {p.name: i for i, p in further if p.name in _GAME and p.default is p.empty}:
            return functools.partial(_WithGame(function, wanted), **options)
    return operator


def _own_parameters(function: FunctionType) -> list[inspect.Parameter]:
    """Not those of a function that it wraps, which `inspect.signature` would report."""
    bare = FunctionType(function.__code__, {}, None, function.__defaults__, function.__closure__)
    bare.__kwdefaults__ = function.__kwdefaults__
    return list(inspect.signature(bare).parameters.values())


def compiled_in(registered: Callable[..., Any]) -> Compiled | None:
    """The registered operator with its options bound, or None if it is not compiled."""
    function, options = without_partials(registered)
    return function.with_options(options) if isinstance(function, Compiled) else None


class _WithGame:
    """A plain function with parameters from `_GAME`, so that `numba.njit` can be left out."""

    def __init__(self, function: Callable[..., Any], wanted: Mapping[str, int]) -> None:
        """`wanted` has the place of each parameter that names a part of the game."""
        self.__wrapped__, self.__name__, self._wanted = function, function.__name__, wanted

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        for name, place in self._wanted.items():
            if name not in options and place >= len(arguments):
                options[name] = _GAME[name](arguments[0].history)
        return self.__wrapped__(*arguments, **options)


class Compiled:
    """A `numba.njit` operator. Its methods take arrays; DEAP's loops call it with individuals."""

    def __init__(self, function: Any, alias: str, options: Mapping[str, Any]) -> None:
        self.__wrapped__, self.__name__ = function, function.__name__
        self._alias, self._source = alias, f"the {alias} operator {function.__name__}"
        self._further = user_jit.further_arguments(function, _ARITY[alias], options)
        for name in options.keys() - self._further.keys():
            raise OperatorError(f"{self._source} has no parameter {name!r}")

    def with_options(self, options: Mapping[str, Any]) -> Compiled:
        return Compiled(self.__wrapped__, self._alias, options)

    def evaluate(self, codes: Codes, history: History, by_case: bool) -> Costs | Cases:
        totals, cases = self._evaluate(codes, history)
        if by_case and cases is None:
            raise OperatorError(f"{self._source} {NO_CASES}")
        return cases if by_case and cases is not None else totals

    def _evaluate(self, codes: Codes, history: History) -> tuple[Costs, Cases | None]:
        totals, cases = np.empty(len(codes)), np.empty((len(history), len(codes)))
        has_cases = self._run(history, codes, totals, cases)
        if not np.isfinite(totals).all():
            checked_costs(totals, len(codes), self._source)
        return totals, cases.T if has_cases else None

    def select(self, costs: Costs | Cases, count: int, history: History) -> Indices:
        result = self._run(history, costs.copy(), count)
        rows = np.asarray(result)
        whole = rows.ndim == 1 and rows.dtype.kind in "iu"
        if not whole or (len(rows) and not 0 <= rows.min() <= rows.max() < len(costs)):
            problem = f"should return rows from 0 to {len(costs) - 1}, not {quoted(result)}"
            raise OperatorError(f"{self._source} {problem}")
        return rows.astype(np.int64)

    def vary(self, codes: Codes, rows: Rows, history: History) -> None:
        self._run(history, codes, rows, history.rules.colors)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        bound = self.with_options(options)
        if self._alias == "select":
            individuals, count = arguments
            read = cases_of if SelectionTraits.of(self).needs_cases else costs_of
            rows = bound.select(read(individuals), count, individuals[0].history)
            return [individuals[row] for row in rows]
        codes, history = unpacked(*arguments)
        if self._alias == "evaluate":
            totals, cases = bound._evaluate(codes, history)
            arguments[0].cases = None if cases is None else cases[0]
            return (totals.item(),)
        bound.vary(codes, np.zeros(1, np.int64), history)
        for individual, code in zip(arguments, codes.tolist(), strict=True):
            individual[:] = code
        return arguments

    def _run(self, history: History, *arrays: Any) -> Any:
        further = tuple(
            self._from_game(name, history) if value is user_jit.MISSING else value
            for name, value in self._further.items()
        )
        try:
            return _loop_of(self.__wrapped__, self._alias)(arrays, further)
        except user_jit.COMPILE_ERRORS as error:
            raise OperatorError(f"{self._source} {_why_not(error)}") from error
        except _BadResult as error:
            raise OperatorError(f"{self._source} {error}") from None
        except Exception as error:  # Compiled code has no traceback that would name the operator.
            raise OperatorError(f"{self._source} raised {error!r}") from error

    def _from_game(self, name: str, history: History) -> Any:
        if name not in _GAME:
            problem = f"needs a value for {name!r}, which is none of {', '.join(_GAME)}"
            raise OperatorError(f"{self._source} {problem}")
        return _GAME[name](history)


def _why_not(error: Exception) -> str:
    lines = re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()
    told = [line.strip() for line in lines if line.strip() and not line.startswith("Failed in")]
    cause = " ".join(told[: 2 if told and told[0].endswith(":") else 1])
    return (
        f"cannot be compiled: {cause}\nUnder numba.njit a code is a list of ints, and the "
        f"game comes in further parameters named {', '.join(_GAME)}"
    )


class _BadResult(Exception):
    """Raised inside a loop, which does not know the operator's name."""


class _Loop:
    """One function's loop over a population, compiled at its first call."""

    def __init__(self, function: Any, alias: str) -> None:
        self._function, self._alias = user_jit.with_bounds_checks(function), alias
        signatures = user_jit.fixed_signatures(function) or ()
        self._takes_arrays = any(isinstance(each.args[0], types.Array) for each in signatures)
        self._kernel: Any = None
        self._seeders: list[Callable[[int], None]] = []

    def __call__(self, arrays: tuple[Any, ...], further: tuple[Any, ...]) -> Any:
        if self._kernel is None:
            self._compile(arrays, further)
        for seed in self._seeders:  # numba's generators are its own, and one for each thread.
            seed(random.getrandbits(32))
        return self._kernel(*arrays, further)

    def _compile(self, arrays: tuple[Any, ...], further: tuple[Any, ...]) -> None:
        function, rest = self._function, [numba.typeof(each) for each in further]
        if self._alias == "select":
            function.compile((*map(numba.typeof, arrays), *rest))
            kernel = lambda costs, count, further: function(costs, count, *further)  # noqa: E731
        else:
            new_code, count = self._fit_code_type(rest), _ARITY[self._alias]
            build = _evaluation if self._alias == "evaluate" else (_mutation, _mating)[count - 1]
            kernel = numba.njit(build(function, new_code), nogil=True)
        # Seeding is slow, so only the generators that the function uses are seeded.
        self._seeders = user_jit.seeders_for("".join(function.inspect_llvm().values()))
        self._kernel = kernel

    def _fit_code_type(self, rest: list[Any]) -> Any:
        """Compile the function for lists or else for arrays. Returns what makes such a code."""
        count = _ARITY[self._alias]
        if not self._takes_arrays:
            try:
                self._function.compile((*[types.List(types.int64)] * count, *rest))
                return _new_list
            except NumbaError:
                pass
        self._function.compile((*[types.int64[::1]] * count, *rest))
        return _new_array


_loop_of = functools.lru_cache(maxsize=32)(_Loop)
_new_list = numba.njit(lambda pegs: [0] * pegs)
_new_array = numba.njit(lambda pegs: np.zeros(pegs, np.int64))


def _evaluation(fitness: Any, new_code: Any) -> Callable[..., bool]:
    def loop(codes: Codes, totals: Costs, cases: Cases, further: Any) -> bool:
        code, has_cases = new_code(codes.shape[1]), False
        for row in range(len(codes)):
            _read(codes, row, code)
            has_cases = _note_costs(_only_value(fitness(code, *further)), row, totals, cases)
            if _differs(codes, row, code):
                raise _BadResult("changed the individual that it was given; let it work on a copy")
        return has_cases

    return loop


def _mutation(mutate: Any, new_code: Any) -> Callable[..., None]:
    def loop(codes: Codes, rows: Rows, colors: int, further: Any) -> None:
        code = new_code(codes.shape[1])
        for row in rows:
            if len(code) != codes.shape[1]:
                code = new_code(codes.shape[1])
            _read(codes, row, code)
            _write(_children_in(mutate(code, *further), (code,))[0], codes, row, colors)

    return loop


def _mating(mate: Any, new_code: Any) -> Callable[..., None]:
    def loop(codes: Codes, rows: Rows, colors: int, further: Any) -> None:
        first, second = new_code(codes.shape[1]), new_code(codes.shape[1])
        for row in rows:
            if len(first) != codes.shape[1] or len(second) != codes.shape[1]:
                first, second = new_code(codes.shape[1]), new_code(codes.shape[1])
            _read(codes, row, first)
            _read(codes, row + 1, second)
            children = _children_in(mate(first, second, *further), (first, second))
            _write(children[0], codes, row, colors)
            _write(children[1], codes, row + 1, colors)

    return loop


_part = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@_part  # type: ignore[untyped-decorator]
def _read(codes: Codes, row: int, code: Any) -> None:
    for peg in range(codes.shape[1]):
        code[peg] = codes[row, peg]


@_part  # type: ignore[untyped-decorator]
def _differs(codes: Codes, row: int, code: Any) -> bool:
    differs = len(code) != codes.shape[1]
    for peg in range(min(len(code), codes.shape[1])):
        differs |= code[peg] != codes[row, peg]
    return bool(differs)


@_part  # type: ignore[untyped-decorator]
def _write(code: Any, codes: Codes, row: int, colors: int) -> None:
    valid = len(code) == codes.shape[1]
    for peg in range(min(len(code), codes.shape[1])):
        valid &= (code[peg] >= 0) & (code[peg] < colors)
        codes[row, peg] = code[peg]
    if not valid:
        raise _BadResult("gave a code with another number of pegs, or a colour that the game lacks")


# These three exist only in compiled code. `overload` below chooses each body by the types.
def _children_in(result: Any, parents: Any) -> Any: ...
def _only_value(result: Any) -> Any: ...
def _note_costs(value: Any, row: int, totals: Costs, cases: Cases) -> Any: ...


_NUMBERS = types.Integer, types.Float, types.Boolean
_SEVERAL = f"gave several values, but {ONE_OBJECTIVE}"


def _holds(kind: Any, elements: Any) -> bool:
    """Whether `kind` is the numba type of a list, tuple or 1-D array of such elements."""
    is_flat = isinstance(kind, types.List | types.UniTuple | types.Array)
    return is_flat and getattr(kind, "ndim", 1) == 1 and isinstance(kind.dtype, elements)


@overload(_children_in, strict=False)  # type: ignore[untyped-decorator]
def _children_by_type(result: Any, parents: Any) -> Any:
    if isinstance(result, types.NoneType):  # It works in place.
        return lambda result, parents: parents
    if len(parents) == 1 and _holds(result, types.Integer):
        return lambda result, parents: (result,)
    is_family = isinstance(result, types.BaseTuple) and len(result) == len(parents)
    if is_family and all(_holds(each, types.Integer) for each in result):
        return lambda result, parents: result
    wanted = "a tuple of one code" if len(parents) == 1 else "two codes"
    raise _BadResult(f"should return {wanted} of whole numbers, not {result}")


@overload(_only_value, strict=False)  # type: ignore[untyped-decorator]
def _value_by_type(result: Any) -> Any:
    def first(result):  # type: ignore[no-untyped-def]
        if len(result) != 1:
            raise _BadResult(_SEVERAL)
        return result[0]

    if isinstance(result, types.BaseTuple) and len(result) != 1:
        raise _BadResult(_SEVERAL)
    is_sequence = isinstance(result, types.BaseTuple) or _holds(result, _NUMBERS)
    return first if is_sequence else lambda result: result


@overload(_note_costs, strict=False)  # type: ignore[untyped-decorator]
def _costs_by_type(value: Any, row: Any, totals: Any, cases: Any) -> Any:
    def total(value, row, totals, cases):  # type: ignore[no-untyped-def]
        totals[row] = value
        return False

    def by_case(value, row, totals, cases):  # type: ignore[no-untyped-def]
        if len(value) != len(cases):
            raise _BadResult("should give one cost for each past guess")
        totals[row] = 0
        for case in range(len(cases)):
            cases[case, row] = value[case]
            totals[row] += value[case]
        return True

    if not (isinstance(value, _NUMBERS) or _holds(value, _NUMBERS)):
        raise _BadResult(f"should give a number, not {value}")
    return total if isinstance(value, _NUMBERS) else by_case


@intrinsic
def _zeroed_counts(_typing: Any) -> Any:
    """64 zeroed bytes on the stack. Allocating an array takes longer than scoring a code."""

    def emit(context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        counts = cgutils.alloca_once(builder, context.get_data_type(types.int8), size=64)
        cgutils.memset(builder, counts, context.get_constant(types.intp, 64), 0)
        return counts

    return types.CPointer(types.int8)(), emit


@overload(score, strict=False, jit_options={"forceinline": True, "_nrt": False})  # type: ignore[untyped-decorator]
def _compiled_score(secret: Any, guess: Any) -> Any:
    """Lets a compiled operator call `mastermind.score`."""

    def answer(secret, guess):  # type: ignore[no-untyped-def]
        if len(secret) != len(guess):
            raise ValueError("the secret and the guess have different numbers of pegs")
        counts, exact, common = _zeroed_counts(), 0, 0
        for peg in range(len(secret)):
            counts[secret[peg] & 63] += 1
            exact += secret[peg] == guess[peg]
        for peg in range(len(guess)):
            common += counts[guess[peg] & 63] > 0
            counts[guess[peg] & 63] -= 1
        return Answer(exact, common - exact)

    return answer if _holds(secret, types.Integer) and _holds(guess, types.Integer) else None
