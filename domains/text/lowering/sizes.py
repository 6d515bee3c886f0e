"""A bound on the size of a lowered program's values, which stands in for fuel on Polars."""

from synthmill.search.program.expression import Call, Const, Expr, Lambda

_LONGEST_WRITTEN = 100  # No number or date is written with more characters.
# How many times as long a text can become.
_GROWTH = {"normalize": 18, "upper": 3, "lower": 3, "title": 3}


def largest(value: Expr, cell: float) -> float:
    """No text or list in the program is larger, on a row whose cells are at most this long."""
    peak, known = cell, dict[tuple[Expr, float], float]()

    def size(expr: Expr, item: float) -> float:
        nonlocal peak
        if (expr, item) not in known:
            known[expr, item] = own = _size(expr, item)
            peak = max(peak, own)
        return known[expr, item]

    def _size(expr: Expr, item: float) -> float:
        match expr:
            case Const(constant):
                return len(constant) if isinstance(constant, str) else 0
            case Call("map" | "filter", (items, Lambda(_, body))):
                return (size(items, item) + 1) * max(size(body, 1), 1)
            case Call(name, args):
                first, *rest = [size(arg, item) for arg in args] or [0]
                if name == "concat":
                    return first + sum(rest)
                if name == "join_filled":
                    return first * len(rest) + sum(rest)
                if name in ("replace", "replace_pattern"):
                    return (first + 1) * max(rest[-1], 1)
                if name == "join":  # A list counts one for each item, beside their lengths.
                    return (first + 1) * (rest[0] + 1)
                if name in ("pad", "pad_end") and isinstance(args[1], Const):
                    return first + int(args[1].value)
                if name.startswith("format_"):
                    return _LONGEST_WRITTEN + 10 * sum(rest)
                is_choice = name in ("when", "if", "coalesce", "lookup")
                return max([first, *rest]) if is_choice else first * _GROWTH.get(name, 1)
        return item or cell

    size(value, 0)
    return peak
