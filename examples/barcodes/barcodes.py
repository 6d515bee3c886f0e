"""A plug-in that adds one conversion to the text language."""

import synthmill


@synthmill.conversion("{0} with its check digit")
def with_check_digit(code: str) -> str | None:
    if len(code) != 12 or not code.isdecimal():
        return None
    total = sum(int(digit) * weight for digit, weight in zip(code, [1, 3] * 6, strict=True))
    return code + str(-total % 10)
