"""How the language's hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]

# Without Numba's runtime, passing an array costs no reference counting. Nothing may allocate.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    return cast(_Function, njit(function, cache=True, **_OPTIONS))


def compiled_roughly(function: _Function) -> _Function:
    """Floats may be summed in any order, which lets a loop use vector instructions."""
    return cast(_Function, njit(function, cache=True, fastmath={"reassoc", "nsz"}, **_OPTIONS))


def inlined(function: _Function) -> _Function:
    return cast(_Function, njit(function, forceinline=True, **_OPTIONS))
