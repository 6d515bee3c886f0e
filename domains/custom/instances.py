"""Instantiates generic operators at a few types, since a grammar has only so many non-terminals."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from synthmill.domains.custom.kinds import Kind

Signature = tuple[Kind, ...]  # An operator's parameters, and then its result.

_MOST_INSTANCES = 200  # Of one operator. Their number is exponential in that of its variables.


def universe(
    signatures: Sequence[Signature], task: Sequence[Kind], named: Iterable[Kind]
) -> list[Kind]:
    """The task's types, those that the language names, their parts, and what operators then need.

    An operator that takes and gives the task's types adds those of its lambdas. One that fits no
    type so far, such as one from `list[T]` to `list[list[T]]`, adds what it gives for the task's.
    Failing that, its variables become the simplest of them.
    """
    own = _with_parts(task)
    kinds, simplest = [*own, *named], [kind for kind in own if not kind.args]
    for signature in signatures:
        for found in _solutions([kind for kind in signature if kind.origin is not Callable], own):
            kinds += [kind.bound(found) for kind in _values(signature)]
        for kind in _values(signature):  # A variable that lists its types has named them.
            options = [option for variable in kind.variables for option in variable.options]
            kinds += [kind.bound(found) for found in _solutions(kind.variables, options)]
    kinds = _with_parts(kinds)
    for is_forward in True, False:
        needed: list[Kind] = []
        for signature in signatures:
            if next(instances(signature, kinds), None) is None:
                params = [kind for kind in signature[:-1] if kind.origin is not Callable]
                for found in _solutions(params if is_forward else [], own):
                    open_ = [v for kind in signature for v in kind.variables if v not in found]
                    for rest in _solutions(open_, simplest):
                        needed += [kind.bound(found | rest) for kind in _values(signature)]
        kinds = _with_parts([*kinds, *needed[:_MOST_INSTANCES]])
    return kinds


def instances(signature: Signature, kinds: Sequence[Kind]) -> Iterator[Signature]:
    """Each way to bind the variables so that every value has one of these types."""
    for found in _solutions(_values(signature), kinds):
        yield tuple(kind.bound(found) for kind in signature)


def may_leave(signature: Signature, kinds: Sequence[Kind]) -> bool:
    """Whether an operator can give some other type, for arguments that have these."""
    *params, result = signature
    if not result.variables:
        return False
    results = [result.bound(found) for found in _solutions(_values(tuple(params)), kinds)]
    return any(own not in kinds for own in _values(tuple(results)))


def _solutions(patterns: Sequence[Kind], kinds: Sequence[Kind]) -> Iterator[dict[Kind, Kind]]:
    def solve(open_: Sequence[Kind], bindings: dict[Kind, Kind]) -> Iterator[dict[Kind, Kind]]:
        if not open_:
            yield bindings
            return
        for kind in kinds:
            if open_[0].match(kind, more := dict(bindings)):
                yield from solve(open_[1:], more)

    generic = dict.fromkeys(kind for kind in patterns if kind.variables)
    # A list has fewer matches than its item, so it comes first.
    return islice(solve(sorted(generic, key=lambda kind: not kind.args), {}), _MOST_INSTANCES)


def _values(signature: Signature) -> list[Kind]:
    """The types of an operator's values, and of those that its functions take and give."""
    return [own for kind in signature for own in (kind.args if kind.origin is Callable else [kind])]


def _with_parts(kinds: Iterable[Kind]) -> list[Kind]:
    return list(
        dict.fromkeys(part for kind in kinds for part in kind.parts() if not part.variables)
    )
