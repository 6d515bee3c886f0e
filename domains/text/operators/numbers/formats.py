"""Number format patterns, such as `#,##0.00`: their meaning, cost and syntax."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.costs import character_costs
from synthmill.domains.text.operators.numbers.exact import EXACT, MAGNITUDES, MOST_DIGITS
from synthmill.domains.text.operators.numbers.ordinals import ordinal_suffix

ALL = MOST_DIGITS  # As `Format.most`, this means that all the number's decimals are written.
_PATTERN = re.compile(
    r"(?P<sign>[(+−]?)(?P<currency>[^#0?]*)"
    r"(?:#(?P<group>[^#0?])(?P<lakhs>##(?P=group))?##(?=0))?(?P<whole>\?{0,99}0{1,99})"
    r"(?:(?P<mark>[.,])(?P<least>0{0,99})(?P<more>#{0,99}|\?{0,99}|\*))?"
    r"(?P<suffix> ?[Kk]|th|)(?P<late>[-)]?)"
)


class Format(NamedTuple):
    # A bracket, a plus, a Unicode minus, or `-` for a trailing one. Empty for a leading `-`.
    sign: str = ""
    currency: str = ""  # It stands between the sign and the digits.
    group: str = ""
    lakhs: bool = False  # Indian grouping: groups of two digits, and a last one of three.
    width: int = 1
    pad: str = "0"
    mark: str = "."
    least: int = 0  # The least and the most decimals.
    most: int = 0
    aligns: bool = False  # If true, missing decimals are written as spaces.
    suffix: str = ""

    def write(self, number: Decimal) -> str:
        digits, suffix = self._scaled(number.copy_abs())
        whole, _, fraction = digits.partition(".")
        if self.most != ALL:
            fraction = fraction.rstrip("0")
        if suffix or not self.suffix:
            fraction = fraction.ljust(self.least, "0")
        if self.suffix == "th":
            suffix = ordinal_suffix(int(whole))
        fraction = fraction.ljust(self.most) if self.aligns else fraction
        whole = whole.zfill(self.width) if self.pad == "0" else whole
        text = self._grouped(whole) + (self.mark + fraction if fraction else "") + suffix
        # Minus zero keeps its sign, since such a quotient starts a text like -0:30.
        is_negative = number.is_signed() and (number.is_zero() or bool(digits.strip("0.")))
        before, after = self.signs(is_negative)
        spaces = " " * (self.width - len(before + whole))
        return spaces + before + self.currency + text + after

    def _scaled(self, size: Decimal) -> tuple[str, str]:
        """The digits to write, and K, M, B or T if the format has a magnitude."""
        value, letter = self._rounded(size), ""
        if not self.suffix.endswith(("K", "k")):
            return f"{value:f}", ""
        for name, places in MAGNITUDES.items():
            if value >= 1000:
                value, letter = self._rounded(size.scaleb(-places, EXACT).normalize(EXACT)), name
        letter = self.suffix[-1] if letter == "K" else letter
        return f"{value:f}", letter and self.suffix[:-1] + letter

    def _rounded(self, size: Decimal) -> Decimal:
        return size if self.most == ALL else EXACT.quantize(size, _step(self.most))

    def _grouped(self, whole: str) -> str:
        if not self.group:
            return whole
        groups, whole, size = [whole[-3:]], whole[:-3], 2 if self.lakhs else 3
        while whole:
            groups, whole = [whole[-size:], *groups], whole[:-size]
        return self.group.join(groups)

    def signs(self, is_negative: bool) -> tuple[str, str]:
        if not is_negative:
            return "+" * (self.sign == "+"), ""
        return {"(": ("(", ")"), "-": ("", "-"), "−": ("−", "")}.get(self.sign, ("-", ""))

    @property
    def pattern(self) -> str:
        groups = "#" + f"{self.group}##" * (1 + self.lakhs) if self.group else ""
        whole = "0".rjust(self.width, "0" if self.pad == "0" else "?")
        more = "*" if self.most == ALL else "#?"[self.aligns] * (self.most - self.least)
        fraction = self.mark + "0" * self.least + more if self.most else ""
        before, after = {"(": ("(", ")"), "-": ("", "-")}.get(self.sign, (self.sign, ""))
        return before + self.currency + groups + whole + fraction + self.suffix + after

    @property
    def cost(self) -> int:
        if self.least == self.most:
            decimals = 0 if self.most in (0, 2) else 2
        elif self.most == ALL:
            decimals = 20 if self.least else 1
        else:
            decimals = 2 if self.aligns else 20 if self.least else 4 if self.suffix else 11
        extras = bool(self.sign) + 3 * self.lakhs + 4 * bool(self.suffix) + (self.width > 1)
        # Three decimals after a comma look like a group of thousands.
        extras += 6 * (self.mark == "," and self.most == 3)
        extras += 17 * (self.pad == " " and not self.aligns)
        # Amounts of money are usually grouped, and other numbers are not.
        grouping = 2 * (bool(self.group) != bool(self.currency))
        return decimals + extras + grouping + sum(character_costs(self.currency))


@cache
def _step(decimals: int) -> Decimal:
    return Decimal(1).scaleb(-decimals, EXACT)


@cached(256)
def parse(pattern: str) -> Format | None:
    found = _PATTERN.fullmatch(pattern)
    if not found or (found["sign"] == "(") != (found["late"] == ")"):
        return None
    least, more = len(found["least"] or ""), found["more"] or ""
    return Format(
        sign=found["sign"] or found["late"],
        currency=found["currency"],
        group=found["group"] or "",
        lakhs=bool(found["lakhs"]),
        width=len(found["whole"]),
        pad="0" if found["whole"][0] == "0" else " ",
        mark=found["mark"] or ".",
        least=least,
        most=ALL if more == "*" else least + len(more),
        aligns=more.startswith("?"),
        suffix=found["suffix"],
    )
