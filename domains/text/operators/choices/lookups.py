"""The witness function for lookup tables: finds a key that recurs, and a program for each key."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, product
from operator import eq
from typing import Any

import regex

from synthmill.domains.text.operators.casing import lower, trim
from synthmill.domains.text.operators.choices.branching import LOOKUP_COST, lookup
from synthmill.domains.text.operators.choices.conditionals import has_optional_copies
from synthmill.domains.text.operators.concat import concat, constant, constant_text
from synthmill.domains.text.operators.fields import match, split
from synthmill.domains.text.operators.origins import is_copy
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.subsearch import fit_branch, narrowed
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, Input

_MOST_KEYS = 24
_MOST_LOOKUPS = 4
_MOST_UNITS = 12
_MOST_DISTINCT = 0.7  # The greatest ratio of distinct keys to rows, for keys to count as recurring.
_LONGEST_CODE = 3
_MOST_DELIMITERS = 8
_WORD = regex.compile(r"[\p{L}\p{N}\p{Sc}]")
_LONG_NUMBER = regex.compile(r"\d{5}")


def lookup_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    problem, language = deducer.problem, deducer.language
    if has_optional_copies(deducer, ceiling + LOOKUP_COST):
        return
    found = 0
    for key in sorted(_keys(deducer), key=language.cost):
        problem.budget.check()
        run = evaluator(key, language.operators)
        keys = list(map(run, problem.inputs))
        if NO_OUTPUT in keys or not 1 < len(set(keys) - {""}) <= _MOST_KEYS:
            continue
        is_code = isinstance(key, Input) and _are_codes(keys, problem.outputs, len(deducer.inputs))
        sampled = list(map(run, problem.sample))
        if not is_code and not _recurs(key, keys, sampled):
            continue
        # Most keys already fail on their first examples, whose programs other rules need anyway.
        for most in 1, len(keys):
            args = _entries(deducer, key, keys, most, ceiling - LOOKUP_COST)
            if not args or not (
                _differ_in_labels(args[1::2]) or _are_units(key, keys, sampled, args[1::2])
            ):
                break
        else:
            yield (language.term(lookup.call(key, *args), deducer.rows),)
            if (found := found + 1) == _MOST_LOOKUPS:
                return


def _recurs(key: Expr, keys: Sequence[str], sampled: Sequence[Any]) -> bool:
    """Whether the key's values repeat often enough in the sampled rows for a table to be useful."""
    others = [other for other in sampled if other is not NO_OUTPUT]
    if not 0 < len(set(others)) <= _MOST_DISTINCT * len(others):
        return False
    if isinstance(key, Input):
        return True
    # Parts of a cell, and numbers above all, recur by chance, so they need more evidence.
    are_common = 2 * sum(other in keys for other in others) > len(others)
    return len(others) - len(set(others)) > 1 and (are_common or not any(map(str.isdecimal, keys)))


def _keys(deducer: TextDeducer) -> Iterator[Expr]:
    """Candidate keys: cells, their outer fields and tokens, and pairs of adjacent cells."""
    delimiters = [literal for literal in deducer.context.literals if literal.strip()]
    for column in deducer.inputs:
        parts: list[Expr] = [column.expr, trim.call(column.expr)]
        tokens = product(("word", "letters", "digits"), (1, -1, 2))
        parts += [match.call(column.expr, Call(token), Const(n)) for token, n in tokens]
        for delimiter, n in product(delimiters[:_MOST_DELIMITERS], (1, -1, 2)):
            if all(delimiter in cell for cell in column.values[: len(deducer.problem.inputs)]):
                parts.append(split.call(column.expr, Const(delimiter), Const(n)))
        yield from parts
        yield from map(lower.call, parts[1:])
    for a, b in pairwise(deducer.inputs):
        yield concat.call(a.expr, constant.call(Const("|")), b.expr)


def _are_codes(keys: Sequence[str], outputs: Sequence[str], columns: int) -> bool:
    """Whether the table maps short codes, as `M` to `Male` or `Yes` to `1`.

    Such a table is plausible even if no key is repeated.
    """
    is_short = max(map(len, keys)) <= _LONGEST_CODE or max(map(len, outputs)) == 1
    could_be_names = columns > 1 and any(len(key) > 1 and key.istitle() for key in keys)
    return (
        is_short
        and not could_be_names
        and all(
            key.isalpha() or (len(key) == 1 and key not in "".join(outputs)) for key in keys if key
        )
    )


def _entries(
    deducer: TextDeducer, key: Expr, keys: Sequence[str], most: int, ceiling: int
) -> list[Expr]:
    """The table as a flat list of key, program, key, program. Empty if some key has no program.

    Each program fits the first so many of its key's examples.
    """
    problem, are_fixed = deducer.problem, True
    args: list[Expr] = []
    labels: list[Expr] = []
    for known in dict.fromkeys(keys):
        group = narrowed(problem, [i for i, other in enumerate(keys) if other == known][:most])
        if len(deducer.inputs) == 1 and isinstance(key, Input):
            program: Expr = constant.call(Const(group.outputs[0]))
        elif term := fit_branch(deducer, group, ceiling):
            program, ceiling = term.expr, ceiling - term.cost
        else:
            return []
        args += [Const(known), program]
        labels.append(constant.call(Const(group.outputs[0])))
        are_fixed &= len(set(group.outputs)) == 1
    # Among labels, one may happen to be in its rows too.
    if are_fixed and 2 * sum(map(eq, args[1::2], labels)) > len(labels):
        args[1::2] = labels
    return args


def _are_units(
    key: Expr, keys: Sequence[str], sampled: Sequence[Any], programs: Sequence[Expr]
) -> bool:
    """Whether the keys are a few words, such as `kg` and `g`, that say how to treat the row.

    Any first or last word would pass for a key if the programs only had to copy different parts.
    """
    pieces = [[p for p in concat.parts(each) if constant_text(p) is None] for each in programs]
    if not "".join(keys).isalpha() or len(set(map(len, pieces))) > 1:
        return False
    converts = isinstance(key, Input) or not all(map(is_copy, chain(*pieces)))
    return not pieces[0] or (converts and len(set(sampled)) <= _MOST_UNITS)


def _differ_in_labels(programs: Sequence[Expr]) -> bool:
    """Whether all the programs copy equally many pieces, and differ in constant words.

    A table of any other kind is likely to fit the keys by chance.
    """
    pieces = list(map(concat.parts, programs))
    copies = [[piece for piece in some if constant_text(piece) is None] for some in pieces]
    if len(set(map(len, copies))) > 1 or not all(map(is_copy, chain(*copies))):
        return False
    texts = [constant_text(piece) or "" for piece in chain(*pieces)]
    return any(map(_WORD.search, texts)) and not (
        copies[0] and any(map(_LONG_NUMBER.search, texts))
    )
