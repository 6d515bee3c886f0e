"""Turns a typed Python function into an operator that the search tries on the row's values."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache, cached_property
from inspect import Parameter, signature
from itertools import islice, product, takewhile
from numbers import Integral, Real
from pkgutil import resolve_name
from string import Formatter
from types import NoneType
from typing import Any, Literal, get_args, get_origin, overload

from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.numbers.exact import MOST_DIGITS, tidy
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr
from synthmill.search.program.operators import Operator
from synthmill.search.program.types import members

# The type that a program has for each type that a function may take or give.
_TYPES = {str: str, int: Decimal, float: Decimal, Decimal: Decimal, date: Moment, datetime: Moment}
# What a function may return, for each type of a program.
_RETURNS: dict[type, Any] = {str: str, Decimal: (Decimal, int, Real), Moment: date}
COST = 24
_MOST_PROPOSED = 1000
# An export gives null for these errors, and lets any other through.
FAILURES = ArithmeticError, LookupError, RecursionError, ValueError
_MOST_SIZE = 1000  # A width or a count in a saved program could otherwise fill the memory.

# For each example, the values of a function's sources, and then the whole output.
Examples = Sequence[tuple[Any, ...]]
Proposer = Callable[[Examples], Iterable[tuple[Any, ...]]]


@dataclass(frozen=True, eq=False)
class Function:
    """A function's first parameters are its *sources*, which come from the row. The others are
    constants: they are keyword-only, or have a `Literal` type.
    """

    function: Callable[..., Any]
    words: str  # It has a field for each argument.
    sources: tuple[Any, ...]  # Their types, as the function has them.
    is_variadic: bool  # It takes any number of cells.
    constants: tuple[Parameter, ...]
    result: Any
    cost: int
    propose: Proposer | None
    # If true, it is tried only where an output has a word or a number that its row lacks.
    invents: bool

    def __call__(self, *args: Any, **constants: Any) -> Any:
        return self.function(*args, **constants)

    def __reduce__(self) -> tuple[Any, ...]:
        """In its module, this object has taken the name by which its function would be pickled."""
        return resolve_name, (f"{self.function.__module__}:{self.name}",)

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def takes(self) -> tuple[Any, ...]:
        return tuple(_TYPES[each] for each in self.sources)

    @cached_property
    def gives(self) -> Any:
        return _TYPES[self.result]

    @property
    def may_give_none(self) -> bool:
        return NoneType in members(signature(self.function, eval_str=True).return_annotation)

    @cached_property
    def _constant_names(self) -> list[str]:
        return [each.name for each in self.constants]

    @cached_property
    def _constant_types(self) -> list[Any]:
        return [_constant_type(each.annotation) for each in self.constants]

    @cached_property
    def _options(self) -> list[tuple[Any, ...]]:
        """The values that each constant may have. There are none unless its type is a `Literal`."""
        return [get_args(each.annotation) for each in self.constants]

    def arguments(self, examples: Examples) -> Iterable[tuple[Any, ...]]:
        """The values of the constants that are worth trying."""
        if not self.propose:
            return product(*self._options)
        try:
            found = dict.fromkeys(islice(self.propose(examples), _MOST_PROPOSED))
        except (Exception, SystemExit):  # As for `run`, the examples may be of any other job.
            return ()
        types = self._constant_types
        if all(isinstance(own, tuple) and [*map(type, own)] == types for own in found):
            return found
        _warn(f"{self.name}'s `propose` must give tuples of its constants, so it isn't tried")
        return ()

    def constant_at(self, position: int) -> Parameter | None:
        """The constant that its operator takes at this position, unless a source is there."""
        place = position if self.is_variadic else position - len(self.sources)
        return self.constants[place] if 0 <= place < len(self.constants) else None

    def allows(self, constants: Iterable[Any]) -> bool:
        return all(map(_is_allowed, self._options, constants))

    def operator(self) -> Operator:
        """A variadic function's operator takes its constants first."""
        fixed = self._constant_types
        if not self.is_variadic:
            return Operator(
                self.name, self.run, self._price, signature=([*self.takes, *fixed], self.gives)
            )

        def run(*args: str) -> str:
            return self.run(*args[len(fixed) :], *args[: len(fixed)])  # type: ignore[no-any-return]

        return Operator(self.name, run, self._price)

    def run(self, *args: Any) -> Any:
        """Calls the function with a program's values. It gives None, or raises, for no output."""
        count = len(args) - len(self.constants)
        types = self.sources * count if self.is_variadic else self.sources
        values, given = list(map(_for_function, args[:count], types)), args[count:]
        if None in values or count < 1 or (given and not self.allows(given)):
            return NO_OUTPUT
        constants = dict(zip(self._constant_names, given, strict=False)) if given else {}
        try:
            if (value := self.function(*values, **constants)) is None:
                return NO_OUTPUT
            if isinstance(value, _RETURNS[self.gives]) and not isinstance(value, bool):
                return _for_program(value)
        except (Exception, SystemExit):  # The search tries it on cells that it isn't meant for.
            return NO_OUTPUT
        returned, meant = type(value).__name__, self.result.__name__
        _warn(f"{self.name} returned {returned} and not {meant}, which counts as no output")
        return NO_OUTPUT

    def _price(self, *args: Expr) -> int:
        """A constant costs about a unit for each of its characters."""
        constants = (arg.value for arg in args if isinstance(arg, Const))
        return self.cost + sum(min(len(str(each)), 8) for each in constants)


@cache
def _warn(fault: str) -> None:
    """Tells of each fault once in a process."""
    logging.getLogger(__name__).warning("the conversion %s", fault)


def _constant_type(annotation: Any) -> Any:
    return type(get_args(annotation)[0]) if get_origin(annotation) is Literal else annotation


def _is_allowed(options: tuple[Any, ...], value: Any) -> bool:
    if options:
        return value in options
    return (len(value) if isinstance(value, str) else abs(value)) <= _MOST_SIZE


def _for_function(value: Any, type: Any) -> Any:
    """None if the value doesn't have the type, as a number with a fraction is no `int`."""
    if type is int:
        return int(value) if value == value.to_integral_value() else None
    if type in (date, datetime):
        at = value.at if type is datetime else value.at.date()
        return at if value.known.startswith("ymd") else None
    return float(value) if type is float else value


def _for_program(value: Any) -> Any:
    match value:
        case str():  # Encoding refuses half of a surrogate pair, which no file can hold.
            return value if type(value) is str and value.isascii() else value.encode().decode()
        case datetime():
            return Moment(value.replace(tzinfo=None, microsecond=0), "ymdHMS")
        case date():
            return Moment(datetime.combine(value, time()), "ymd")
        case Decimal():
            number = value
        case _:  # NumPy's numbers count too.
            number = Decimal(int(value) if isinstance(value, Integral) else repr(float(value)))
    is_usable = number.is_finite() and abs(number.adjusted()) <= MOST_DIGITS
    return tidy(number) if is_usable else NO_OUTPUT


@overload
def conversion(words: Callable[..., Any], /) -> Function: ...
@overload
def conversion(
    words: str = "", /, *, cost: int = ..., propose: Proposer | None = ..., invents: bool = ...
) -> Callable[[Callable[..., Any]], Function]: ...
def conversion(
    words: Any = "", /, *, cost: int = COST, propose: Proposer | None = None, invents: bool = False
) -> Any:
    """Decorates a function, with or without these arguments. Raises TypeError if it won't do.

    `propose` is needed for constants whose type is no `Literal`.
    """

    def define(function: Callable[..., Any]) -> Function:
        found, name = signature(function, eval_str=True), function.__name__
        parameters = list(found.parameters.values())
        if type(cost) is not int or cost < 1:
            raise TypeError(f"{name}'s cost must be a positive int")
        sources = list(takewhile(lambda each: not _is_constant(each), parameters))
        constants = tuple(parameters[len(sources) :])
        results = [each for each in members(found.return_annotation) if each is not NoneType]
        types = tuple(each.annotation for each in sources)
        is_variadic = any(each.kind is Parameter.VAR_POSITIONAL for each in sources)
        if not sources or len(results) != 1 or not {*types, *results} <= _TYPES.keys():
            raise TypeError(f"{name} must take and give str, int, float, Decimal, date or datetime")
        is_listed = all(get_origin(each.annotation) is Literal for each in constants)
        if not is_listed and not propose:
            raise TypeError(f"{name} needs `propose`, or a `Literal` type for each constant")
        fixed = {_constant_type(each.annotation) for each in constants}
        if not fixed <= {str, int} or (is_variadic and {*types, *fixed, *results} != {str}):
            raise TypeError(f"{name}'s constants must be str or int, and `*cells` needs all str")
        said = "" if callable(words) else words
        fields = {field for _, field, _, _ in Formatter().parse(said)} - {None}
        if not name.isidentifier() or not fields <= {*map(str, range(len(parameters)))}:
            raise TypeError(f"{name} needs a name, and words with {{0}} for its first argument")
        return Function(
            function, said, types, is_variadic, constants, results[0], cost, propose, invents
        )

    return define(words) if callable(words) else define


def _is_constant(parameter: Parameter) -> bool:
    return parameter.kind is Parameter.KEYWORD_ONLY or get_origin(parameter.annotation) is Literal
