"""Sorts the flags of `fill` by the column that each is for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperCommand

from synthmill.search.program.errors import excerpt
from synthmill.search.program.printing import visible
from synthmill.services.cli.flags import notify, refuse

if TYPE_CHECKING:
    from synthmill.services.files.filling.filler import Request
    from synthmill.services.files.filling.history import EarlierFill
    from synthmill.services.files.tables.loaded import LoadedTable

_EXAMPLE = re.compile(r"(?:(?![0-9]+=)(.+?):)?([0-9]{1,12})=(.*)", re.DOTALL)
_AFTER_ITS_COLUMN = "give each after the --column that it is for"
_NOT_TEXT = re.compile("[\ud800-\udfff]")  # Python reads an argument's stray bytes as these.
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
            refuse(f"a column takes one --sketch: {_AFTER_ITS_COLUMN}")
        if any(map(_NOT_TEXT.search, chain(*flags.values()))):
            refuse("a --column, --from, --example or --sketch isn't UTF-8 text")
    return found


def as_requests(
    flags: list[_Flags], loaded: "LoadedTable", paths: Sequence[Path]
) -> list["Request"]:
    """With no column named, a table that was corrected has all its columns filled anew."""
    from synthmill.services.files.filling.filler import Request
    from synthmill.services.files.filling.history import earlier_fill

    requests = [_as_request(each, loaded, paths) for each in flags]
    fills = {index: earlier_fill(loaded, index, paths) for index in loaded.columns}
    known = {loaded.labels[index]: fill for index, fill in fills.items() if fill}
    if requests == [Request(sources=requests[0].sources)]:
        others = [loaded.labels[i] for i in loaded.partly_filled() if not fills[i]]
        if not known or (others and not any(fill.is_corrected for fill in known.values())):
            return requests
        again = [known[name].added_to(requests[0]._replace(name=name)) for name in _in_order(known)]
        # The only other column with gaps is to be filled too, if it was begun since those runs.
        if len(others) == 1 and not any(others[0] in f.record.columns for f in known.values()):
            return [*again, requests[0]._replace(name=others[0])]
        if others:
            names = ", ".join(map(excerpt, others[:10]))
            notify(visible(f"the empty cells of {names} stay: name a column to fill with --column"))
        return again
    for place, request in enumerate(requests):
        indexes = loaded.table.indexes_of(request.name) if request.name else loaded.partly_filled()
        if len(indexes) == 1 and (fill := fills.get(indexes[0])):
            derived = map(loaded.labels.index, _made_from(loaded.labels[indexes[0]], known))
            requests[place] = fill.added_to(request)._replace(derived=list(derived))
    return requests


def _made_from(source: str, fills: Mapping[str, "EarlierFill"]) -> set[str]:
    """The column, and those that were filled from it, directly or not."""
    found = {source}
    for name in _in_order(fills):
        if found.intersection(fills[name].record.reads):
            found.add(name)
    return found


def _in_order(fills: Mapping[str, "EarlierFill"]) -> Iterator[str]:
    """The columns in the table's order, but each after those that it may read."""
    waiting = {name: {*fill.record.reads, *fill.record.sources} for name, fill in fills.items()}
    while waiting:
        ready = (name for name, reads in waiting.items() if reads.isdisjoint(waiting))
        del waiting[name := next(ready, next(iter(waiting)))]
        yield name


def _as_request(flags: _Flags, loaded: "LoadedTable", paths: Sequence[Path]) -> "Request":
    """`paths` are the table's files."""
    from synthmill.services.files.filling.filler import Request, as_output
    from synthmill.services.files.formats.several import number_of
    from synthmill.services.files.tables.table import BadTable

    examples, numbers, name_row = {}, loaded.numbers, loaded.table.name_row
    for file, row, text in _examples(flags):
        number = number_of(_index_of(file, paths) if file else 0, row)
        if not len(places := (numbers == number).nonzero()[0]):
            first = f". The first is {name_row(numbers[0])}" if len(numbers) else ""
            raise BadTable(f"--example names {name_row(number)}, which is no row of data{first}")
        if places[0] in examples:
            raise BadTable(f"{name_row(number)} has two examples: {_AFTER_ITS_COLUMN}")
        examples[int(places[0])] = as_output(text)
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
