"""Decorators for the hot loops. Numba is imported only when machine code is first needed.

Python calls a `compiled` function, which may call `subroutine` and `inlined` ones. Those two stay
plain functions, so the same source also runs uncompiled.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from synthmill.search.core.clock import loading

Array = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]

# Without Numba's runtime, passing an array costs no reference counting. Nothing may allocate.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_P = ParamSpec("_P")
_R = TypeVar("_R")

# The functions that compiled code may call, with their options, until Numba is told of them.
_UNREGISTERED: list[tuple[Callable[..., Any], dict[str, Any]]] = []


class Compiled(Generic[_P, _R]):
    """Its first call compiles or loads it, with the task's clock stopped."""

    def __init__(self, function: Callable[_P, _R], **options: Any) -> None:
        self.uncompiled, self._options = function, _OPTIONS | options
        self.is_loaded = False

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        if not self.is_loaded:
            self.load(args)
        result: _R = self.dispatcher(*args, **kwargs)
        return result

    def load(self, args: tuple[Any, ...], waits: bool = True) -> None:
        """Unless it `waits`, it does nothing while another process is compiling the code."""
        with loading():
            from synthmill.domains.intlists.machine_code import load

            self.is_loaded = load(self.dispatcher, args, _UNREGISTERED, waits)

    @cached_property
    def dispatcher(self) -> Any:
        from synthmill.domains.intlists.machine_code import dispatcher

        return dispatcher(self.uncompiled, **self._options)

    @property
    def _numba_type_(self) -> Any:
        """Numba reads this when one compiled function calls another."""
        return self.dispatcher._numba_type_


def compiled(function: Callable[_P, _R]) -> Compiled[_P, _R]:
    return Compiled(function)


def compiled_fastmath(function: Callable[_P, _R]) -> Compiled[_P, _R]:
    """Floats may be summed in any order, here and in what it calls, for vector instructions."""
    return Compiled(function, fastmath={"reassoc", "nsz"})


def subroutine(function: Callable[_P, _R]) -> Callable[_P, _R]:
    _UNREGISTERED.append((function, _OPTIONS | {"forceinline": False}))
    return function


def inlined(function: Callable[_P, _R]) -> Callable[_P, _R]:
    _UNREGISTERED.append((function, _OPTIONS | {"forceinline": True}))
    return function
