"""A language of unit conversions."""

import synthmill

units = synthmill.Language("units", constants=[1.8, 12.0, 32.0, 60.0, 273.15, 2.54, 100.0, 1000.0])


@units.operator(infix="+", commutative=True)
def add(a: float, b: float) -> float:
    return a + b


@units.operator(infix="-")
def subtract(a: float, b: float) -> float:
    return a - b


@units.operator(infix="*", commutative=True)
def multiply(a: float, b: float) -> float:
    return a * b


@units.operator(infix="/")
def divide(a: float, b: float) -> float:
    return a / b


@units.inverse(multiply)
def other_factor(product: float, a: float) -> object:
    return product / a if a else synthmill.ANYTHING
