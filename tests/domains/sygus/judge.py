"""Checks an answer with Z3 and against the grammar. It shares no code with what it judges."""

import re
from functools import cache

import z3

TOKEN = re.compile(r';[^\r\n]*|("(?:[^"]|"")*"|\|[^|]*\||[()]|[^\s()";|]+)')
CONSTANTS = {
    "Bool": r"true|false",
    "Int": r"-?\d+|\(- \d+\)",
    "String": r'(?s)".*"',
}


def parse(source):
    """Atoms are strings and lists are tuples."""
    stack = [[]]
    for token in filter(None, TOKEN.findall(source)):
        if token == "(":
            stack.append([])
        elif token == ")":
            done = stack.pop()
            stack[-1].append(tuple(done))
        else:
            stack[-1].append(token)
    (commands,) = stack
    return commands


def text(sexp):
    return sexp if isinstance(sexp, str) else f"({' '.join(map(text, sexp))})"


def for_z3(sexp):
    match sexp:
        case ("BitVec", width):
            return f"(_ BitVec {width})"
        case ("define-sort", name, sort):
            return f"(define-sort {name} () {for_z3(sort)})"
        case tuple():
            return f"({' '.join(map(for_z3, sexp))})"
    if sexp.startswith('"'):  # Z3 would read a character's bytes one by one.
        return "".join(c if c.isascii() else f"\\u{{{ord(c):x}}}" for c in sexp)
    return f"(- {sexp[1:]})" if re.fullmatch(r"-\d+", sexp) else sexp


def check(source, answer):
    """Raises AssertionError unless the answer meets the constraints and is in the grammar."""
    commands, (definition,) = parse(source), parse(answer)
    (wanted,) = (command for command in commands if command[0] == "synth-fun")
    assert definition[:-1] == ("define-fun", *wanted[1:4]), "the heading differs"
    assert meets_constraints(commands, definition), "a constraint fails"
    if wanted[4:]:
        sorts = {c[1]: c[-1] for c in commands if c[0] == "define-sort"}
        assert derives(wanted, definition[-1], sorts), "the body is not in the grammar"


def meets_constraints(commands, definition):
    """A constraint that rests on a division by zero can be false, so it fails too."""
    kept = [definition if command[0] == "synth-fun" else command for command in commands]
    script = [command for command in kept if command[0] in ("define-fun", "define-sort")]
    constraints = [command[1] for command in commands if command[0] == "constraint"]
    script.append(("assert", ("not", ("and", "true", *constraints))))
    solver = z3.SimpleSolver()
    solver.from_string("\n".join(map(for_z3, script)))
    return solver.check() == z3.unsat


def derives(synth_fun, body, sorts):
    parameters = dict(synth_fun[2])
    rules = {name: terms for name, _, terms in synth_fun[-1]}
    is_version_1 = len(synth_fun) == 5
    start = "Start" if is_version_1 and "Start" in rules else synth_fun[4][0][0]

    def plain(sort):
        return plain(sorts[sort]) if sort in sorts else for_z3(sort)

    @cache
    def gives(name, term):
        aliases = [name]
        for alias in aliases:
            aliases += [rule for rule in rules[alias] if rule in rules and rule not in aliases]
        return any(matches(r, term) for alias in aliases for r in rules[alias] if r not in rules)

    def matches(rule, term):
        match rule:
            case str() if rule in rules:
                return gives(rule, term)
            case ("Constant", sort):
                return is_constant(text(term), plain(sort))
            case ("Variable" | "InputVariable", sort):
                return term in parameters and plain(parameters[term]) == plain(sort)
            case (head, *args) if isinstance(term, tuple) and len(term) == len(rule):
                return head == term[0] and all(map(matches, args, term[1:]))
        return rule == term

    return gives(start, body)


def is_constant(literal, sort):
    if sort in CONSTANTS:
        return bool(re.fullmatch(CONSTANTS[sort], literal))
    width = int(re.search(r"\d+", sort)[0])
    in_hex = f"|#x[0-9a-fA-F]{{{width // 4}}}" * (width % 4 == 0)
    return bool(re.fullmatch(f"#b[01]{{{width}}}{in_hex}", literal))
