"""Writes a command's files atomically: each appears whole, and only once all are written."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from synthmill.services.files import compression, permissions
from synthmill.services.files.task_file import STANDARD_STREAM


class _Pending(NamedTuple):
    path: Path
    open_files: ExitStack  # Closing these writes the output's last bytes.
    publish: Callable[[], object]


class Outputs:
    """A context manager that publishes its files on exit, or discards them after an exception.

    Enter it before the `sources` are read, so that it can tell if one changes meanwhile. Files
    appear in the order in which they were opened, so a table that is replaced in place should be
    opened last.
    """

    def __init__(self, *sources: Path) -> None:
        self._sources = sources
        self._versions = {source: _version(source) for source in sources}
        self._pending: list[_Pending] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            if failure is None:
                for pending in self._pending:
                    pending.open_files.close()
                for pending in self._pending:
                    self._check_unchanged(pending.path)
                for pending in self._pending:
                    pending.publish()

    def file(self, path: Path, may_discard: bool = False, source: Path | None = None) -> IO[bytes]:
        """Opens an output file, which is made from `source`, or else from all the sources.

        A stream or a device gets its bytes as they come, unless `may_discard` holds them back in a
        temporary file.
        """
        if path.suffix.lower() in compression.UNSUPPORTED_SUFFIXES:
            known = ", ".join(compression.SUFFIXES)
            raise OSError(f"{path} can't be compressed as its name says: use one of {known}")
        files = self._cleanup.enter_context(ExitStack())
        if _descriptor(path) is not None or (path.exists() and not path.is_file()):
            sink = self._stream(path, files, may_discard)
        else:
            sink = self._replacement(path, files, [source] if source else self._sources)
        suffix = compression.by_name(path)
        if path in self._versions and path != STANDARD_STREAM:
            with path.open("rb") as old:
                suffix = compression.by_content(old)
        return files.enter_context(compression.wrap(sink, suffix, True)) if suffix else sink

    def folder(self, path: Path) -> Callable[[Path], IO[bytes]]:
        """Starts an output folder, for a source that is a folder.

        Returns a function that takes a file of the source, and opens its counterpart in the output.
        """
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise FileExistsError(f"{path} exists: a folder is written only to a new or empty one")
        partial = _temporary_name(path.resolve())
        partial.mkdir(self._sources[0].stat().st_mode & 0o777 | 0o700)
        self._cleanup.callback(shutil.rmtree, partial, ignore_errors=True)
        self._pending.append(_Pending(path, ExitStack(), lambda: partial.replace(path.resolve())))

        def open_part(part: Path) -> IO[bytes]:
            own = partial / part.relative_to(self._sources[0])
            own.parent.mkdir(parents=True, exist_ok=True)
            return os.fdopen(permissions.create(own, part), "wb")

        return open_part

    def make_folder(self, path: Path) -> None:
        """Makes a folder for outputs if there is none. It is removed again if it stays empty."""

        def remove() -> None:
            with suppress(OSError):
                path.rmdir()

        if not path.is_dir():
            path.mkdir()
            self._cleanup.callback(remove)

    def close(self, path: Path) -> None:
        """Writes an output's last bytes now. It appears with the others all the same."""
        for pending in self._pending:
            if pending.path == path:
                pending.open_files.close()

    def discard(self, path: Path) -> None:
        self._pending = [pending for pending in self._pending if pending.path != path]

    def _stream(self, path: Path, files: ExitStack, is_buffered: bool) -> IO[bytes]:
        number = _descriptor(path)
        stream = path.open("wb") if number is None else os.fdopen(os.dup(number), "wb")
        self._cleanup.enter_context(stream)
        sink = self._cleanup.enter_context(TemporaryFile()) if is_buffered else stream  # noqa: SIM115

        def publish() -> None:
            if is_buffered:
                sink.seek(0)
                shutil.copyfileobj(sink, stream)
            stream.flush()

        self._cleanup.push(files)  # A compressor must close before the file that it writes to.
        self._pending.append(_Pending(path, files, publish))
        return sink

    def _replacement(self, path: Path, files: ExitStack, sources: Sequence[Path]) -> IO[bytes]:
        """Opens a temporary file beside `path`, which publishing renames to `path`."""
        target = path.resolve()
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(f"{path} is read-only")
        partial = _temporary_name(target)
        self._cleanup.callback(partial.unlink, missing_ok=True)
        is_in_place = path in self._versions
        if is_in_place:
            descriptor = permissions.create_private(partial)
        else:
            descriptor = permissions.create(partial, permissions.strictest(sources, [path]), target)
        sink = files.enter_context(_synced(descriptor))
        try:
            if is_in_place:
                permissions.Permissions.of(target).apply_to(descriptor)
        except OSError as error:
            raise PermissionError(
                f"a new {path} couldn't keep its owner, group and ACL ({error.strerror}): "
                "write to another file with -o"
            ) from None

        def publish() -> None:
            self._check_unchanged(path)
            partial.replace(target)

        self._pending.append(_Pending(path, files, publish))
        return sink

    def _check_unchanged(self, path: Path) -> None:
        if path in self._versions and _version(path) != self._versions[path]:
            raise OSError(f"{path} has changed since it was read, so it is left as it is")


def identity(path: Path) -> object:
    """A value that is equal for all names of one file or folder. A stream or a device has None."""
    if path == STANDARD_STREAM:
        return None
    if not path.exists():
        return path.resolve()
    found = path.stat()
    return (found.st_dev, found.st_ino) if path.is_file() or path.is_dir() else None


def is_same_file(first: Path, second: Path) -> bool:
    return identity(first) is not None and identity(first) == identity(second)


def _descriptor(path: Path) -> int | None:
    """Returns the file descriptor that a name such as /dev/stdout stands for, if it is one.

    Replacing or reopening the file behind it would lose what a shell's `>>` was meant to keep.
    """
    if numbered := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", str(path)):
        return int(numbered[1])
    return {str(STANDARD_STREAM): 1, "/dev/stdout": 1, "/dev/stderr": 2}.get(str(path))


def _version(path: Path) -> tuple[int, ...] | None:
    """Returns a value that changes whenever the file does.

    It includes the ctime, which also moves when a program restores the mtime.
    """
    if path == STANDARD_STREAM or not path.is_file():
        return None
    found = path.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _temporary_name(path: Path) -> Path:
    """Returns a new temporary name in the same folder as `path`."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise PermissionError(
            f"the folder {path.parent} is read-only, and an output is first made as a new file"
        )
    return path.with_name(f".{path.name[:60]}.{token_hex(4)}.partial")


@contextmanager
def _synced(descriptor: int) -> Iterator[IO[bytes]]:
    with open(descriptor, "wb") as sink:
        yield sink
        sink.flush()
        os.fsync(descriptor)
