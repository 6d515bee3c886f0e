"""The types of a user's values, read from annotations."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, cached_property
from inspect import isabstract
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NewType, TypeVar, get_args, get_origin

from synthmill.domains.custom import freezing
from synthmill.domains.custom.freezing import Convert
from synthmill.search.program.types import FUNCTION, Type, function_parts

Bindings = Mapping["Kind", "Kind"]  # From type variables.


@dataclass(frozen=True, eq=False, repr=False)
class Kind:
    """A type, with its conversions to and from a hashable form. Each type has one such object."""

    name: str
    type: Any  # What the type checker has for it: an annotation, or a `Type` if it has `args`.
    # A class, or else `Literal`, `NewType`, `TypeVar`, `Callable`, or `...` for `tuple[T, ...]`.
    origin: Any
    freeze: Convert  # Raises TypeError for another type, and ValueError past a limit.
    thaw: Convert | None = None  # Gives a copy that the user's function may change.
    args: tuple["Kind", ...] = ()  # A function's are those of its parameters, and then its result.
    # A literal's values, the kinds that a type variable is limited to, or a NewType's base.
    options: tuple[Any, ...] = ()

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def variables(self) -> tuple["Kind", ...]:
        return tuple(dict.fromkeys(part for part in self.parts() if part.origin is TypeVar))

    @property
    def base(self) -> "Kind":
        """The kind that a NewType renames, or else this one."""
        return self.options[0].base if self.origin is NewType else self

    def parts(self) -> Iterator["Kind"]:
        """Yields this kind and every kind in it."""
        yield self
        for arg in self.args:
            yield from arg.parts()

    def bound(self, bindings: Bindings) -> "Kind":
        if not (self.args and self.variables):
            return bindings.get(self, self)
        return applied(self.origin, *(arg.bound(bindings) for arg in self.args))

    def match(self, other: "Kind", bindings: dict["Kind", "Kind"]) -> bool:
        """Adds the bindings with which this kind is the other. It may add some even if it fails."""
        if self.origin is TypeVar:
            is_allowed = other in self.options if self.options else other.origin is not Callable
            return is_allowed and bindings.setdefault(self, other) is other
        if not self.variables:
            return self is other
        return (self.origin, len(self.args)) == (other.origin, len(other.args)) and all(
            own.match(arg, bindings) for own, arg in zip(self.args, other.args, strict=True)
        )


@dataclass(frozen=True, slots=True)
class FunctionValue:
    """A function that an operator returned. Unlike a lambda, it takes and gives plain values."""

    own: Callable[..., Any]


BOOLEAN = Kind("boolean", bool, bool, freezing.boolean)
INTEGER = Kind("integer", int, int, freezing.integer)
NUMBER = Kind("number", float, float, freezing.real, float)
STRING = Kind("string", str, str, freezing.text)
SCALARS = {kind.type: kind for kind in (BOOLEAN, INTEGER, NUMBER, STRING)}


def kind_of(annotation: Any) -> Kind:
    """Raises TypeError for a type that a search can't hold."""
    origin, args = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return kind_of(args[0])
    if origin is list and len(args) == 1:
        return applied(list, kind_of(args[0]))
    if origin is Literal:
        return _literal(annotation)
    if isinstance(annotation, NewType):
        return _new_type(annotation)
    if isinstance(annotation, TypeVar):
        return _variable(annotation)
    own: Any = origin or annotation
    if not isinstance(own, type) or own.__hash__ is None or _is_vague(own):
        raise TypeError(
            f"{annotation} is not supported: use bool, int, float, str, list[…], tuple[…], a "
            "hashable class, Literal, NewType, TypeVar or Callable[[…], …]"
        )
    if annotation is Callable or origin is Callable:
        args = function_parts(annotation) if args and args[0] else ()
    elif own is tuple and args and args[1:] in ((...,), ()):  # People write `tuple[int]` for both.
        origin, args = ..., args[:1]
    try:
        if args:
            return applied(origin, *map(kind_of, args))
    except TypeError:
        if getattr(annotation, "__parameters__", ()):
            raise
    # The search doesn't look inside any other class, so it needn't support what the class holds.
    return SCALARS.get(annotation) or _class(annotation)


def _is_vague(own: Any) -> bool:
    """Types are matched exactly, so a `Sequence` parameter would never be given a list."""
    is_abstract = own.__module__ in ("collections.abc", "numbers") and own is not Callable
    return is_abstract or own in (Any, object, NoneType, UnionType)


@cache
def _class(annotation: Any) -> Kind:
    own = get_origin(annotation) or annotation
    name = own.__qualname__ if own is annotation else str(annotation)
    origin = object if own in (tuple, Callable) else own  # These two would promise `args`.
    return Kind(name, annotation, origin, freezing.instance_of(own))


@cache
def applied(origin: Any, *args: Kind) -> Kind:
    """The kind of `origin[*args]`."""
    freeze: Convert
    thaw: Convert | None = None
    if origin is Callable:
        head, is_callable = FUNCTION, freezing.instance_of(origin)
        name = f"Callable[{list(args[:-1])}, {args[-1]}]"
        freeze, thaw = lambda value: FunctionValue(is_callable(value)), attrgetter("own")
    elif origin is list or origin is ...:
        own, each = list if origin is list else tuple, args[0].thaw
        head, freeze = "list" if own is list else "sequence", freezing.sequence_of(args[0].freeze)
        name = f"{args[0]} {head}"
        thaw = (lambda value: own(map(each, value))) if each else list if own is list else None
    elif origin is tuple:
        head, name = "tuple", f"({', '.join(map(str, args))}) tuple"
        freeze = _each_of([arg.freeze for arg in args])
        thaw = _each_of([arg.thaw for arg in args]) if any(arg.thaw for arg in args) else None
    else:
        head, freeze = f"{origin.__module__}.{origin.__qualname__}", freezing.instance_of(origin)
        name = f"{origin.__qualname__}{list(args)}"
    return Kind(name, Type(head, tuple(arg.type for arg in args)), origin, freeze, thaw, args)


def _each_of(converters: list[Any]) -> Convert:
    def convert(value: Any) -> Any:
        if not isinstance(value, (tuple, list)) or len(value) != len(converters):
            raise TypeError(f"{value!r:.60} is no tuple of {len(converters)}")
        items = [own(it) if own else it for own, it in zip(converters, value, strict=True)]
        return getattr(value, "_make", tuple)(items)  # A named tuple keeps its class.

    return convert


@cache
def _literal(annotation: Any) -> Kind:
    options = get_args(annotation)
    if any(type(option) not in (bool, int, str) for option in options):
        hint = ": use the Enum itself" * any(isinstance(option, Enum) for option in options)
        raise TypeError(f"{annotation} may only have booleans, integers and strings{hint}")
    if len(set(options)) < len(options):
        raise TypeError(f"{annotation} has two values that are equal")
    # Python takes any order for the same type, and a saved program must find it by its name.
    options = tuple(sorted(options, key=repr))
    name = f"Literal{list(options)}"
    return Kind(name, annotation, Literal, freezing.among(options), options=options)


@cache
def _new_type(annotation: Any) -> Kind:
    base = kind_of(annotation.__supertype__)
    if base.variables or base.origin is Callable:
        raise TypeError(f"{annotation.__name__} may not rename a function or a generic type")
    own = replace(base, name=annotation.__name__, type=annotation, origin=NewType)
    return replace(own, args=(), options=(base,))


@cache
def _variable(annotation: Any) -> Kind:
    """A bound such as a protocol says nothing of how values are held, so any type is tried."""
    bound = annotation.__bound__
    is_open = bound is None or getattr(bound, "_is_protocol", False) or isabstract(bound)
    options = tuple(map(kind_of, annotation.__constraints__ or (() if is_open else [bound])))
    if not options:
        return Kind(annotation.__name__, annotation, TypeVar, freezing.anything)
    if any(option.variables or option.origin is Callable for option in options):
        raise TypeError(f"{annotation.__name__} may not stand for a function or a generic type")
    # An operator is one function for all its types, so the value's own class must tell them apart.
    by_class = {_held_as(option): option for option in options}
    if any(option.thaw and by_class[_held_as(option)] is not option for option in options):
        raise TypeError(f"the types of {annotation.__name__} are too alike: write two operators")

    def freeze(value: Any) -> Any:
        for option in by_class.get(type(value)), *options:
            with suppress(TypeError):
                if option:
                    return option.freeze(value)
        raise TypeError(f"{value!r:.60} has another type")

    def thaw(value: Any) -> Any:
        option = by_class.get(float if isinstance(value, float) else type(value))
        return option.thaw(value) if option and option.thaw else value

    thaws = any(option.thaw for option in options)
    return Kind(
        annotation.__name__, annotation, TypeVar, freeze, thaw if thaws else None, (), options
    )


def _held_as(kind: Kind) -> Any:
    return tuple if kind.base.origin in (list, ...) else kind.base.origin
