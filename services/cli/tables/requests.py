"""Sorts the flags of `fill` by the column that each is for."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperCommand

from synthmill.search.program.errors import excerpt
from synthmill.search.program.printing import visible
from synthmill.services.cli.flags import refuse

if TYPE_CHECKING:
    from synthmill.services.files.filling.filler import Request
    from synthmill.services.files.tables.loaded import LoadedTable

_EXAMPLE = re.compile(r"(?:(?![0-9]+=)(.+?):)?([0-9]{1,12})=(.*)", re.DOTALL)
_Flags = dict[str, list[str]]  # The values of each flag, by its parameter's name.


class OrderedCommand(TyperCommand):
    """Notes the order of the flags, which Typer's lists of values don't show."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["order"] = [flag.name for flag in self.make_parser(ctx).parse_args(list(args))[2]]
        return super().parse_args(ctx, args)


def by_column(context: typer.Context) -> list[_Flags]:
    """A flag is for the `--column` before it. Before the first, `--from` is for all of them."""
    names = "columns", "examples", "sources", "sketches"
    values = {name: iter(context.params[name] or ()) for name in names}
    groups: list[_Flags] = [{name: [] for name in names}]
    for flag in filter(values.__contains__, context.meta["order"]):
        if flag == "columns":
            groups.append({name: [] for name in names})
        groups[-1][flag].append(next(values[flag]))
    shared, *own = groups
    if own[1:] and (shared["examples"] or shared["sketches"]):
        refuse("give each --example and --sketch after the --column that it is for")
    found = [{name: shared[name] + each[name] for name in names} for each in own] or [shared]
    for flags in found:
        if flags["sketches"][1:]:
            refuse("a column takes one --sketch: give each after the --column that it is for")
        rows = [(file, row) for file, row, _ in _examples(flags)]
        if twice := [row for row in rows if rows.count(row) > 1]:
            refuse(
                f"row {twice[0][1]} has two examples: give each after the --column that it is for"
            )
    return found


def as_requests(
    flags: list[_Flags], loaded: "LoadedTable", paths: Sequence[Path]
) -> list["Request"]:
    """With no column named, a table that was corrected has all its columns filled anew."""
    from synthmill.services.files.filling.filler import Request
    from synthmill.services.files.filling.history import earlier_fill

    requests = [_as_request(each, loaded, paths) for each in flags]
    if requests == [Request(sources=requests[0].sources)]:
        fills = {index: earlier_fill(loaded, index, False) for index in loaded.columns}
        known = {index: fill for index, fill in fills.items() if fill}
        is_corrected = any(fill.missing for fill in known.values())
        if known and (is_corrected or known.keys() >= set(loaded.partly_filled())):
            return [
                fill.added_to(requests[0]._replace(name=loaded.labels[index]))
                for index, fill in known.items()
            ]
        return requests
    for place, request in enumerate(requests):
        indexes = loaded.table.indexes_of(request.name) if request.name else loaded.partly_filled()
        if len(indexes) == 1 and indexes[0] in loaded.columns:
            fill = earlier_fill(loaded, indexes[0], request.sketch is not None)
            requests[place] = fill.added_to(request) if fill else request
    return requests


def _as_request(flags: _Flags, loaded: "LoadedTable", paths: Sequence[Path]) -> "Request":
    """`paths` are the table's files."""
    from synthmill.services.files.filling.filler import Request
    from synthmill.services.files.formats.several import number_of
    from synthmill.services.files.tables.table import BadTable

    examples, numbers, name_row = {}, loaded.numbers, loaded.table.name_row
    for file, row, text in _examples(flags):
        number = number_of(_index_of(file, paths) if file else 0, row)
        if not len(places := (numbers == number).nonzero()[0]):
            first = f". The first is {name_row(numbers[0])}" if len(numbers) else ""
            raise BadTable(f"--example names {name_row(number)}, which is no row of data{first}")
        examples[int(places[0])] = text
    name, sketch = (next(iter(flags[flag]), None) for flag in ("columns", "sketches"))
    return Request(name, examples, flags["sources"], sketch)


def _index_of(file: str, paths: Sequence[Path]) -> int:
    """A file's name will do for its path, unless two have it."""
    found = [index for index, path in enumerate(paths) if path == Path(file)]
    found = found or [index for index, path in enumerate(paths) if path.name == file]
    if len(found) != 1:
        refuse(visible(f"--example names {file}, which is not one of the tables"))
    return found[0]


def _examples(flags: _Flags) -> Iterator[tuple[str | None, int, str]]:
    """Each one's file, if it names one, and its row and text."""
    for given in flags["examples"]:
        if not (found := _EXAMPLE.fullmatch(given)):
            refuse(visible(f"--example takes ROW=TEXT, such as 2=King, unlike {excerpt(given)}"))
        yield found[1], int(found[2]), found[3]
