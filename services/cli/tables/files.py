"""Opens the inputs and outputs of `fill` and `apply`. It is imported only when they run."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from synthmill.domains import DOMAINS
from synthmill.search.program.printing import visible
from synthmill.search.program.program import Program
from synthmill.services.cli.flags import refuse
from synthmill.services.cli.tables.dialogue import say
from synthmill.services.cli.tables.flags import check_outputs, read_program, refusing
from synthmill.services.files.formats.several import Several
from synthmill.services.files.outputs import Outputs, identity
from synthmill.services.files.tables.opening import open_input, open_tables
from synthmill.services.files.tables.table import NO_HEADER, Block, ReadOptions, Table
from synthmill.services.files.task_file import STANDARD_STREAM
from synthmill.services.files.writing.destination import Destination, Wish

_LONGEST_PROGRAM = 1 << 26


class Sorted(NamedTuple):
    """The arguments of `apply`."""

    programs: list[tuple[Path, Program]]
    tables: list[Path]
    held: dict[Path, IO[bytes]]  # The tables from pipes, which can be opened only once.


def sort_inputs(paths: Sequence[Path], stack: ExitStack) -> Sorted:
    """Tells programs from tables by their content. The files that it holds go on `stack`."""
    found = Sorted([], [], {})
    for path in paths:
        with refusing(path), ExitStack() as opened:
            is_folder = path != STANDARD_STREAM and path.is_dir()
            file = None if is_folder else opened.enter_context(open_input(path))
            if file and _is_a_program(file):
                found.programs.append((path, read_program(path, file)))
                continue
            found.tables.append(path)
            if file and (path == STANDARD_STREAM or not path.is_file()):
                found.held[path] = file
                stack.push(opened.pop_all())
    return found


def _is_a_program(file: IO[bytes]) -> bool:
    """A program is one JSON object. On a single line, only its fields tell it from a row."""
    try:
        if not file.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            return False
        file.seek(0)
        line, rest = file.readline(_LONGEST_PROGRAM), file.read(4096)
        with suppress(ValueError, RecursionError):
            return _has_a_domain(json.loads(line)) and not rest.strip()
        return line.strip(b"\xef\xbb\xbf \t\r\n") in (b"{", b"")
    finally:
        file.seek(0)


def _has_a_domain(saved: Mapping[str, object]) -> bool:
    return "version" in saved and str(saved.get("domain")) in DOMAINS


class Files(NamedTuple):
    table: Table
    outputs: Outputs
    destination: Destination

    def match(self, filled: Collection[str], blocks: Sequence[Block] = ()) -> None:
        """Compares several files' columns. With none `filled`, `blocks` show which may be."""
        if isinstance(table := self.table, Several):
            for note in table.match(filled or table.with_gaps(blocks), self.destination.is_joined):
                say(visible(note))

    def tell_of_changes(self) -> None:
        notes = self.destination.notes
        if self.table.may_lack_header:
            notes.append(f"The header looks like a row of data. {NO_HEADER}.")
        for note in notes:
            say(visible(note))


@contextmanager
def opened(
    paths: Sequence[Path],
    reading: ReadOptions,
    wish: Wish,
    is_whole: bool,
    read: Sequence[Path],
    written: Sequence[Path | None],
    held: Mapping[Path, IO[bytes]] = {},
) -> Iterator[Files]:
    """`read` and `written` are the command's other files. No output is open yet."""
    seen = set[object]()
    for path in paths:
        if (own := identity(path) or path) in seen:
            refuse(visible(f"the table {path} is given twice"))
        seen.add(own)
    if wish.in_place and (wish.output != "-" or wish.to or not all(map(Path.is_file, paths))):
        refuse("--in-place needs a file, not a folder or a pipe, and no -o or --to")
    with (
        refusing(None if paths[1:] else paths[0]),
        Outputs(*paths) as outputs,
        open_tables(paths, reading, is_whole, held) as table,
    ):
        destination = Destination(table, paths, wish)
        check_outputs([*paths, *read], *[] if wish.in_place else destination.paths, *written)
        yield Files(table, outputs, destination)
