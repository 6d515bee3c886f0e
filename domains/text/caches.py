"""Caches that are keyed by users' text. They are emptied after each task."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
_CLEARERS: list[Callable[[], None]] = []


def cached(size: int) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        wrapper = lru_cache(size)(function)
        _CLEARERS.append(wrapper.cache_clear)
        return cast(_Function, wrapper)

    return decorate


def clear_caches() -> None:
    for clear in _CLEARERS:
        clear()
