"""Draws a cactus plot as SVG: how many tasks each run solves within a given time or work."""

from collections.abc import Iterator, Mapping
from itertools import count, cycle
from math import ceil, floor, log10
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import polars as pl

from synthmill.services.experiments.formats import printable

_LEFT, _RIGHT, _TOP, _BOTTOM, _WIDTH = 70, 670, 15, 315, 700  # In pixels.
_LEGEND, _LINE_HEIGHT, _LONGEST_NAME = 375, 20, 80
# Okabe and Ito's colours suit colour-blind readers, and the dashes suit print.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
_DASHES = "none", "8 4", "2 3", "8 3 2 3"
_MOST_TICKS = 8


def cactus_plot(curves: Mapping[str, pl.Series], tasks: int, label: str) -> bytes:
    """A curve has the sorted amounts that a run's solved tasks took, out of so many `tasks`."""
    amounts = [curve.filter(curve > 0) for curve in curves.values()]
    ends = [log10(each[end]) for each in amounts if len(each) for end in (0, -1)] or [0.0]
    lowest, highest = floor(min(ends)), floor(max(ends)) + 1  # Powers of ten.
    x_scale, y_scale = (_RIGHT - _LEFT) / (highest - lowest), (_BOTTOM - _TOP) / tasks
    height = _LEGEND + _LINE_HEIGHT * len(curves)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {_WIDTH} {height}")
    svg.attrib |= {"width": str(_WIDTH), "font-family": "sans-serif", "font-size": "13"}

    def add(tag: str, text: str | None = None, /, **attributes: object) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        SubElement(svg, tag, named).text = text

    add("title", f"Tasks solved against {label}")
    add("rect", width="100%", height="100%", fill="white")
    for power in range(lowest, highest + 1, ceil((highest - lowest) / _MOST_TICKS)):
        x = round(_LEFT + (power - lowest) * x_scale)
        add("path", d=f"M{x} {_TOP}V{_BOTTOM}", stroke="#ddd")
        add("text", _power_of_ten(power), x=x, y=_BOTTOM + 18, text_anchor="middle")
    step = next(step for step in _round_numbers() if step * _MOST_TICKS >= tasks)
    for solved in range(0, tasks + 1, step):
        y = round(_BOTTOM - solved * y_scale)
        add("path", d=f"M{_LEFT} {y}H{_RIGHT}", stroke="#ddd")
        add("text", f"{solved:,}", x=_LEFT - 6, y=y + 4, text_anchor="end")
    add("path", d=f"M{_LEFT} {_TOP}V{_BOTTOM}H{_RIGHT}", stroke="black", fill="none")
    add("text", f"{label} for a task", x=_WIDTH // 2, y=_BOTTOM + 38, text_anchor="middle")
    sideways = f"translate(13 {(_TOP + _BOTTOM) // 2}) rotate(-90)"
    add("text", f"tasks solved, of {tasks:,}", transform=sideways, text_anchor="middle")

    places = count(_LEGEND, _LINE_HEIGHT)
    for (name, curve), colour, dashes in zip(curves.items(), cycle(_COLOURS), cycle(_DASHES)):
        style = {"stroke": colour, "stroke_dasharray": dashes, "stroke_width": 2, "fill": "none"}
        # There is at most one step for each pixel, however many tasks there are.
        xs = ((curve.clip(10.0**lowest).log10() - lowest) * x_scale + _LEFT).round()
        steps = zip(xs.unique(maintain_order=True), xs.unique_counts().cum_sum(), strict=True)
        path = "".join(f"H{x:.0f}V{_BOTTOM - solved * y_scale:.1f}" for x, solved in steps)
        add("path", d=f"M{_LEFT} {_BOTTOM}{path}H{_RIGHT}", **style)
        add("path", d=f"M{_LEFT} {(y := next(places)) - 4}h32", **style)
        add("text", printable(name)[-_LONGEST_NAME:], x=_LEFT + 40, y=y)
    indent(svg)
    return bytes(tostring(svg, "utf-8")) + b"\n"


def _round_numbers() -> Iterator[int]:
    return (digit * 10**power for power in count() for digit in (1, 2, 5))


def _power_of_ten(power: int) -> str:
    return f"{10.0**power:,.{max(-power, 0)}f}" if abs(power) <= 6 else f"1e{power}"
