"""Bitboards for an array terminal, which notice a difference of counts that wraps round.

`np.bitwise_count` gives `uint8`, in which 0 - 1 is 255, and nothing in the result shows that.
"""

from typing import Any

import numpy as np

from evoplay.errors import OperatorError


class Watch:
    """Watching is slow, so a terminal whose first call subtracts no counts is then left alone."""

    def __init__(self, name: str) -> None:
        self._name, self._is_needed = name, True
        self.subtracts_bitboards = False

        class Watched(np.ndarray):
            def __array_ufunc__(_, ufunc: Any, method: str, *given: Any, **options: Any) -> Any:
                return self._apply(ufunc, method, given, options)

        self._kind = Watched

    def over(self, arrays: list[Any]) -> list[Any]:
        is_needed, self._is_needed = self._is_needed, False
        return [each.view(self._kind) for each in arrays] if is_needed else arrays

    def _apply(self, ufunc: Any, method: str, given: Any, options: dict[str, Any]) -> Any:
        inputs = self._plain(given)
        if ufunc in (np.subtract, np.negative) and method == "__call__" and "dtype" not in options:
            self._check(*(inputs if ufunc is np.subtract else (0, *inputs)))
        result = getattr(ufunc, method)(*inputs, **{k: self._plain(v) for k, v in options.items()})
        return result.view(self._kind) if isinstance(result, np.ndarray) else result

    def _plain(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._plain, value))
        return np.asarray(value) if isinstance(value, self._kind) else value

    def _check(self, first: Any, second: Any) -> None:
        kind = np.subtract(first, second).dtype
        if kind == np.uint64:  # Bit tricks wrap round on purpose, so only the result can tell.
            self.subtracts_bitboards = True
        elif kind.kind == "u":
            self._is_needed = True
            if np.any(first < second):
                raise OperatorError(
                    f"{self._name}: a difference of unsigned numbers wraps round below zero, so "
                    f"that 0 - 1 gives {np.iinfo(kind).max}; make the first signed, as in "
                    "np.bitwise_count(a).astype(int) - np.bitwise_count(b)"
                )
