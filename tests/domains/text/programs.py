"""Text programs, read from the way that they print."""

import ast
import re

from synthmill.search.program.expression import Call, Const, Input, Lambda, Var
from tests.helpers import LANGUAGES

TEXT = LANGUAGES["text"]
COLUMNS = "x", "y", "z"
INFIX = {ast.Add: "concat", ast.Or: "or", ast.GtE: "at_least", ast.Eq: "equals"}
INFIX[ast.Lt] = "below"
# Where a string is a piece of the output, and not a literal argument.
PIECES = {"concat": slice(None), "or": slice(None), "if": slice(1, 3), "lookup": slice(2, None, 2)}


def parse(source):
    python = re.sub(r"\b(if|not)\(", r"\1_(", source).replace("item ->", "lambda item:")
    return piece(convert(ast.parse(python, mode="eval").body))


def run(source, *row):
    return TEXT.term(parse(source), [row]).values[0]


def piece(expr):
    return Call("constant", (expr,)) if isinstance(expr, Const) else expr


def convert(node):
    match node:
        case ast.Name(name) if name in COLUMNS:
            return Input(COLUMNS.index(name))
        case ast.Name(name):
            return Var(name) if name == "item" else Call(name)
        case ast.Lambda(body=body):
            return Lambda(("item",), piece(convert(body)))
        case ast.Call(ast.Name(name), args):
            return call(name.rstrip("_"), args)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return call(INFIX[type(op)], [left, right])
        case ast.BoolOp(op, args):
            return call(INFIX[type(op)], args)
    return Const(ast.literal_eval(node))


def call(name, nodes):
    args = list(map(convert, nodes))
    if name in PIECES:
        args[PIECES[name]] = map(piece, args[PIECES[name]])
    return TEXT.operators[name].call(*args)
