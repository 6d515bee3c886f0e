"""Calls a user's function on frozen values. Whatever it raises, the call just has no output."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any

from synthmill.domains.custom.freezing import Convert, anything
from synthmill.domains.custom.kinds import FunctionValue, Kind
from synthmill.search.program.expression import NO_OUTPUT
from synthmill.search.program.fuel import ITEM_SIZE, size

# One call of an operator may call its lambdas this often, and more for each item of its arguments.
MOST_CALLS, CALLS_AN_ITEM = 10_000, 100


class Stopped(BaseException):
    """Unwinds an operator whose lambda gave no output. `except Exception` doesn't catch it."""

    def __init__(self, error: Exception | None = None) -> None:
        self.error = error  # The engine's, such as for a spent budget. It must be raised again.


def guarded(own: Callable[..., Any], kinds: Sequence[Kind], freeze: Convert) -> Callable[..., Any]:
    """The usual numbers of arguments have their own copies, since unpacking is slow."""
    if any(kind.origin is Callable for kind in kinds):
        return _with_lambdas(own, kinds, freeze)
    run = thawing(own, kinds)
    first, second, *_ = *(kind.thaw for kind in kinds), None, None

    def on_one(a: Any) -> Any:
        try:
            return freeze(own(first(a) if first else a))
        except (Exception, Stopped):
            return NO_OUTPUT

    def on_two(a: Any, b: Any) -> Any:
        try:
            return freeze(own(first(a) if first else a, second(b) if second else b))
        except (Exception, Stopped):
            return NO_OUTPUT

    def on_any(*args: Any) -> Any:
        try:
            return freeze(run(*args))
        except (Exception, Stopped):
            return NO_OUTPUT

    return on_one if len(kinds) == 1 else on_two if len(kinds) == 2 else on_any


def thawing(function: Callable[..., Any], kinds: Sequence[Kind]) -> Callable[..., Any]:
    thaws = [_plain_alone(kind) if kind.origin is Callable else kind.thaw for kind in kinds]
    if not any(thaws):
        return function
    return lambda *args: function(*[t(a) if t else a for t, a in zip(thaws, args, strict=True)])


class Lambdas:
    """Hands the lambdas of one call to its operator as plain functions, and counts their calls."""

    __slots__ = "_args", "error", "has_stopped", "left"

    def __init__(self, args: Sequence[Any]) -> None:
        self._args, self.has_stopped = args, False
        self.left: float = MOST_CALLS
        self.error: Exception | None = None

    def stop(self, error: Exception | None = None) -> Stopped:
        """An operator may catch even `Stopped`, so this is remembered."""
        self.has_stopped, self.error = True, self.error or error
        return Stopped(error)

    def extend(self) -> None:
        """Few calls get this far, so the arguments are only measured now."""
        self.left, self._args = CALLS_AN_ITEM * sum(map(size, self._args)) // ITEM_SIZE, ()
        if not self.left:
            raise self.stop()


def plain_function(kind: Kind) -> Callable[[Any, Lambdas], Callable[..., Any]]:
    """Gives what turns an argument of this function type into a plain Python function."""
    *params, result = kind.args
    thaw, count = result.thaw, len(params)
    # Such a value is checked once it is part of the operator's result.
    freezes = [None if each.freeze is anything else each.freeze for each in params]
    is_frozen = not any(freezes)

    def plain(function: Any, lambdas: Lambdas) -> Callable[..., Any]:
        if type(function) is FunctionValue:
            return function.own

        def call(*args: Any) -> Any:
            if lambdas.left <= 0:
                lambdas.extend()
            lambdas.left -= 1
            if len(args) != count:
                raise TypeError(f"a {kind} can't take {len(args)} arguments")
            if not is_frozen:
                args = tuple([f(a) if f else a for f, a in zip(freezes, args, strict=True)])
            try:
                value = function(*args)
            except Exception as error:
                # A TypeError means that the operator passed a value that can't be hashed.
                raise lambdas.stop(None if isinstance(error, TypeError) else error) from None
            if value is NO_OUTPUT:
                raise lambdas.stop()
            return thaw(value) if thaw else value

        return call

    return plain


def _plain_alone(kind: Kind) -> Convert:
    """For an inverse, whose calls of a lambda are counted apart from any operator's."""
    plain = plain_function(kind)
    return lambda function: plain(function, Lambdas(()))


def _with_lambdas(
    own: Callable[..., Any], kinds: Sequence[Kind], freeze: Convert
) -> Callable[..., Any]:
    functions = [(i, plain_function(k)) for i, k in enumerate(kinds) if k.origin is Callable]
    values = [(i, k.thaw) for i, k in enumerate(kinds) if k.thaw and k.origin is not Callable]

    def call(*args: Any) -> Any:
        lambdas, given = Lambdas(args), list(args)
        try:
            for place, plain in functions:
                given[place] = plain(args[place], lambdas)
            for place, thaw in values:
                given[place] = thaw(args[place])
            value = freeze(own(*given))
        except (Exception, Stopped):
            value = NO_OUTPUT
        lambdas.left = inf  # The result may hold a lambda, which must go on giving the same values.
        if lambdas.error:
            raise lambdas.error
        return NO_OUTPUT if lambdas.has_stopped else value

    return call
