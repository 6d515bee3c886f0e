"""Wakes and sleeps in turn. Each step is taken only if the folder's progress doesn't have it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from synthmill.models.library import files
from synthmill.models.library.describing import Described, describe_new
from synthmill.models.library.files import Library
from synthmill.models.library.learning import CannotLearn, crashed_or_hung, sleep
from synthmill.search import VERSION
from synthmill.search.core.result import Result
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.program.printing import visible
from synthmill.services.files.messages import counted
from synthmill.services.learning.progress import Progress, Search, Sleep
from synthmill.services.learning.tasks import Entry, digest, notify_of, read_tasks
from synthmill.services.learning.waking import Wake, Waker

_FINAL = "conflict", "unsolvable"  # A library brings no new programs, only another order.
_MOST_TYPES = 2


class NothingSolved(CannotLearn):
    """The searches have left nothing to learn from."""


class Options(NamedTuple):
    functions: bool = True
    network: bool = True
    seed: int = 0


@dataclass(frozen=True)
class Round:
    """What a round of learning came to. Its `str` is what the command prints."""

    number: int
    tasks: int
    solved: int  # In this round or an earlier one.
    library: Library
    new_functions: list[Described]

    def __str__(self) -> str:
        lines = [
            f"Round {self.number}: {self.solved:,} of {counted(self.tasks, 'task')} solved. The "
            f"library has {counted(len(self.library.functions), 'function')}, "
            f"{len(self.new_functions)} new."
        ]
        for each in self.new_functions:
            types = [*each.types[:_MOST_TYPES], *["others"] * (len(each.types) > _MOST_TYPES)]
            lines += [f"  {each.definition}", f"      type: {' or '.join(types)}"]
            lines += [f"      task {each.task}: {each.use}"]
        return "\n".join(map(visible, lines))


class Learner:
    def __init__(
        self,
        lines: Iterable[tuple[int, str]],
        folder: Path,
        defaults: Defaults,
        options: Options,
        notify: Callable[[str], None],
    ) -> None:
        """It starts from the folder's library, if there is one. Raises InvalidTask."""
        self._folder, self._options, self._notify = folder, options, notify
        if folder.exists() and not folder.is_dir():
            raise CannotLearn(f"{folder} is a file: name a folder for the library")
        self.library = files.load(folder) if (folder / files.FILE).exists() else None
        self._entries = read_tasks(lines, replace(defaults, library=self._version), notify)
        language = next(iter(self._entries.values())).frontier.language
        if self.library and self.library.domain != language.name:
            raise CannotLearn(
                f"{folder} has a library for {self.library.domain}, and the tasks are of "
                f"{language.name}: choose another folder"
            )
        if self.library:
            self.library.check(language)
        self._defaults = replace(defaults, domain=language.name)
        # A search is worth repeating once its language has other operators.
        operators = () if language.defined_by_task else sorted(language.operators)
        declared = [(name, language.declaration(name)) for name in operators]
        self._settings = digest([self._defaults, declared, VERSION])
        self._plan = digest([sorted(self._entries), self._settings, options])
        self._searches: dict[str, list[Search]] = defaultdict(list)
        self.rounds_done = 0

    @property
    def _version(self) -> str | None:
        return self.library.version if self.library else None

    @property
    def solved(self) -> int:
        return sum(bool(each.frontier.programs) for each in self._entries.values())

    def run(self, rounds: int, waker: Waker, source: Path) -> Iterator[Round]:
        """Yields each new round, until there have been so many or one finds no new program."""
        with closing(Progress(self._folder, source)) as progress:
            last = self._replay(progress)
            while self.rounds_done < rounds:
                self._wake(waker, progress)
                if not self.solved:
                    self._give_up(progress)
                programs = sorted((key, e.frontier.programs) for key, e in self._entries.items())
                if (corpus := digest([programs, self._options])) == last:
                    return
                yield self._sleep(last := corpus, progress)

    def _replay(self, progress: Progress) -> str | None:
        """Returns the digest of the programs that the folder's library was learned from."""
        corpus = None
        for event in progress.events:
            if isinstance(event, Search) and event.task in self._entries:
                self._note(event)
            elif isinstance(event, Sleep) and event.library == self._version:
                self.rounds_done = event.round if event.plan == self._plan else 0
                corpus = event.corpus
        return corpus

    def _note(self, search: Search) -> None:
        entry = self._entries[search.task]
        entry.frontier = entry.frontier.with_answers(search.programs)
        self._searches[search.task].append(search)

    def _is_due(self, key: str) -> bool:
        """A search is not repeated if it can't come out differently."""
        entry = self._entries[key]
        is_solved = bool(entry.frontier.programs)
        alike = (
            each for each in self._searches[key] if is_solved or each.settings == self._settings
        )
        return all(
            each.library != self._version and each.status not in _FINAL and not entry.task.sketch
            for each in alike
        )

    def _line(self, key: str) -> tuple[int, str]:
        """A solved task gets no more work than it has been solved with, to find another program.

        One whose programs have failed its tests gets its whole budget, to go past such programs.
        """
        entry: Entry = self._entries[key]
        works = [each.work + 1 for each in self._searches[key] if each.programs]
        if entry.frontier.programs:
            return entry.line(max(works))
        return entry.line(None, disable=("cutoff",) * bool(works))

    def _wake(self, waker: Waker, progress: Progress) -> None:
        if not (due := dict.fromkeys(filter(self._is_due, self._entries))):
            return
        lines, defaults = [*map(self._line, due)], replace(self._defaults, library=self._version)
        wake = Wake(lines, defaults, self.library, digest([self._plan, self._version]), progress)
        faults = []
        with closing(waker(wake)) as groups:
            for finished in (each for group in groups for each in group if each.id in due):
                result = msgspec.json.decode(finished.line, type=Result)
                if result.status == "cancelled":
                    raise CannotLearn("the job was cancelled: run the same command to go on")
                if result.status in ("invalid", "failed"):
                    cause = re.sub(r"^line \d+: ", "", str(result.message))  # It is the job's line.
                    faults.append(f"line {self._entries[result.id].number}: {cause}")
                if result.status != "invalid":  # The cause may be a worker's, and be mended.
                    progress.add(search := self._as_search(result))
                    self._note(search)
        notify_of(faults, self._notify)

    def _as_search(self, result: Result) -> Search:
        return Search(
            task=result.id,
            settings=self._settings,
            library=self._version,
            status=result.status,
            work=result.stats.work,
            programs=result.programs if result.status == "solved" else [],
        )

    def _give_up(self, progress: Progress) -> None:
        searches = [each for each in progress.events if isinstance(each, Search)]
        if not any(each.programs for each in searches):
            progress.remove()  # So all is searched again once the user has mended the language.
        if not searches:
            raise NothingSolved("no task could be searched, for the causes that were reported")
        raise NothingSolved(
            "no task is solved and passes its tests, so there is nothing to learn from: add "
            "easier tasks, or allow a larger budget"
        )

    def _is_safe(self, key: str) -> bool:
        is_lost = any(crashed_or_hung(each.status, each.work) for each in self._searches[key])
        return bool(self._entries[key].frontier.programs) or not is_lost

    def _sleep(self, corpus: str, progress: Progress) -> Round:
        entries, earlier = self._entries.values(), self.library
        frontiers = [entry.frontier for key, entry in self._entries.items() if self._is_safe(key)]
        library = sleep(frontiers, earlier, **self._options._asdict())
        tasks = {each.id: each.frontier for each in entries if each.frontier.programs}
        new = describe_new(library.functions, earlier.functions if earlier else (), tasks)
        number, version = self.rounds_done + 1, library.version
        progress.add(Sleep(round=number, plan=self._plan, corpus=corpus, library=version))
        files.save(library, self._folder)
        self.library, self.rounds_done = library, number
        return Round(number, len(entries), self.solved, library, new)
