"""The costs of joining pieces, of reading a column, and of writing constant text."""

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.shapes import is_symbol

JOIN_COST = 20
COLUMN_COST = 6  # This is also the least that any copy from the input costs.

# A constant word costs more than an initial copied from the input. Each further letter costs less
# than such a copy, so a letter that the input happens to have too stays in the constant.
CONSTANT_COST = 4
WORD_COST = 75
LETTER_COST = 20
_SEPARATOR_COST = 1


@cached(256)
def character_costs(text: str) -> list[int]:
    """What each character adds to the cost of a constant that starts where the text does."""
    costs = []
    before = " "
    for character in text:
        if not character.isalnum():
            costs.append(WORD_COST if is_symbol(character) else _SEPARATOR_COST)
        elif _continues_word(before, character):
            costs.append(LETTER_COST)
        else:
            costs.append(WORD_COST + LETTER_COST)
        before = character
    return costs


def _continues_word(before: str, character: str) -> bool:
    """Whether two adjacent characters are in one word. `15T` and `getName` are two words each."""
    if not character.isalpha():
        return before.isalnum() and not before.isalpha()
    return before.isalpha() and not (before.islower() and character.isupper())
