"""The decorators that compile a function to machine code.

Compiled code checks no bounds and raises nothing on a division by zero: validate before calling.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from evoplay.kernel_cache import attach_cache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and release the GIL while running."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers, so that their loops can still be vectorised."""
    return _compile(function, forceinline=True)


def lean(function: Function) -> Function:
    """A kernel that creates no arrays, and so is spared reference counting on those it is lent."""
    return _compile(function, _nrt=False)


def lean_inlined(function: Function) -> Function:
    """A small part of a lean kernel. Only kernels can call it, which halves its compile time."""
    return _compile(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def _compile(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    attach_cache(dispatcher, function)
    return cast(Function, dispatcher)
