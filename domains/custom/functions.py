"""A user's functions, as operators and witness functions. An exception only rules out a term."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from inspect import Parameter, isfunction, signature
from itertools import islice
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from synthmill.domains.custom.calls import Stopped, guarded, thawing
from synthmill.domains.custom.kinds import Kind, kind_of
from synthmill.search.deduction.spec import ANYTHING
from synthmill.search.program.witness import Chain, Witness

MAX_PARAMETERS = 16
_MOST_CASES = 1000  # An inverse may go on for ever.


@dataclass(eq=False)
class Function:
    name: str
    own: Callable[..., Any]
    parameters: dict[str, Kind]
    result: Kind
    is_commutative: bool
    inverses: "list[UserInverse]" = field(default_factory=list)

    @classmethod
    def of(
        cls, own: Callable[..., Any], is_commutative: bool, name: str | None = None
    ) -> "Function":
        hints = get_type_hints(own)
        names = _parameters(own) if hints or isfunction(own) else []  # A built-in may not say.
        if missing := [each for each in (*names, "return") if each not in hints]:
            raise TypeError(f"{own.__name__} needs a type annotation for {', '.join(missing)}")
        result = hints["return"]
        if get_origin(result) in (Union, UnionType):
            result = Union[tuple(t for t in get_args(result) if t is not NoneType)]  # noqa: UP007
        try:
            parameters = {each: kind_of(hints[each]) for each in names}
            return cls(name or own.__name__, own, parameters, kind_of(result), is_commutative)
        except TypeError as error:
            raise TypeError(f"in {own.__name__}, {error}") from None

    @property
    def signature(self) -> tuple[Kind, ...]:
        return *self.parameters.values(), self.result

    def guarded(self) -> Callable[..., Any]:
        return guarded(self.own, [*self.parameters.values()], self.result.freeze)


class UserInverse:
    """A function given to `Language.inverse`, from the output and some arguments to the others."""

    def __init__(self, own: Callable[..., Any], function: Function) -> None:
        self.own, names = own, list(function.parameters)
        known = _parameters(own)[1:]
        if not _parameters(own) or not set(known) < set(names):
            raise TypeError(
                f"an inverse of {function.name}({', '.join(names)}) takes the output, and "
                "then any of those parameters by name, but not all"
            )
        self.known = [names.index(name) for name in known]
        self.unknown = [place for place in range(len(names)) if place not in self.known]
        self._kinds = list(function.parameters.values())
        # No inverse can give a lambda, so the search tries its own.
        values = [place for place in self.unknown if self._kinds[place].origin is not Callable]
        self._lambdas = [place for place in self.unknown if values and place not in values]
        self.unknown = values or self.unknown
        self._run = thawing(own, [function.result, *(self._kinds[i] for i in self.known)])

    def cases(self, output: Any, *known: Any) -> Iterator[tuple[Any, ...]]:
        """Values for the unknown arguments. It raises what the user's function does."""
        given = self._run(output, *known)
        for case in given if isinstance(given, Iterator) else [given] * (given is not None):
            is_one = len(self.unknown) == 1 or case is ANYTHING
            values = [case] * len(self.unknown) if is_one else case
            yield tuple(
                value if value is ANYTHING else self._kinds[place].freeze(value)
                for place, value in zip(self.unknown, values, strict=True)
            )

    def chain(self, variants: Callable[[Any], Iterable[Any]]) -> Chain:
        """One witness function for each unknown argument. Nothing vouches for a user's inverse.

        `variants` gives the values to try for each one that the inverse gives.
        """
        solved = (
            Witness(place, partial(self._options, variants, number), is_complete=False)
            for number, place in enumerate(self.unknown)
        )
        given = map(Witness, (*self.known, *self._lambdas))
        return Chain((*given, *solved), rarity=2, is_sound=False)

    def _options(self, variants: Any, number: int, output: Any, *earlier: Any) -> Iterator[Any]:
        known, chosen = earlier[: len(self.known)], earlier[len(self.known) + len(self._lambdas) :]
        try:
            for count, case in enumerate(islice(self.cases(output, *known), _MOST_CASES), 1):
                if all(it is ANYTHING or it == to for it, to in zip(case, chosen, strict=False)):
                    yield from variants(case[number])
                if count == _MOST_CASES:
                    yield ANYTHING
        except Stopped as stopped:
            if stopped.error:
                raise stopped.error from None
        except Exception:
            return


def _parameters(function: Callable[..., Any]) -> list[str]:
    parameters = signature(function).parameters
    plain = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD
    if len(parameters) > MAX_PARAMETERS or any(p.kind not in plain for p in parameters.values()):
        raise TypeError(
            f"{function.__name__} may only have up to {MAX_PARAMETERS} plain parameters"
        )
    return list(parameters)
