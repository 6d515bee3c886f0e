"""A library as one JSON document: functions, weights and a network. It holds no code."""

import json
import os
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, structs

from synthmill.models.library.checks import check_functions, operator_calls
from synthmill.models.library.network import Network
from synthmill.models.library.weights import costs_for
from synthmill.search.core.networks import Answer, Request
from synthmill.search.core.space import Problem
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import Enumerated
from synthmill.search.library.functions import Function
from synthmill.search.library.policy import LibraryPolicy
from synthmill.search.pipeline.finished import LibraryDocument
from synthmill.search.program.errors import InvalidTask, excerpt
from synthmill.search.program.printing import visible
from synthmill.search.program.types import signature_of

FILE = "library.json"
FORMAT = 1
MAX_BYTES = 16 * 2**20
MAX_SYMBOLS = 10_000
_Uses = Annotated[float, Meta(ge=0, le=2**48)]


class BadLibrary(InvalidTask):
    """A library is malformed, past a limit, or not for this language. The message says how."""


class Library(
    Struct,
    frozen=True,
    kw_only=True,
    forbid_unknown_fields=True,
    dict=True,
    repr_omit_defaults=True,
):
    """What was learned from one domain's tasks. `synthmill.learn` makes one."""

    format: int = FORMAT
    domain: Annotated[str, Meta(pattern=r"^[\w.-]{1,64}\Z")]
    # The types that the operators in its functions had, where a user may change them.
    operators: Annotated[dict[str, str], Meta(max_length=MAX_SYMBOLS)] = {}
    functions: tuple[Function, ...] = ()
    weights: Annotated[dict[str, _Uses], Meta(max_length=MAX_SYMBOLS)] = {}
    network: Network | None = None

    def __post_init__(self) -> None:
        check_functions(self.functions)

    def __repr__(self) -> str:
        names = ", ".join(function.name for function in self.functions)
        return f"<library {self.version}: {names or 'no functions'}>"

    @cached_property
    def version(self) -> str:
        """Its domain and a digest of its content. Stored jobs name it by this in every release."""
        weights = {name: float(uses) for name, uses in self.weights.items()}
        content = _content(structs.replace(self, format=FORMAT, weights=weights))
        text = json.dumps(content, sort_keys=True, default=bytes.hex)
        return f"{self.domain}-{blake2b(text.encode(), digest_size=12).hexdigest()}"

    def policy(
        self, with_network: bool = True, ask: Callable[[Request], Answer] | None = None
    ) -> LibraryPolicy:
        """`ask` runs the network, if this process may not be the one to."""
        costs = costs_for(self.weights, self.network if with_network else None, ask)

        def checked(language: Enumerated, problem: Problem, grammar: Grammar) -> Mapping[str, int]:
            self.check(language)
            return costs(language, problem, grammar)

        return LibraryPolicy(self.functions, checked)

    def check(self, language: Enumerated) -> None:
        """Raises BadLibrary if the language lacks what the functions are made of."""
        if language.defined_by_task:  # A search then uses those that its own grammar derives.
            return
        for call in operator_calls(self.functions):
            name = call.operator
            if name not in language.operators:
                self._refuse(f"it has no operator {excerpt(name)}")
            if self.operators.get(name, now := language.declaration(name)) != now:
                self._refuse(f"{name} has the type {now}, not {excerpt(self.operators[name])}")
            if (count := len(call.args)) != len(signature_of(language.operators[name], count)[0]):
                self._refuse(f"{name} doesn't take {count} argument{'s' * (count != 1)}")
        for function in self.functions:
            if function.name in language.operators:
                self._refuse(f"it has an operator of its own named {function.name}")

    def _refuse(self, cause: str) -> None:
        raise BadLibrary(
            f"{self.domain} is not the language that the library was learned for: {cause}. "
            "Learn a new library"
        )


def _content(value: Any) -> Any:
    """Leaves out each field that has its default, so that a new field changes no old version."""
    if isinstance(value, tuple):
        return [*map(_content, value)]
    if not isinstance(value, Struct):
        return value
    config, fields = value.__struct_config__, structs.asdict(value)
    own = {
        name: _content(field)
        for name, field in fields.items()
        if field != _defaults(type(value))[name]
    }
    return own | ({config.tag_field: config.tag} if config.tag_field else {})


@cache
def _defaults(kind: type[Struct]) -> dict[str, Any]:
    return {
        each.name: each.default_factory() if callable(each.default_factory) else each.default
        for each in structs.fields(kind)
    }


class _Header(Struct):
    format: Any = None


def encode(library: Library) -> bytes:
    return msgspec.json.encode(library, order="deterministic") + b"\n"


def as_document(library: Library) -> LibraryDocument:
    return LibraryDocument(library.version, library.domain, len(library.functions), encode(library))


def decode(data: bytes) -> Library:
    """Raises BadLibrary. It runs no code from the data, and imports no plug-in."""
    if len(data) > MAX_BYTES:
        raise BadLibrary(f"a library may have {MAX_BYTES:,} bytes")
    try:
        text = data.decode("utf-8-sig")
        format = msgspec.json.decode(text, type=_Header).format
        if type(format) is not int or format != FORMAT:
            raise ValueError(f"its format is {excerpt(format)}, not {FORMAT}")
        return msgspec.json.decode(text, type=Library)
    except UnicodeError:
        cause = "it is not UTF-8"
    except RecursionError:
        cause = "it is nested too deeply"
    except (ValueError, msgspec.DecodeError) as error:
        cause = visible(f"{error!s:.300}")
    raise BadLibrary(f"not a library that this version can read: {cause}")


def load(folder: str | os.PathLike[str]) -> Library:
    """Reads the library in a folder, or in the file itself. Raises BadLibrary."""
    path = Path(folder)
    try:
        with (path / FILE if path.is_dir() else path).open("rb") as file:
            return decode(file.read(MAX_BYTES + 1))
    except FileNotFoundError:
        raise BadLibrary(
            f"there is no library in {folder}: name the folder that `synthmill learn` was given"
        ) from None
    except (OSError, BadLibrary) as error:
        raise BadLibrary(f"{folder}: {error}") from None


def save(library: Library, folder: str | os.PathLike[str]) -> Path:
    """A search may be reading the old file, so it is replaced in one step."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    draft = Path(folder, f".{FILE}.{os.getpid()}")
    draft.write_bytes(encode(library))
    return draft.replace(Path(folder, FILE))
