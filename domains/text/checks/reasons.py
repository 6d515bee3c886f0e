"""Says in users' words why a row is in doubt, and why a program is unconvincing."""

from synthmill.domains.text.checks.evidence import Evidence
from synthmill.domains.text.checks.traits import BRANCH, Site
from synthmill.search.diagnostics.survey import DIFFERS, DISAGREE, FAILS, Trait
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import Call, inputs_of, walk

# By a trait's name. {what} is the text that the site looks at.
_REASONS = {
    DIFFERS: DISAGREE,
    FAILS: "another program fits the examples nearly as well, and doesn't fit this row",
    "boundary": "no example is near enough to show on which side of a threshold this row lies",
    "tie": "no example shows what to do where the two values are equal",
    "open end": "this row's value lies far beyond the examples', where another label may start",
    "blank": "no example shows what an empty cell should give",
    "no key": "no example has this row's key",
    "words": "no example has this number of words in {what}",
    "case": "no example has this mix of capitals and small letters in {what}",
    "first": "{what} starts unlike any example's",
    "last": "{what} ends unlike any example's",
    "character": "no example has {character} in {what}",
    "length": "no example has this length for {what}",
    "digit runs": "no example has this number of digits in {what}",
    "outline": "{what} is laid out unlike any example's",
    "unread cells": "this row and the examples differ in which of their unused cells are empty",
    "shared": "these cells agree in other parts than they do in any example",
    "unchanged": "this row and the examples differ in whether the program changes them",
    "empty": "this row and the examples differ in whether the output is empty",
    "unclosed": "the output's brackets pair up differently than in any example",
    "equal pieces": "this row and the examples differ in which parts of the output are equal",
    "constants": "this row and the examples differ in having text that the program adds",
    "lost": "the output keeps more or less of the row than in any example",
    "edge before": "what comes just before {what} is unlike any example",
    "edge after": "what comes just after {what} is unlike any example",
    "word before": "no example has this word before {what}",
    "word after": "no example has this word after {what}",
    "rest before": "the text before {what} is laid out unlike any example's",
    "rest after": "the text after {what} is laid out unlike any example's",
    "delimiters": "the program splits at a delimiter, and no example has it as often as this row",
    "matches": "the program picks one match, and no example has as many as this row",
    "starts": "no example has the same number of places where {what} could start",
    "stops": "no example has the same number of places where {what} could end",
    "source length": "the program counts characters, and no example has this length",
    "replaced": "no example has the same number of texts to replace",
    "changed": "this row and the examples differ in whether their case or spacing needs a change",
    "items": "no example has this number of items",
    "numbers": "no example has the same count of numbers as this row",
    "sign": "no example has a number with this sign",
    "magnitude": "no example has a number of this size",
    "decimals": "no example has a number with this many decimals",
    "marks": "no example has a number with these decimal and group marks",
    "unit": "no example has this unit, or this lack of one, after its number",
    "rounding": "no example is rounded as this row is",
    "place in step": "no example shows which way a number like this is rounded",
    "other day": "this row and the examples differ in whether rounding changes the day",
    "dates": "no example has the same count of dates as this row",
    "parts": "no example has a date or a time with just these parts",
    "century": "the year has two digits, and its century is a guess",
    "decade": "the year has two digits, and no example is from this decade",
    "quarter": "no example is from this quarter of the year",
    "hour": "no example is from this time of day",
}
_ROLES = {
    "cell": "the cell",
    "column piece": "the cell",
    "output": "the output",
    "read_number": "the number",
    "format_number piece": "the written number",
    "format_date piece": "the written date",
}
_CHARACTERS = {
    "a": "letters",
    "é": "accented or non-Latin letters",
    "0": "digits",
    " ": "a space",
    "  ": "two spaces in a row",
    "☺": "a symbol or an invisible character",
}


def reason(trait: Trait) -> str:
    site, name, value = trait
    if isinstance(site, Site) and name == BRANCH:
        rows = "what to do with rows like this" if site.branch else "that the program is right"
        return f"there are too few examples to show {rows}"
    role = site.role if isinstance(site, Site) else ""
    if role == "misfit" and name != "no key":
        return "the program doesn't fit this row"
    character = _CHARACTERS.get(str(value)) or excerpt(value)
    return _REASONS[name].format(what=_ROLES.get(role, "the copied part"), character=character)


def objection(evidence: Evidence) -> str:
    lone = [branch for branch in evidence.branches.values() if len(branch.examples) == 1]
    if len(evidence.branches) > 1 and lone:
        # The example with the most intricate branch is the likeliest to be a mistake.
        oddest = max(lone, key=lambda branch: branch.cost + branch.penalty)
        others = sorted(branch.examples[0] for branch in lone if branch is not oddest)
        cause = f"examples{oddest.examples} needs a branch of its own"
        cause += f", as {'do' if others[1:] else 'does'} examples{others}" if others else ""
    elif len(evidence.branches) > 1:
        cause = "it sorts the examples into cases that may have nothing to do with their outputs"
    elif not any(inputs_of(branch.text) for branch in evidence.branches.values()):
        cause = "it gives every row the same output"
    else:
        cause = "it is too intricate for what the examples show"
    calls = (part for branch in evidence.branches.values() for part in walk(branch.text))
    if any(isinstance(call, Call) and call.operator.startswith("read_") for call in calls):
        missing = "a computation that Synthmill doesn't have, or more digits to show it"
    else:
        missing = "a rule or outside knowledge that Synthmill doesn't have"
    return (
        f"a program fits the examples, but most likely by coincidence: {cause}. The job may need "
        f"{missing}. Check the examples, or add another to settle it"
    )
