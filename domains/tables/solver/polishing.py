"""Makes a pipeline that the search has built into the one that a person would write."""

from functools import reduce
from itertools import pairwise

from msgspec.structs import replace

from synthmill.domains.tables.operators import steps as s

_TAKE_ALL = s.Fold, s.Transpose, s.Promote, s.Demote, s.Distinct, s.Union


def pruned(pipeline: s.Pipeline, is_read: set[str] | None = None) -> s.Pipeline:
    """Without the optional columns that nothing reads. By default its whole result is read."""
    # Either only the `live` columns are read from here on, or else all but the `dead` ones are.
    live, dead, steps = is_read, set[str](), list[s.Step]()

    def is_live(name: str) -> bool:
        return name not in dead if live is None else name in live

    removed: set[str] = set()
    for step in reversed(pipeline.steps):
        match step:
            case s.Compute(name) | s.Window(name) if not is_live(name):
                removed.add(name)
                continue
            case s.FillDown(names):
                if not (step := s.FillDown(tuple(filter(is_live, names)))).columns:
                    continue
            case s.Group(per, aggregates):
                removed.update(each.name for each in aggregates if not is_live(each.name))
                step = s.Group(per, tuple(each for each in aggregates if is_live(each.name)))
            case s.Pivot(values=values) if values[2:] and live is not None:
                read = tuple(v for v in values if any(name.startswith(f"{v}_") for name in live))
                step = replace(step, values=read) if read[1:] else step
            case s.Join(how, right, _, keys):
                step = replace(
                    step, right=pruned(right, {*keys} if how in ("semi", "anti") else None)
                )
        steps.append(step)
        if isinstance(step, s.Drop):
            dead |= set(step.columns)
        elif isinstance(step, s.Select | s.Group | s.Pivot):
            live = s.names_in(step)
        elif isinstance(step, _TAKE_ALL):
            live, dead = None, set()
        elif not (isinstance(step, s.Unpivot) and step.is_rest):
            dead -= s.names_in(step)
            live = None if live is None else live | s.names_in(step)
    own = [_without(step, removed) for step in reversed(steps)]
    # A later step that names all its columns makes a `drop` needless.
    needless = {
        n
        for n, step in enumerate(own)
        if isinstance(step, s.Drop) and (not step.columns or _are_named(own[n + 1 :]))
    }
    return s.Pipeline(pipeline.table, tuple(e for n, e in enumerate(own) if n not in needless))


def _are_named(steps: list[s.Step]) -> bool:
    """Whether the first of these steps that decides on the columns names them."""
    deciding = (s.Select, s.Group, s.Pivot, s.Unpivot, s.Join, *_TAKE_ALL)
    first = next((step for step in steps if isinstance(step, deciding)), None)
    return isinstance(first, s.Select | s.Group | s.Pivot)


def _without(step: s.Step, removed: set[str]) -> s.Step:
    if isinstance(step, s.Drop) or (isinstance(step, s.Unpivot) and step.is_rest):
        return replace(step, columns=tuple(name for name in step.columns if name not in removed))
    return step


def with_filter_first(pipeline: s.Pipeline) -> s.Pipeline:
    """A filter on a group's keys comes before it. A key that it fixes and hides is then no key."""
    steps = list(pipeline.steps)
    for place, (group, test) in enumerate(pairwise(pipeline.steps)):
        if isinstance(group, s.Group) and isinstance(test, s.Filter):
            if not (names := s.names_in(test)) <= set(group.per):
                continue
            later = steps[place + 2 :]
            is_fixed = isinstance(test.condition, s.Op) and test.condition.function == "=="
            is_hidden = any(isinstance(step, s.Select) for step in later)
            if is_fixed and len(names) == 1 and is_hidden and not names & s.names_in(tuple(later)):
                group = replace(group, per=tuple(key for key in group.per if key not in names))
            steps[place : place + 2] = test, group
    return s.Pipeline(pipeline.table, reduce(_then, steps, ()))


def _then(steps: s.Steps, step: s.Step) -> s.Steps:
    """Two filters in a row become one."""
    match steps, step:
        case (*others, s.Filter(first)), s.Filter(second):
            return *others, s.Filter(s.op("and", *_conjuncts(first), *_conjuncts(second)))
    return *steps, step


def _conjuncts(test: s.Expr) -> tuple[s.Expr, ...]:
    return test.args if isinstance(test, s.Op) and test.function == "and" else (test,)


def with_final_names(pipeline: s.Pipeline) -> s.Pipeline:
    """Each column that a step makes gets its wanted name there, and not at the end.

    A name may then hide another, so the caller must check the result.
    """
    steps = pipeline.steps
    place = next(
        (n for n, e in reversed([*enumerate(steps)]) if isinstance(e, s.Select | s.Rename)), None
    )
    if place is None:
        return pipeline
    last = steps[place]
    assert isinstance(last, s.Select | s.Rename)
    made = {name for step in steps[:place] for name in _names_made_by(step)}
    pairs = zip(last.columns, last.labels, strict=True)
    new = {old: label for old, label in pairs if old in made and last.columns.count(old) == 1}
    own = [s.with_names(step, lambda name: new.get(name, name)) for step in steps[: place + 1]]
    if isinstance(rename := own[place], s.Rename):
        left = [
            pair for pair in zip(rename.columns, rename.labels, strict=True) if pair[0] != pair[1]
        ]
        own[place:] = [s.Rename(*zip(*left, strict=True))] if left else []
    return s.Pipeline(pipeline.table, (*own, *steps[place + 1 :]))


def _names_made_by(step: s.Step) -> s.Names:
    match step:
        case s.Compute(name) | s.Window(name):
            return (name,)
        case s.Group(_, aggregates):
            return tuple(each.name for each in aggregates)
        case s.Unpivot(_, name, values):
            return name, *values
    return ()


def without_select(pipeline: s.Pipeline) -> s.Pipeline:
    """For a last `select` that may change nothing. The caller must check the result."""
    match pipeline.steps:
        case (*steps, s.Select(names, labels)) if names == labels:
            return s.Pipeline(pipeline.table, tuple(steps))
    return pipeline
