"""Finds the functions that would most shorten some programs.

This is Stitch's corpus-guided top-down search with branch-and-bound (Bowers et al. 2023). A partial
body keeps the places where it matches, and its next hole becomes whatever is found there, or a
parameter. Where the matches use variables that the body binds, the parameter is a function of them.
Each level of the search is cut to a beam, which only large corpora fill.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import count
from math import inf, log2
from operator import attrgetter
from typing import NamedTuple

from synthmill.search.library.description import ANY, Code, Counts, surcharge
from synthmill.search.library.functions import Function, parameter
from synthmill.search.library.trees import Forest, Head, Tree, expression

_MOST_PARAMETERS, _MOST_ARGUMENTS, _LARGEST_BODY = 3, 3, 40
_MOST_SIGNATURES = 16  # One hole tries this many choices of variables, which is all in 4 or fewer.
_PROPOSALS = 12
_BEAM, _WORK_FOR_A_BODY = 8000, 8  # A level's work is counted in matches.
_OPTIMISM = 0.1  # The beam expects a body to gain this share of what its holes hold.
_BITS_FOR_A_PARAMETER = 2
_LAST = 1 << 60  # A parameter's place in the order of heads.


@dataclass(slots=True, eq=False)
class _Site:
    """One place in one program."""

    tree: Tree
    parts: "tuple[_Site, ...]"  # In reverse, as a stack has them.
    bits: float  # Those of its head.
    total: float  # Those of the whole tree.


class _Program(NamedTuple):
    task: int
    slack: float  # How many bits longer it is than its task's best.


# A program, the site of the call, the sites of the holes, the arguments, the bits saved so far, the
# most that can be saved, and a bit for each step that took a commutative call's parts in reverse.
# It is a plain tuple because a search makes very many.
_Match = tuple[_Program, _Site, tuple[_Site, ...], tuple[Tree, ...], float, float, int]


class _Hole(NamedTuple):
    depth: int  # The number of variables that the body binds around it.
    # Of a body and its mirror image, only the one whose heads are in order is built.
    is_first_of_two: bool = False
    lowest_head: int = 0


class _Use(NamedTuple):
    parameter: int
    variables: tuple[int, ...]


class _Body(NamedTuple):
    steps: tuple[Head | _Use, ...]  # In preorder.
    holes: tuple[_Hole, ...]  # The last is filled next.
    arities: tuple[int, ...]
    bits: float
    matches: list[_Match]


class _Scored(NamedTuple):
    body: _Body
    tasks: tuple[int, ...]
    saving: float
    bound: float
    priority: float


def proposals(
    forest: Forest, code: Code, counts: Counts, tasks: Sequence[Sequence[Tree]], weight: float
) -> list[Function]:
    """Returns nameless functions, the most promising first.

    `counts` is of each task's first program, and `weight` multiplies the bits of a definition.
    """
    level = [_Body((), (_Hole(0),), (), 0, _everywhere(code, counts, tasks))]
    best: dict[tuple[int, ...], _Scored] = {}  # Bodies that match in the same tasks are much alike.
    floor = 0.0
    for _ in range(_LARGEST_BODY):
        partial = []
        for body in (child for parent in level for child in _children(forest, parent)):
            if (new := _scored(body, weight)) and new.bound > floor:
                if body.holes:
                    partial.append(new)
                elif new.saving > best.setdefault(new.tasks, new).saving:
                    best[new.tasks] = new
        top = nlargest(_PROPOSALS, best.values(), attrgetter("saving"))
        floor = top[-1].saving if len(top) == _PROPOSALS else 0
        level, work = [], 0
        for each in sorted(partial, key=attrgetter("priority"), reverse=True):
            # Each commutative call may double the matches, so one body could exceed any limit.
            if work < _BEAM and each.bound > floor and len(each.body.matches) <= 2 * _BEAM:
                level.append(each.body)
                work += len(each.body.matches) + _WORK_FOR_A_BODY
    return [_function(forest, each.body) for each in top]


def _everywhere(code: Code, counts: Counts, tasks: Sequence[Sequence[Tree]]) -> list[_Match]:
    """The matches of a body that is only a hole."""
    price, matches = code.pricer(counts), list[_Match]()

    def site(tree: Tree, type: Hashable, scope: int, calls: list[tuple[_Site, float]]) -> _Site:
        bits, once = price(tree, type, scope)
        places = zip(tree.parts, code.places(tree.head, type), strict=False)
        parts = [site(part, own, scope + tree.head.binds, calls) for part, own in places]
        new = _Site(tree, tuple(parts[::-1]), bits, bits + sum([part.total for part in parts]))
        if parts and not tree.head.binds:
            calls.append((new, once))
        return new

    for task, trees in enumerate(tasks):
        shortest = None
        for tree in trees:
            calls: list[tuple[_Site, float]] = []
            total = site(tree, ANY, 0, calls).total
            shortest = shortest or total
            program = _Program(task, max(total - shortest, 0))
            matches += [(program, s, (s,), (), -once, s.total - once, 0) for s, once in calls]
    return matches


def _children(forest: Forest, body: _Body) -> Iterator[_Body]:
    """The bodies that have one more hole filled."""
    *rest, hole = body.holes

    def child(step: Head | _Use, bits: float, matches: list[_Match]) -> _Body:
        holes, arities = list(rest), body.arities
        if hole.is_first_of_two:
            holes[-1] = _Hole(hole.depth, False, step.number if type(step) is Head else _LAST)
        if isinstance(step, Head):
            inner = hole.depth + step.binds
            holes += [_Hole(inner, step.commutes and place == 1) for place in range(step.arity)]
        elif step.parameter == len(arities):
            arities += (len(step.variables),)
        return _Body((*body.steps, step), tuple(holes), arities, body.bits + bits, matches)

    for head, (bits, matches) in _by_head(body).items():
        if head.number >= hole.lowest_head and (
            head.variable is None or head.variable < hole.depth
        ):
            yield child(head, bits, matches)
    if body.steps and not body.matches[0][2][-1].tree.head.binds:
        for use, matches in _by_parameter(forest, body).items():
            yield child(use, _BITS_FOR_A_PARAMETER, matches)


def _by_head(body: _Body) -> dict[Head, tuple[float, list[_Match]]]:
    """For each head that the next hole matches, its bits and the matches that are left."""
    found: dict[Head, tuple[float, list[_Match]]] = {}
    flip = 1 << len(body.steps)
    for program, root, holes, args, saved, bound, flips in body.matches:
        site, rest = holes[-1], holes[:-1]
        if (head := site.tree.head).can_be_shared:
            _, own = found.get(head) or found.setdefault(head, (site.bits, []))
            parts, saved = site.parts, saved + site.bits
            own.append((program, root, rest + parts, args, saved, bound, flips))
            if head.commutes and parts[0].tree is not parts[1].tree:
                own.append((program, root, rest + parts[::-1], args, saved, bound, flips | flip))
    return found


def _by_parameter(forest: Forest, body: _Body) -> dict[_Use, list[_Match]]:
    found, depth = defaultdict[_Use, list[_Match]](list), body.holes[-1].depth
    masks: set[int] = set()  # Each has a bit for the variables that some matches use.
    for used in {match[2][-1].tree.free % (1 << depth) for match in body.matches}:
        unions = {used, *(used | other for other in masks)}
        masks |= {mask for mask in unions if mask.bit_count() <= _MOST_ARGUMENTS}
    for mask in sorted(masks)[:_MOST_SIGNATURES]:
        variables = tuple(index for index in reversed(range(depth)) if mask >> index & 1)
        uses = [_Use(index, variables) for index in range(len(body.arities) + 1)]
        fresh: list[_Match] = []
        for program, root, holes, args, saved, bound, flips in body.matches:
            site, rest = holes[-1], holes[:-1]
            if arg := forest.abstracted(site.tree, depth, variables):
                fresh.append((program, root, rest, (*args, arg), saved, bound - site.total, flips))
                if arg in args:
                    again = program, root, rest, args, saved + site.total, bound, flips
                    found[uses[args.index(arg)]].append(again)
        # An argument that never varies is better off in the body.
        first = fresh[0][3][-1]
        is_fixed = first.can_be_shared and not first.free and all(m[3][-1] is first for m in fresh)
        if len(body.arities) < _MOST_PARAMETERS and not is_fixed:
            found[uses[-1]] = fresh
    return found


def _scored(body: _Body, weight: float) -> _Scored | None:
    """Estimates what a body saves, as if no two of its matches overlapped. Two tasks must match."""
    if body.matches[0][0].task == body.matches[-1][0].task:
        return None
    programs: list[tuple[_Program, int, float, float]] = []
    last, last_root, calls, saving, most = None, None, 0, 0.0, 0.0
    for program, root, _, _, saved, bound, _ in body.matches:
        if program is not last:
            if last:
                programs.append((last, calls, saving, most))
            last, last_root, calls, saving, most = program, root, 1, saved, bound
        elif root is not last_root:
            last_root, calls, saving, most = root, calls + 1, saving + saved, most + bound
    assert last
    programs.append((last, calls, saving, most))
    tasks = tuple({program.task: None for program, *_ in programs})
    # The more often a function is called, the fewer bits a call takes.
    uses = sum([each[1] for each in programs]) * len(tasks) / len(programs)
    bonus = log2(uses) - surcharge(len(body.arities))
    savings, bounds = dict.fromkeys(tasks, -inf), dict.fromkeys(tasks, 0.0)
    for (task, slack), calls, saving, most in programs:
        change = calls * bonus - slack
        savings[task] = max(savings[task], saving + change, 0 if slack else -inf)
        bounds[task] = max(bounds[task], most + change)
    saving, most = (sum(each.values()) - weight * body.bits for each in (savings, bounds))
    priority = saving + _OPTIMISM * (most - saving)
    return _Scored(body, tasks, saving, most if body.holes else saving, priority)


def _function(forest: Forest, body: _Body) -> Function:
    """Commutative calls get the order of one match, since a SyGuS grammar may allow no other."""
    steps, flips = zip(count(), body.steps), body.matches[0][-1]

    def tree() -> Tree:
        number, step = next(steps)
        if isinstance(step, _Use):
            head = forest.call(parameter(step.parameter).operator, len(step.variables))
            return forest.tree(head, tuple(map(forest.variable, step.variables)))
        parts = tuple([tree() for _ in range(step.arity)])
        return forest.tree(step, parts[::-1] if flips >> number & 1 else parts)

    return Function("", body.arities, expression(tree()))
