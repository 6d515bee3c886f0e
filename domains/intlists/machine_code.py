"""Compiles a function with Numba, or loads its machine code from the cache."""

import fcntl
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from numba import njit
from numba.core import config, event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

_OTHERS_MAY_WRITE = stat.S_IWGRP | stat.S_IWOTH
# A process that has held the lock for so long may be suspended, and is no longer waited for.
_MOST_WAIT_SECONDS = 60
_POLL_SECONDS = 0.02

Subroutines = list[tuple[Callable[..., Any], dict[str, Any]]]  # Each with its options.


def dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    """Caches the code where Numba chooses, or else in a temporary folder, or else not at all."""

    def jit(cache: bool) -> Any:
        return njit(function, cache=cache, **options)

    # Numba raises RuntimeError if it can write neither beside the source nor in the user's home.
    with suppress(RuntimeError):
        return jit(cache=True)
    if folder := _private_folder():
        # The setting is put back, since the process may compile functions that are not ours.
        settings = vars(config)
        usual, settings["CACHE_DIR"] = settings["CACHE_DIR"], str(folder)
        try:
            with suppress(RuntimeError):
                return jit(cache=True)
        finally:
            settings["CACHE_DIR"] = usual
    return jit(cache=False)


def load(jitted: Any, args: tuple[Any, ...], unregistered: Subroutines, waits: bool) -> bool:
    """Gets the code for these arguments. Of the processes that share a cache, one compiles it.

    Returns False if it would have to wait for another process, and may not.
    """
    if vars(config)["DISABLE_JIT"]:
        return True
    signature = tuple(map(jitted.typeof_pyval, args))
    with suppress(_NotCached), event.install_listener("numba:compile", _CacheOnly(jitted)):
        jitted.compile(signature)
        return True
    with ExitStack() as stack:
        deadline = monotonic() + _MOST_WAIT_SECONDS
        while not _lock(jitted.stats.cache_path, stack) and monotonic() < deadline:
            if not waits:
                return False
            sleep(_POLL_SECONDS)
        with global_compiler_lock:
            while unregistered:
                function, options = unregistered.pop()
                register_jitable(**options)(function)
        jitted.compile(signature)  # It looks in the cache again first.
    return True


class _NotCached(Exception):
    pass


class _CacheOnly(event.Listener):
    """Numba starts to compile only after it has looked in the cache."""

    def __init__(self, jitted: Any) -> None:
        self._jitted = jitted

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"] is self._jitted:
            raise _NotCached

    def on_end(self, ended: Any) -> None:
        pass


def _lock(folder: str | None, stack: ExitStack) -> bool:
    """False if another process has the lock, which it loses however it ends."""
    with suppress(OSError), ExitStack() as attempt:  # Not every file system has locks.
        if folder:
            attempt.callback(os.close, handle := os.open(folder, os.O_RDONLY))
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            stack.push(attempt.pop_all())
    return True


def _private_folder() -> Path | None:
    """A folder that no other account can write in or replace, since its contents will be run."""
    user = os.geteuid()
    try:
        folder = Path(tempfile.gettempdir()).resolve() / f"synthmill-kernels-{user}"
        for parent in map(os.stat, folder.parents):
            # In a sticky folder, such as /tmp, only an entry's owner can rename it.
            is_open = parent.st_mode & _OTHERS_MAY_WRITE and not parent.st_mode & stat.S_ISVTX
            if is_open or parent.st_uid not in (0, user):
                return None
        folder.mkdir(0o700, exist_ok=True)
        found = folder.lstat()
    except OSError:
        return None
    is_ours = stat.S_ISDIR(found.st_mode) and found.st_uid == user
    return folder if is_ours and stat.S_IMODE(found.st_mode) == 0o700 else None
