"""What to call the steps of an export."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from synthmill.domains.text.export.python.syntax import IMPORTS
from synthmill.domains.text.lowering.regexes import Named, whole
from synthmill.search.export.python import FUNCTION, identifier
from synthmill.search.program.expression import Call, Const, Expr, inputs_of, walk

# By operation. Any other gives a text.
_STEPS = {
    **dict.fromkeys(("parse_date", "last_century", "from_unix", "add_time"), "date"),
    **dict.fromkeys(("parse_time", "timestamp", "shift", "with_time", "to_zone"), "date"),
    **dict.fromkeys(("as_number", "nonzero", "ratio", "significant", "date_number"), "number"),
    **dict.fromkeys(("parse_number", "add", "subtract", "multiply", "divide"), "number"),
    **dict.fromkeys(("floor_time", "floor_month"), "start"),
    **dict.fromkeys(("round", "floor", "ceil", "trunc"), "rounded"),
    **dict.fromkeys(("map", "filter", "sublist", "reverse", "sort", "unique"), "items"),
    **dict.fromkeys(("length", "size", "count"), "size"),
    **dict.fromkeys(("slice", "substring", "extract", "nonempty"), "piece"),
    **dict.fromkeys(("and", "or"), "is_fitting"),
    "matches": "has_match",
    "contains": "has_part",
    "starts_with": "has_prefix",
    "ends_with": "has_suffix",
    "equals": "is_equal",
    "at_least": "is_at_least",
    "at_most": "is_at_most",
    "not_null": "is_known",
    "days_between": "days",
    "seconds_between": "seconds",
    "abs": "magnitude",
    "modulo": "remainder",
    "split": "parts",
    "find_all": "matches",
    "format_number": "digits",
    "field": "part",
    "word": "word",
    "item": "match",
    "lookup": "label",
    "join": "joined",
}
_OPPOSITES = {"is_blank": "is_filled", "is_at_least": "is_below", "is_at_most": "is_above"}
_NTH = {1: "first_", 2: "second_", 3: "third_", -1: "last_"}
ASSIGNMENT = re.compile(r" *(\w+) = (.*)")


def step_name(expr: Expr) -> str:
    """What to call a variable that holds this value, whatever it is used for."""
    match expr:
        case Call("when" | "if", (_, value, *_)) | Call("coalesce", (value, *_)):
            return step_name(value)
        case Call("matches", (_, Const(Named() as pattern))):
            return f"{'has' if whole(pattern) is None else 'is'}_{pattern.noun}"
        case Call("extract", (_, Const(Named() as pattern), Const(group), _)):
            is_value = pattern.noun.endswith(("date", "time", "number"))
            return pattern.noun + "_text" * is_value if group else f"first_{pattern.noun}"
        case Call("item", (Call("find_all", (_, Const(Named() as pattern))), Const(n))):
            return _NTH.get(n, "") + pattern.noun
        case Call("at_least", (Call("length"), _)):
            return "is_long"
        case Call("equals", (_, Const(""))):
            return "is_blank"
        case Call("not", (test,)):
            usual = step_name(test).replace("is_", "is_not_").replace("has_", "has_no_")
            return _OPPOSITES.get(step_name(test), usual)
        case Call("field" | "word" | "item" as name, (*_, Const(n))):
            return _NTH.get(n, "") + _STEPS[name]
        case Call("lower" | "upper" | "title" | "capitalize" | "trim" | "pad", (text, *_)):
            return step_name(text)
        case Call("call", (Const(function), *_)):
            return {"str": "text", "Decimal": "number"}.get(function.gives.__name__, "date")
        case Call("add" | "subtract", (Call("length"), _)):
            return "offset"
        case Call("date_number", (_, Const("%Y"))):
            return "year"
        case Call("add_time", (Call("floor_time"), *_)):
            return "start"
        case Call("multiply", (Call("floor" | "ceil" | "round"), *_)):
            return "rounded"
        case Call("floor" | "trunc", (Call("divide"),)):
            return "whole"
    return _STEPS.get(expr.operator, "text") if isinstance(expr, Call) else "text"


def is_test(expr: Expr) -> bool:
    return step_name(expr).startswith(("is_", "has_"))


class StepNames:
    """Names a step after its part in the whole value, and after its column if there are several."""

    def __init__(self, value: Expr, columns: Sequence[str]) -> None:
        self._columns = columns if inputs_of(value)[1:] else ()
        self._roles: dict[Expr, str] = {}
        calls = [part for part in walk(value) if isinstance(part, Call)]
        written = {call.args[0] for call in calls if call.operator == "format_date"}
        for call in calls:
            if call.operator == "substring":
                self._roles |= {call.args[1]: "start", call.args[2]: "stop"}
            elif call.operator == "add_time" and {call, call.args[0]} <= written:
                self._roles |= {call.args[0]: "start", call: "end"}

    def __call__(self, expr: Expr) -> str:
        if isinstance(expr, Call) and expr.operator == "format_date":
            return f"{self(expr.args[0])}_text"
        name, read = self._roles.get(expr) or step_name(expr), inputs_of(expr)
        if not self._columns or len(read) != 1:
            return name
        column = variable_for(self._columns[read[0]])
        return f"parsed_{column}" if column.endswith(name) else f"{column}_{name}"


def table_name(lookup: Call) -> str:
    """What to call the constant that holds a lookup's table."""
    values = {part.value for part in lookup.args[3::2] if isinstance(part, Const)}
    if values == {"st", "nd", "rd"}:
        return "SUFFIXES"
    return "MONTHS" if len(values) == 12 and Const("12") in lookup.args else "TABLE"


def variable_for(column: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", column).lower()


class Names:
    """Hands out names, none of them twice."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = {*IMPORTS, *taken}

    def new(self, wanted: str) -> str:
        base = name = identifier(wanted, IMPORTS)
        number = 1
        while name in self.taken:
            name = f"{base}_{(number := number + 1)}"
        self.taken.add(name)
        return name


@dataclass(frozen=True)
class Scope:
    """The module that a program's function goes into, which a recipe's other steps share."""

    function: str = FUNCTION
    column: str = ""  # It goes before a name that another step has taken.
    taken: set[str] = field(default_factory=set)
    defined: dict[str, str] = field(default_factory=dict)  # Constants and helpers, by their code.

    def names(self, own: Iterable[str]) -> Names:
        return Names([*own, *self.taken, *self.defined.values()])

    def define(self, wanted: str, code: str, names: Names) -> str:
        """The name for a constant or a helper. Equal ones share it."""
        if code not in self.defined:
            if self.column and wanted in self.defined.values():
                is_constant = wanted.isupper()
                wanted = (
                    f"{self.column.upper()}_{wanted}"
                    if is_constant
                    else f"{wanted}_for_{self.column}"
                )
            self.defined[code] = names.new(wanted)
        return self.defined[code]


def with_names_reused(lines: list[str]) -> list[str]:
    """A step such as `text_2` takes the name `text` if no later line reads the step of that name.

    The lines are the body of a function that has no loop.
    """
    tree = ast.parse("def function():\n" + "".join(f" {line}\n" for line in lines))
    uses = Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    steps = set[str]()
    for place in range(len(lines)):
        if not (step := ASSIGNMENT.fullmatch(lines[place])):
            continue
        base, name = re.sub(r"_\d+$", "", step[1]), re.compile(rf"\b{step[1]}\b")
        is_free = base in steps and not re.search(rf"\b{base}\b", "\n".join(lines[place + 1 :]))
        # A user's text may spell the name too, and has to stay as it is.
        if (
            is_free
            and len(name.findall("\n".join(lines))) == uses[step[1]]
            and step[1] not in steps
        ):
            lines = [name.sub(base, line) for line in lines]
        steps.add(step[1])
    return lines
