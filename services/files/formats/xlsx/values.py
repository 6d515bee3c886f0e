"""Converts between a cell's stored value and its text."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import Decimal
from functools import cache, lru_cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.utils.datetime import from_ISO8601, to_excel

from synthmill.domains.text.columns import Numbers
from synthmill.domains.text.typed.cells import as_text
from synthmill.services.files.formats.xlsx.cells import INLINE, Batch, Cell, read_shared_strings
from synthmill.services.files.formats.xlsx.dates import DAY_ZERO_1900, DAY_ZERO_1904
from synthmill.services.files.formats.xlsx.format_codes import (
    DATE_OR_TIME,
    GENERAL,
    ISO_DATE,
    ISO_DATE_TIME,
    ISO_TIME,
    sections,
)
from synthmill.services.files.formats.xlsx.markup import unescape_controls
from synthmill.services.files.formats.xlsx.numbers import MAX_DIGITS
from synthmill.services.files.formats.xlsx.package import Package
from synthmill.services.files.formats.xlsx.shown import number_behind, shown
from synthmill.services.files.formats.xlsx.styles import Styles
from synthmill.services.files.tables.table import marks
from synthmill.services.files.writing.columns import Column, Kind, without_empty

_MAX_FORMATS_TRIED = 10
_YEAR_10000 = 2_958_466
_BOOLEANS = ("FALSE", "TRUE")
# General shows a number that is stored in this way as it is, unless it has too many digits.
_PLAIN_NUMBER = r"^(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9])$"
_LONG_FRACTION = re.compile(r"-?(0|[1-9]\d{0,11})\.\d{9,}")
_DECIMAL = re.compile(r"-?\d+\.(\d{1,15})")


@dataclass
class ColumnProfile:
    """What the cells of one column hold."""

    formats: Counter[int] = field(default_factory=Counter)  # How many numbers have each format.
    numbers: dict[int, Decimal] = field(default_factory=dict)  # The first number in each format.
    texts_with_digits: int = 0
    has_booleans: bool = False

    @property
    def has_only_texts(self) -> bool:
        return not (self.has_booleans or self.formats)


class Values:
    def __init__(self, package: Package, book: str, is_1904: bool) -> None:
        self._package, self.styles = package, Styles(package, book)
        self._day_zero = DAY_ZERO_1904 if is_1904 else DAY_ZERO_1900
        self._strings = pa.array([], pa.string())
        for part in package.related(book, "sharedStrings"):
            with package.open(part) as xml:
                self._strings = read_shared_strings(xml)
        self._code = cache(lambda style: self.styles.code(self.styles.format_id(style)))
        self._sizes = pc.binary_length(self._strings)

    def texts(self, batch: Batch, wanted: Numbers, is_unrounded: bool = False) -> pa.Array:
        """Returns the text that each cell shows. Only those marked as `wanted` are right."""
        texts, is_shared = batch.values.fill_null(""), batch.is_kind("s") & wanted
        indexes = pc.ascii_trim_whitespace(texts.filter(is_shared)).cast(pa.int64())
        # Many cells may share one long string, so the file's size doesn't bound that of the texts.
        if (pc.sum(self._sizes.take(indexes)).as_py() or 0) > self._package.max_bytes // 4:
            raise self._package.too_large
        is_left = batch.has_value & wanted & ~is_shared & ~self._shows_as_stored(batch)
        distinct, places = _distinct(batch, is_left)
        own = (self._text(cell, is_unrounded) for cell in distinct)
        others = pa.array(own, pa.string()).take(places)
        texts = pc.replace_with_mask(texts, pa.array(is_left), others)
        return pc.replace_with_mask(texts, pa.array(is_shared), self._strings.take(indexes))

    def typed(self, batch: Batch, wanted: Numbers) -> Column:
        """Like `texts`, for another format."""
        texts = self.texts(batch, wanted, True)
        is_plain = self._shows_as_stored(batch) & batch.is_kind("n")
        kinds = np.where(is_plain, Kind.NUMBER, Kind.TEXT).astype(np.uint8)
        is_left = wanted & batch.is_kind("n", "d", "b") & ~is_plain
        distinct, places = _distinct(batch, is_left)
        own = list(map(self.value, distinct))
        kinds[is_left] = np.array([kind for kind, _ in own], np.uint8)[places]
        others = pa.array([text for _, text in own], pa.string()).take(places)
        return Column(without_empty(pc.replace_with_mask(texts, is_left, others)), kinds, texts)

    def value(self, cell: Cell) -> tuple[Kind, str]:
        """A cell's kind and its text for another format, unless it is a shared string."""
        if cell.kind == "b":
            return Kind.BOOLEAN, self._text(cell, True).lower()
        number, code = self.number(cell), self._code(cell.style)
        if number is None or _has_leading_zeros(code):
            return Kind.TEXT, self._text(cell, True)
        fields = "".join(sections(code)[0].fields)
        if not fields and code != DATE_OR_TIME and cell.kind == "n":
            is_integer = (value := cell.value or "").removeprefix("-").isdecimal()
            return Kind.NUMBER, str(number) if is_integer else repr(float(value))
        has_day = bool({"y", "m", "d"} & set(fields)) if fields else number >= 1
        if "[" in fields or not 0 <= number < (_YEAR_10000 if has_day else 1):
            return Kind.TEXT, self._text(cell, True)  # It is a duration, or no time at all.
        if has_day and not number % 1 and not {"h", "n", "s"} & set(fields):
            return Kind.DATE, shown(number, ISO_DATE, self._day_zero)
        kind, code = (Kind.TIMESTAMP, ISO_DATE_TIME) if has_day else (Kind.TIME, ISO_TIME)
        return kind, shown(number, f"{code}.000", self._day_zero).removesuffix(".000")

    def _shows_as_stored(self, batch: Batch) -> Numbers:
        styles = batch.styles.dictionary_encode()
        codes = map(self._code, styles.dictionary.to_pylist())
        is_general = np.array([code == GENERAL for code in codes], bool)[styles.indices.to_numpy()]
        is_plain = batch.is_kind("n") & is_general
        is_plain &= marks(pc.less_equal(pc.binary_length(batch.values), MAX_DIGITS))
        numbers = batch.values.filter(is_plain)
        is_plain[is_plain.copy()] = marks(pc.match_substring_regex(numbers, _PLAIN_NUMBER))
        has_escapes = marks(pc.match_substring(batch.values, "_x"))
        is_same: Numbers = is_plain | (batch.is_kind(INLINE, "str") & ~has_escapes)
        return is_same

    def _text(self, cell: Cell, is_unrounded: bool) -> str:
        """Returns the text that a cell shows, unless it is a shared string.

        A number that its format hides is read as the plain number, so that the cell isn't taken for
        empty.
        """
        kind, value = cell.kind, cell.value or ""
        if kind == "b":
            return _BOOLEANS[value.strip() in ("1", "true")]
        if (number := self.number(cell)) is None:
            return unescape_controls(value)
        code = self._code(cell.style)
        if kind == "d" and not sections(code)[0].fields:
            return value
        text = shown(number, code, self._day_zero, is_unrounded)
        return text or shown(number, GENERAL, self._day_zero)

    def is_hidden(self, cell: Cell) -> bool:
        """True if the cell has a number for which its format, such as `;;;`, shows nothing."""
        number, code = self.number(cell), self._code(cell.style)
        return number is not None and not shown(number, code, self._day_zero)

    def stored(
        self, texts: Iterable[str], old: Iterable[Cell], profile: ColumnProfile
    ) -> list[Cell]:
        """Chooses how to store new texts in some cells of a column.

        A text becomes a number or a date if the column has such values, and one of their formats
        shows some value as exactly this text.
        """
        formats_for = cache(partial(self._formats, profile=profile))

        @cache
        def store(text: str, old: Cell) -> Cell:
            if profile.has_booleans and text in _BOOLEANS:
                return Cell("b", str(_BOOLEANS.index(text)), old.style)
            if found := self._as_number(text, formats_for(old)):
                number, format_id = found
                if restyled := self.styles.with_format(old.style, format_id):
                    return Cell("n", repr(float(number)).removesuffix(".0"), restyled)
            return Cell(INLINE, text, old.style)

        return list(map(store, texts, old))

    def _formats(self, old: Cell, profile: ColumnProfile) -> dict[int, Decimal]:
        """The ids of the formats to try for a cell, in order, each with an example value."""
        formats, own = {}, self.styles.format_id(old.style)
        if (number := self.number(old)) is not None:
            formats[own] = number
        # A column of codes may have a few that were typed as numbers.
        if profile.formats.total() >= profile.texts_with_digits:
            common = [each for each, _ in profile.formats.most_common(_MAX_FORMATS_TRIED)]
            for format_id in sorted(common, key=lambda each: each != own):
                formats.setdefault(format_id, profile.numbers[format_id])
        return formats

    def _as_number(self, text: str, formats: dict[int, Decimal]) -> tuple[Decimal, int] | None:
        """Returns the number and its format's id."""
        if _LONG_FRACTION.fullmatch(text) and len(text.lstrip("-0.")) > MAX_DIGITS + 1:
            text = as_text(float(text))  # A quotient may have more digits than a cell keeps.
        for format_id, example in formats.items():
            number = number_behind(text, self.styles.code(format_id), self._day_zero, example)
            if number is not None:
                return number, format_id
        # General would show 3.50 as 3.5, and a format that hides numbers would show nothing. So in
        # a column with such a format, the cell gets a format that shows the text.
        decimals = _DECIMAL.fullmatch(text)
        code = f"0.{'0' * len(decimals[1])}" if decimals else GENERAL
        number = number_behind(text, code, self._day_zero, Decimal(0)) if formats else None
        if number is not None and any(
            shown(number, own, self._day_zero) in ("", shown(number, GENERAL, self._day_zero))
            and not sections(own)[0].fields
            for own in map(self.styles.code, formats)
        ):
            return number, self.styles.id_of(code)
        return None

    def number(self, cell: Cell) -> Decimal | None:
        """Returns a cell's number, if it has one.

        A date gives its serial number, even where the strict form stores it as ISO 8601.
        """
        kind, value, _ = cell
        if not value or kind not in ("n", "d"):
            return None
        try:
            number = self._serial(value) if kind == "d" else float(value)
        except ValueError:
            return None
        if not math.isfinite(number):
            return None
        # A script may have written an integer with more digits than a spreadsheet keeps.
        is_integer = value.removeprefix("-").isdecimal()
        return Decimal(value if is_integer else f"{number:.{MAX_DIGITS}g}")

    def _serial(self, iso: str) -> float:
        at = from_ISO8601(iso)
        epoch = datetime.combine(self._day_zero, time())
        return float(to_excel(at, epoch))  # type: ignore[no-untyped-call]


def _distinct(batch: Batch, wanted: Numbers) -> tuple[list[Cell], Numbers]:
    """The different cells among those marked, and the index of each marked cell among them."""
    fields = (each.filter(wanted) for each in (batch.kinds, batch.values, batch.styles))
    coded = pc.binary_join_element_wise(*fields, "\0").dictionary_encode()
    cells = [Cell(*each.split("\0")) for each in coded.dictionary.to_pylist()]
    return cells, coded.indices.to_numpy()


@lru_cache(1024)
def _has_leading_zeros(code: str) -> bool:
    """True for a format such as `00000`, whose numbers are codes."""
    text = shown(Decimal(1), code, DAY_ZERO_1900)
    return not sections(code)[0].fields and bool(re.match(r"\D*0\D*\d", text) and text[-1] == "1")
