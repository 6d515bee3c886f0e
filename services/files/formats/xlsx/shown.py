"""Turns a cell's number into the text that its format shows, in English, and such a text back."""

from datetime import date
from decimal import Decimal

from synthmill.services.files.formats.xlsx.dates import guess_dates, show_date
from synthmill.services.files.formats.xlsx.format_codes import (
    DATE_OR_TIME,
    GENERAL,
    ISO_DATE,
    ISO_DATE_TIME,
    ISO_TIME,
    Section,
    sections,
)
from synthmill.services.files.formats.xlsx.numbers import guess_numbers, show_number, widened

_LONGEST_NUMBER = 300


def shown(number: Decimal, code: str, day_zero: date, is_unrounded: bool = False) -> str:
    """Returns the text that the format `code` shows for a number, which is "" if it hides it."""
    if code == DATE_OR_TIME:
        code = ISO_TIME if 0 <= number < 1 else ISO_DATE_TIME if float(number) % 1 else ISO_DATE
    parts = [widened(part, number) for part in sections(code)] if is_unrounded else sections(code)
    try:
        if number < 0 and parts[1:]:
            size = number.copy_abs()
            text, positive = (_in_section(size, part, day_zero) for part in (parts[1], parts[0]))
            # Where only a colour tells it from a positive number, the text needs its sign.
            return _in_section(number, parts[0], day_zero) if text == positive else text
        return _in_section(number, parts[2 if not number and parts[2:] else 0], day_zero)
    except OverflowError:
        return shown(number, GENERAL, day_zero)


def _in_section(number: Decimal, section: Section, day_zero: date) -> str:
    if section.fields:
        return show_date(number, section, day_zero)
    text = show_number(number.copy_abs(), section)
    return f"-{text}" if number < 0 and text != show_number(Decimal(0), section) else text


def number_behind(text: str, code: str, day_zero: date, example: Decimal) -> Decimal | None:
    """Returns the number that the format shows as exactly this text, if the text determines one."""
    if len(text) > _LONGEST_NUMBER:
        return None
    codes = [ISO_TIME, ISO_DATE, ISO_DATE_TIME] if code == DATE_OR_TIME else [code]
    for section in (section for each in codes for section in sections(each)):
        guesses = (
            guess_dates(text, section, day_zero, example)
            if section.fields
            else guess_numbers(text, section)
        )
        for number in guesses:
            if shown(number, code, day_zero) == text:
                return number
    return None
