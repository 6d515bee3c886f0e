"""Reads task lines a bounded way ahead, on a thread, so that a slow pipe holds up nothing."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from threading import Condition, Thread

# How far reading may run ahead of the first unwritten result, in characters. It bounds memory,
# and lets the other workers go on for some seconds while one task is slow.
_WINDOW = 8_000_000
_OVERHEAD = 800  # What a line's result and bookkeeping add to it.


@dataclass(slots=True)
class Line:
    index: int  # Among the tasks.
    number: int  # In the file.
    text: str
    alone: bool = False  # It was in a chunk whose worker died.
    crashes: int = 0  # While it ran alone.


class Feed:
    def __init__(self, lines: Iterable[tuple[int, str]], least_ahead: int) -> None:
        self.waiting: deque[Line] = deque()
        self._least_ahead = least_ahead
        self._held: deque[int] = deque()  # The size of each line that has no written result.
        self._held_size = 0
        self._room = Condition()
        self._error: Exception | None = None
        self._reader = Thread(target=self._read, args=(lines,), daemon=True)
        self._reader.start()

    @property
    def is_finished(self) -> bool:
        """Whether every line has been read and released. Raises what the reading raised."""
        finished = not self._reader.is_alive() and not self._held
        if finished and self._error:
            raise self._error
        return finished

    def release(self, count: int) -> None:
        """Say that the results of the first lines are written."""
        with self._room:
            for _ in range(count):
                self._held_size -= self._held.popleft()
            self._room.notify()

    def _read(self, lines: Iterable[tuple[int, str]]) -> None:
        try:
            for index, (number, text) in enumerate(lines):
                with self._room:
                    self._held.append(len(text) + _OVERHEAD)
                    self._held_size += len(text) + _OVERHEAD
                    self.waiting.append(Line(index, number, text))
                    while self._held_size > _WINDOW and len(self._held) > self._least_ahead:
                        self._room.wait()
        except Exception as error:
            self._error = error
