"""Instantiates generic operators at a few types, since a grammar has only so many non-terminals."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product

from synthmill.domains.custom.kinds import Kind

Signature = tuple[Kind, ...]  # An operator's parameters, and then its result.

_MOST_INSTANCES = 200  # Of one operator. Their number is exponential in that of its variables.


def universe(
    signatures: Sequence[Signature], task: Sequence[Kind], named: Iterable[Kind]
) -> list[Kind]:
    """The task's types, those that the language names, and their parts.

    An operator that fits none of those, such as one from `list[T]` to `list[list[T]]`, adds the
    types that it has where its variables are the simplest of the task's types.
    """
    kinds = _with_parts([*task, *named])
    simplest = [kind for kind in _with_parts(task) or kinds if not kind.args]
    needed = []
    for signature in signatures:
        if next(instances(signature, kinds), None) is None:
            variables = list(dict.fromkeys(v for kind in signature for v in kind.variables))
            choices = product(
                *[[kind for kind in simplest if variable.match(kind, {})] for variable in variables]
            )
            for choice in islice(choices, _MOST_INSTANCES):
                bindings = dict(zip(variables, choice, strict=True))
                needed += [kind.bound(bindings) for kind in _values(signature)]
    return _with_parts([*kinds, *needed])


def instances(signature: Signature, kinds: Sequence[Kind]) -> Iterator[Signature]:
    """Each way to bind the variables so that every value has one of these types."""

    def solve(open_: Sequence[Kind], bindings: dict[Kind, Kind]) -> Iterator[Signature]:
        if not open_:
            yield tuple(kind.bound(bindings) for kind in signature)
            return
        for kind in kinds:
            if open_[0].match(kind, more := dict(bindings)):
                yield from solve(open_[1:], more)

    generic = dict.fromkeys(kind for kind in _values(signature) if kind.variables)
    # A list has fewer matches than its item, so it comes first.
    return islice(solve(sorted(generic, key=lambda kind: not kind.args), {}), _MOST_INSTANCES)


def _values(signature: Signature) -> list[Kind]:
    """The types of an operator's values, and of those that its functions take and give."""
    return [own for kind in signature for own in (kind.args if kind.origin is Callable else [kind])]


def _with_parts(kinds: Iterable[Kind]) -> list[Kind]:
    return list(
        dict.fromkeys(part for kind in kinds for part in kind.parts() if not part.variables)
    )
