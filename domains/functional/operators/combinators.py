"""The operators that take a lambda. Each gives no output if a call of its lambda gives none."""

from collections.abc import Callable
from itertools import chain
from typing import Any

from synthmill.domains.functional.operators.primitive import Primitive
from synthmill.domains.functional.operators.values import Tree
from synthmill.search.program.expression import NO_OUTPUT

Function = Callable[..., Any]
Items = tuple[Any, ...]


def _map(f: Function, *lists: Items) -> Any:
    results = tuple(map(f, *lists))
    return NO_OUTPUT if NO_OUTPUT in results else results


def _flat_map(f: Function, items: Items) -> Any:
    return lists if (lists := _map(f, items)) is NO_OUTPUT else tuple(chain(*lists))


def _filter(test: Function, items: Items) -> Any:
    if (flags := _map(test, items)) is NO_OUTPUT:
        return flags
    return tuple([item for item, flag in zip(items, flags, strict=True) if flag])


def _sort_by(key: Function, items: Items) -> Any:
    if (keys := _map(key, items)) is NO_OUTPUT:
        return keys
    return tuple([items[place] for place in sorted(range(len(keys)), key=keys.__getitem__)])


def _until(stop: bool, result: Callable[[Items, int], Any]) -> Function:
    """Its result depends on where the test first gives `stop`. Later items aren't tested."""

    def combinator(test: Function, items: Items) -> Any:
        for place, item in enumerate(items):
            if (flag := test(item)) is NO_OUTPUT:
                return flag
            if flag == stop:
                return result(items, place)
        return result(items, len(items))

    return combinator


def _foldl(f: Function, acc: Any, items: Items) -> Any:
    for item in items:
        if (acc := f(acc, item)) is NO_OUTPUT:
            break
    return acc


def _foldr(f: Function, acc: Any, items: Items) -> Any:
    return _foldl(lambda rest, item: f(item, rest), acc, items[::-1])


def _scan(f: Function, items: Items) -> Any:
    results = list(items[:1])
    for item in items[1:]:
        if (result := f(results[-1], item)) is NO_OUTPUT:
            return result
        results.append(result)
    return tuple(results)


def _fold_tree(f: Function, empty: Any, tree: Tree) -> Any:
    if not tree:
        return empty
    results = _map(lambda child: _fold_tree(f, empty, child), tree[1])
    return results if results is NO_OUTPUT else f(tree[0], results)


def _map_tree(f: Function, tree: Tree) -> Any:
    def node(value: Any, children: Items) -> Any:
        return label if (label := f(value)) is NO_OUTPUT else Tree((label, children))

    return _fold_tree(node, Tree(), tree)


def _define(name: str, cost: int, step: str, signature: str, f: Function, python: str) -> Primitive:
    return Primitive(name, cost, signature, f, python, step=step)


_TEST, _SUBLIST, _VERDICT = "a -> boolean", "a list -> a list", "a list -> boolean"
_TAKE, _DROP = _until(False, lambda xs, n: xs[:n]), _until(False, lambda xs, n: xs[n:])
_ANY, _ALL = _until(True, lambda xs, n: n < len(xs)), _until(False, lambda xs, n: n == len(xs))
# In Python, {0} is the lambda, which has these parameters and this body.
_LOOP = "for {params} in {1}"
COMBINATORS = {
    each.name: each
    for each in (
        _define("map", 2, "a -> b", "a list -> b list", _map, f"[{{body}} {_LOOP}]"),
        _define("filter", 2, _TEST, _SUBLIST, _filter, f"[{{params}} {_LOOP} if {{body}}]"),
        _define("any", 3, _TEST, _VERDICT, _ANY, f"any({{body}} {_LOOP})"),
        _define("all", 3, _TEST, _VERDICT, _ALL, f"all({{body}} {_LOOP})"),
        _define("take_while", 4, _TEST, _SUBLIST, _TAKE, "list(takewhile({}, {}))"),
        _define("drop_while", 4, _TEST, _SUBLIST, _DROP, "list(dropwhile({}, {}))"),
        _define("sort_by", 3, "a -> integer", _SUBLIST, _sort_by, "sorted({1}, key={0})"),
        _define("scan", 2, "a, a -> a", _SUBLIST, _scan, "list(accumulate({1}, {0}))"),
        _define("foldl", 3, "b, a -> b", "b, a list -> b", _foldl, "reduce({0}, {2}, {1})"),
        _define("foldr", 3, "a, b -> b", "b, a list -> b", _foldr, "foldr({}, {}, {})"),
        _define("map_tree", 2, "a -> b", "a tree -> b tree", _map_tree, "map_tree({}, {})"),
        _define(
            "fold_tree", 3, "a, b list -> b", "b, a tree -> b", _fold_tree, "fold_tree({}, {}, {})"
        ),
        _define(
            "flat_map",
            3,
            "a -> b list",
            "a list -> b list",
            _flat_map,
            f"flatten([{{body}} {_LOOP}])",
        ),
        _define(
            "zip_with",
            2,
            "a, b -> c",
            "a list, b list -> c list",
            _map,
            "[{body} for {params} in zip({1}, {2}, strict=False)]",
        ),
    )
}
