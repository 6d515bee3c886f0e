"""A library's document, which may come from anyone."""

import json
from random import Random

import msgspec
import pytest

from synthmill.models.library import checks, files
from synthmill.models.library.files import BadLibrary, Library
from synthmill.models.library.network import Network
from synthmill.search.library.functions import Function, flattened, parameter
from synthmill.search.program.expression import Call, Const, Hole, Input, Lambda, Let, Var, walk
from tests.learning.sums import LIBRARY

X, A = parameter(0), Var("a")


def call(name, *args):
    return Call(name, args)


def document(*functions, **fields):
    own = [Function(*each) for each in functions]
    return msgspec.json.encode({"format": 1, "domain": "sums", "functions": own} | fields)


def doubling(count, body):
    """Each function calls the last as `body` says."""
    first = "f0", (0,), call("add", X, X)
    return [first, *((f"f{n + 1}", (0,), body(f"f{n}")) for n in range(count))]


def twice(count):
    """Each applies a function twice as often as the last."""
    f, x = lambda arg: parameter(0, arg), parameter(1)
    inner = Lambda(("a",), f(f(A)))
    return [
        ("t0", (1, 0), f(x)),
        *((f"t{n + 1}", (1, 0), call(f"t{n}", inner, x)) for n in range(count)),
    ]


def nested(depth):
    return call("square", nested(depth - 1)) if depth else X


def test_a_library_is_the_same_however_its_file_is_laid_out(tmp_path):
    path = files.save(LIBRARY, tmp_path / "new")
    assert files.load(path) == files.load(path.parent) == LIBRARY
    reordered = json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True)
    path.write_text(reordered, "utf-8-sig", newline="\r\n")
    assert files.load(path).version == LIBRARY.version
    assert LIBRARY.version != msgspec.structs.replace(LIBRARY, weights={}).version
    assert [each.name for each in path.parent.iterdir()] == ["library.json"]


def test_a_field_that_a_later_release_adds_changes_no_version():
    class LaterCall(Call, frozen=True, tag="call"):
        is_pure: bool = True

    class LaterFunction(Function, frozen=True):
        types: tuple[str, ...] = ()

    class LaterNetwork(Network, frozen=True):
        dropout: float = 0

    class LaterLibrary(Library, frozen=True, kw_only=True):
        notes: dict[str, str] = {}  # noqa: RUF012

    def version(call, function, network, library, **more):
        functions = (function("f", (), call("add", (Const("é"), Const(1e16)))),)
        own = network("old", (1,), ("add",), (bytes(4),))
        return library(domain="sums", functions=functions, network=own, **more).version

    later = LaterCall, LaterFunction, LaterNetwork, LaterLibrary
    today = version(Call, Function, Network, Library)
    assert version(*later) == today == "sums-3a86fce8421af9cffbb7eec0"
    assert version(*later, notes={"a": "b"}) != version(*later)


def test_libraries_that_differ_only_in_a_constant_or_a_name_have_other_versions():
    parts = *map(Const, [0, 0.0, False, None, "", "a"]), call("a"), A
    bodies = (call("map", Lambda(("a",), part)) for part in parts)
    libraries = (Library(domain="sums", functions=(Function("f", (), body),)) for body in bodies)
    assert len({library.version for library in libraries}) == len(parts)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "truncated"),
        (b"[]", "Expected `object`"),
        (b"\xff\xfe{", "not UTF-8"),
        (b'{"domain": "sums"}', "its format is null"),
        (document(format=2, more=1), "its format is 2, not 1"),
        (document(code="import os"), "unknown field `code`"),
        (document(**{"\x1b[2J": 1}), "unknown field `\\u001b[2J`"),
        (document(domain="../x"), "$.domain"),
        (document(weights={"add": -1}), "$.weights"),
        (document(network={}), "$.network"),
        (b'{"format": 1, "functions": ' + b"[" * 100_000, "nested too deeply"),
        (b" " * (files.MAX_BYTES + 1), "may have 16,777,216 bytes"),
        (document(*((f"f{n}", (0,), X) for n in range(201))), "may have 200"),
        (document(("f\x1b[", (0,), X)), "must have a name"),
        (document(("f", (0,), X), ("f", (0,), X)), "defined twice"),
        (document(("f", (0,), call("f", X))), "only call earlier"),
        (document(("f", (0,), call("g", X)), ("g", (0,), X)), "only call earlier"),
        (document(("f", (0,), X), ("g", (0,), call("f", X, X))), "[0,0], where it takes [0]"),
        (document(("f", (1,), parameter(0, Const(1))), ("g", (0,), call("f", X))), "takes [1]"),
        (document(("f", (1,), X)), "arities [], where it takes [0]"),
        (document(("f", (-1,), X)), "with arities from 0"),
        (document(("f", (0,) * 11, X)), "may have 10 parameters"),
        (document(("f", (0,), parameter(1))), 'no parameter "#1"'),
        (document(("f", (0, 0), X)), "never uses its parameter #1"),
        (document(("f", (), call("square", A))), 'free variable "a"'),
        (document(("f", (), Lambda(("a",), A))), "lambda for its body"),
        (document(("f", (), call("map", Lambda(("a", "a"), A)))), "different variables"),
        (document(("f", (), call("map", Lambda(("a",), Lambda(("b",), A))))), "no call's argument"),
        (document(("f", (), Input(0))), "has an input"),
        (document(("f", (), Hole(0))), "a hole"),
        (document(("f", (0,), Let("a", X, A))), "`let`"),
        (document(("f", (), Const([1]))), "no number or text"),
        (document(("f", (), Const("a" * 1001))), "over 1,000 characters"),
        (document(("f", (0,), nested(60))), "too large"),
        (document(*doubling(99, lambda last: call(last, call(last, X)))), '"f4" is too large'),
        (document(*doubling(99, lambda last: call(last, call("add", X, X)))), "too large"),
        (document(*twice(99)), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_document_is_refused_with_its_cause(data, cause):
    with pytest.raises(BadLibrary) as raised:
        files.decode(data)
    assert cause in str(raised.value)
    assert str(raised.value).isprintable()


def random_body(random, earlier, scope, depth):
    def part(*names):
        return random_body(random, earlier, (*scope, *names), depth - 1)

    match random.randrange(5) if depth else 0:
        case 0:
            return random.choice([parameter(1), *map(Var, scope)])
        case 1:
            return parameter(0, part())
        case 2 if earlier:
            return call(random.choice(earlier).name, Lambda(("a",), part("a")), part())
    return call("add", part(), part())


def test_what_is_accepted_is_within_the_limit_when_inlined():
    random, sizes, refused = Random(0), [], 0
    for _ in range(60):
        functions = []
        for number in range(6):
            body = call("add", parameter(0, parameter(1)), random_body(random, functions, (), 3))
            functions.append(Function(f"f{number}", (1, 0), body))
        kept = checks.within_limits(functions)
        Library(domain="sums", functions=tuple(kept))
        sizes += [len([*walk(each.body)]) for each in flattened(kept)]
        refused += len(functions) - len(kept)
    assert refused
    assert checks.MAX_SIZE / 2 < max(sizes) <= checks.MAX_SIZE


def test_a_folder_without_a_library_says_so(tmp_path):
    for path in tmp_path, tmp_path / "none":
        with pytest.raises(BadLibrary, match="there is no library in"):
            files.load(path)
