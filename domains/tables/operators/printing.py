"""Prints a pipeline, one step on a line."""

import json
import re
from collections.abc import Iterable, Sequence

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.functions import COMPARISONS
from synthmill.search.program.printing import visible

_PRECEDENCE = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 3), "+": 4, "-": 4, "*": 5, "/": 5}


def show(pipeline: s.Pipeline) -> str:
    return "\n".join([f"from {_name(pipeline.table)}", *map(show_step, pipeline.steps)])


def show_step(step: s.Step) -> str:
    return visible(" ".join(filter(None, _words(step))))


def _words(step: s.Step) -> Sequence[str]:
    match step:
        case s.Select(names, labels) | s.Rename(names, labels):
            pairs = zip(names, labels, strict=False)
            listed = (_name(a) if a == b else f"{_name(b)} = {_name(a)}" for a, b in pairs)
            return type(step).__name__.lower(), ", ".join(listed)
        case s.Drop(names):
            return "drop", _names(names)
        case s.Filter(test):
            return "filter", _expr(test)
        case s.Compute(name, value):
            return "compute", _name(name), "=", _expr(value)
        case s.Window(name, function, column, per, order):
            call = f"{function}({_names([column] if column else [])})"
            return "window", _name(name), "=", call, _order(order), _per(per)
        case s.Top(count, order, per, ties):
            return f"top {count}", _order(order), _per(per), "with ties" * ties
        case s.Skip(count):
            return [f"skip {count}"]
        case s.Sort(order):
            return "sort", _order(order)
        case s.Group(per, aggregates):
            values = ", ".join(map(_aggregate, aggregates))
            keys = f"group by {_names(per)}" if per else "group all rows"
            return keys + ":" * bool(values), values
        case s.Join(how, right, names, right_names):
            sides = zip(map(_name, names), map(_name, right_names), strict=False)
            keys = " and ".join(
                a if a == b else f"{a} = {_name(right.table)}.{b}" for a, b in sides
            )
            kind = "cross" if not keys and how == "inner" else how * (how != "inner")
            return kind, "join", _side(right), keys and f"on {keys}"
        case s.Union(right):
            return "union", _side(right)
        case s.Pivot(per, column, values, function, fills_zero, is_sorted):
            cells = f"{function}({_names(values)})" if function else _names(values)
            across = f"across {'sorted ' * is_sorted}{_name(column)}"
            return "pivot", cells, across, _per(per), "with 0 for null" * fills_zero
        case s.Unpivot(names, name, values, is_rest, labels):
            which = f"all but {_names(names)}" if names else "all"
            turned, new = which if is_rest else _names(names), _names([name, *values])
            return "unpivot", turned, f"into {new}", f"as {_literals(labels)}" * bool(labels)
        case s.Explode(column, separator):
            return "split", _name(column), "into rows at", _literals([separator])
        case s.FillDown(names):
            return "fill down", _names(names)
        case s.Fold(count, test, per):
            start = f"from each row where {_expr(test)}" if test else ""
            return "fold", f"every {count} rows" if count else "rows", start, _per(per)
        case s.Promote():
            return ["make the first row the header"]
        case s.Demote(names):
            return "make the header the first row", f"without {_names(names)}" * bool(names)
    return [type(step).__name__.lower()]


def _expr(expr: s.Expr, outer: int = 0) -> str:
    match expr:
        case s.Col(name):
            return _name(name)
        case s.Lit(value):
            return _literals([value])
        case s.Formula():
            from synthmill.domains.tables.operators.formulas import program_of  # It is slow.

            program = program_of(expr)
            text = " ".join(program.language.show(program.body, expr.columns).splitlines())
            return f"number({text})" if expr.is_number else text
        case s.Op(function, (first, *rest)) if function in _PRECEDENCE:
            own = _PRECEDENCE[function]
            text = f" {function} ".join([_expr(first, own), *(_expr(e, own + 1) for e in rest)])
            return f"({text})" if own < outer else text
        case s.Op("in", (first, *rest)):
            return f"{_expr(first, 4)} in [{', '.join(map(_expr, rest))}]"
    return f"{expr.function}({', '.join(map(_expr, expr.args))})"


def _aggregate(aggregate: s.Aggregate) -> str:
    inside = _names([aggregate.column] if aggregate.column else [])
    inside += f" by {_name(aggregate.by)}" if aggregate.by else ""
    inside += f", {_literals([aggregate.separator])}" * (aggregate.function == "join")
    return f"{_name(aggregate.name)} = {aggregate.function}({inside})"


def _side(pipeline: s.Pipeline) -> str:
    steps = "; ".join(map(show_step, pipeline.steps))
    return f"({_name(pipeline.table)}; {steps})" if steps else _name(pipeline.table)


def _order(order: Sequence[s.Key]) -> str:
    keys = ", ".join(_name(key.column) + " descending" * key.descending for key in order)
    return keys and f"by {keys}"


def _per(names: Sequence[str]) -> str:
    return f"per {_names(names)}" * bool(names)


def _name(name: str) -> str:
    return visible(name if re.fullmatch(r"[^\W\d]\w*", name) else f"`{name.replace('`', '``')}`")


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(_name, names))


def _literals(values: Iterable[s.Cell]) -> str:
    return ", ".join(json.dumps(value, ensure_ascii=False) for value in values)
