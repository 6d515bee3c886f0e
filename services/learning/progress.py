"""What a run of learning has done so far, in a file that only grows, so that it can be resumed."""

import fcntl
import os
from pathlib import Path

import msgspec

from synthmill.models.library.learning import CannotLearn
from synthmill.search.core.result import Answer, Status
from synthmill.services.files import permissions

FILE = "progress.jsonl"
_HEADER = b'{"synthmill learn":1}\n'


class _Event(msgspec.Struct, tag_field="is", tag=str.lower, omit_defaults=True, kw_only=True):
    pass


class Search(_Event):
    task: str  # This and the settings are digests.
    settings: str
    library: str | None
    status: Status
    work: int
    programs: list[Answer] = []


class Sleep(_Event):
    """It is written before its library is saved, and counts only if that is the folder's."""

    round: int
    plan: str  # A digest of the tasks and of all that the run was asked for.
    corpus: str  # A digest of what it learned from.
    library: str


class Upload(_Event):
    """What the run has on a server now. It takes the place of the last such event."""

    wake: str = ""  # A digest of what the job is for.
    job: str | None = None
    library: str | None = None  # It is None if the owner had the library already.


Event = Search | Sleep | Upload


class Progress:
    def __init__(self, folder: Path, source: Path) -> None:
        """It holds programs, so only those may read it who may read the tasks in `source`."""
        self._path = path = folder / FILE
        folder.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            os.close(permissions.create(path, source))
        self._file = path.open("a+b")
        self.events: list[Event] = []
        try:
            self._read()
        except BaseException:
            self._file.close()
            raise

    def add(self, *events: Event) -> None:
        self.events += events
        self._file.write(msgspec.json.Encoder().encode_lines(events))
        self._file.flush()

    @property
    def upload(self) -> Upload:
        return next((each for each in reversed(self.events) if isinstance(each, Upload)), Upload())

    def remove(self) -> None:
        self._path.unlink()

    def close(self) -> None:
        self._file.close()

    def _read(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CannotLearn(f"another run is learning in {self._path.parent}") from None
        self._file.seek(0)
        if not _HEADER.startswith(header := self._file.read(len(_HEADER))):
            raise CannotLearn(
                f"{self._path} is not from `synthmill learn`: move it, or choose another folder"
            )
        self._file.seek(len(header))
        lines, decoder = self._file.readlines(), msgspec.json.Decoder(Event)
        if lines and not lines[-1].endswith(b"\n"):  # The run was killed while it wrote this.
            self._file.truncate(self._file.tell() - len(lines.pop()))
        self._file.write(_HEADER[len(header) :])
        self._file.flush()
        for number, line in enumerate(lines, 2):
            try:
                self.events.append(decoder.decode(line))
            except (ValueError, msgspec.DecodeError, RecursionError):
                raise CannotLearn(
                    f"line {number} of {self._path} is damaged: delete that line, or the file"
                ) from None
