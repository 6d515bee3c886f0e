"""The domains that tasks may name: those built in, defined in this process, or installed."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from synthmill.search.core.domain import Domain
from synthmill.search.program.errors import InvalidTask

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "synthmill.languages"


class Registry(Mapping[str, Domain]):
    """Imports a domain when a task first names it, so a slow or broken one harms no other task."""

    def __init__(self, built_in: Mapping[str, str]) -> None:
        """`built_in` says where each is, as an entry point does: `module:name`."""
        self.built_in = built_in
        self._loaded: dict[str, Domain] = {}
        self._broken: dict[str, str] = {}  # Otherwise each task of a batch would try the import.

    def add(self, domain: Domain) -> None:
        """It takes the place of an earlier one of that name, as when a notebook's cell is rerun."""
        if domain.name in self.built_in:
            raise ValueError(f"{domain.name} is a built-in language: choose another name")
        self._loaded[domain.name] = domain

    def is_at_hand(self, name: str) -> bool:
        """Whether getting it runs no plug-in's code, which may crash or hang."""
        return name in self._loaded or name in self.built_in

    def __getitem__(self, name: str) -> Domain:
        """Raises InvalidTask if the plug-in is broken."""
        if name not in self._loaded:
            if name in self._broken:
                raise InvalidTask(self._broken[name])
            if name in self.built_in:
                self._loaded[name] = resolve_name(self.built_in[name])
            else:
                self._load(name, self._installed[name])
        return self._loaded[name]

    def _load(self, name: str, point: "EntryPoint") -> None:
        before = dict(self._loaded)
        try:
            with redirect_stdout(sys.stderr):  # Standard output may be a batch's results.
                found = point.load()
            domain = getattr(found, "domain", found)  # A `synthmill.Language` holds its domain.
            if not isinstance(domain, Domain) or domain.name != name:
                raise TypeError(f"{point.value} is not a language or a domain named {name}")
        except (Exception, SystemExit) as error:
            self._loaded = before  # Any of the module's languages may be half defined.
            cause = f"{type(error).__name__}: {error}".encode(errors="backslashreplace").decode()
            self._broken[name] = f"the plug-in for {name} is broken: {cause:.500}"
            raise InvalidTask(self._broken[name]) from error
        self._loaded[name] = domain

    def __contains__(self, name: object) -> bool:
        return name in self.built_in or name in self._loaded or name in self._installed

    def __iter__(self) -> Iterator[str]:
        return iter({**self.built_in, **self._loaded, **self._installed})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @cached_property
    def _installed(self) -> "dict[str, EntryPoint]":
        from importlib.metadata import entry_points  # It reads a file of every package.

        return {point.name: point for point in entry_points(group=ENTRY_POINTS)}
