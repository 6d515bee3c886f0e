"""Jobs that cut, join, recase and recode the text of a row."""

from synthmill.models.text.jobs.job import Job
from synthmill.models.text.messy import values
from synthmill.models.text.messy.column import Column, messy
from synthmill.models.text.messy.records import FIELDS, RECORDS, TEXTS
from synthmill.models.text.messy.templates import names, render, required

_NAMES = [values.full_name, values.organisation, values.title, values.city, values.message]
_CODES = [
    "M=Male|F=Female|U=Unknown|X=Other",
    "Y=Yes|N=No|U=Unknown",
    "1=true|0=false",
    "A=Active|I=Inactive|P=Pending|S=Suspended|D=Deleted",
    "St=Street|Ave=Avenue|Rd=Road|Dr=Drive|Blvd=Boulevard|Ln=Lane|Ct=Court",
    "N=North|S=South|E=East|W=West|NE=Northeast",
    "FT=Full time|PT=Part time|C=Contract|T=Temporary",
    "low=3|medium=2|high=1|critical=0",
]


@messy
def rearranging(column: Column) -> Job:
    """Extracts fields from a record, or writes them in another layout."""
    random = column.random
    record = random.choices(list(RECORDS), list(RECORDS.values()))[0](column)
    layouts = record.layouts.split("|")
    layout = random.choice(layouts)
    # A job rarely asks for a field that most rows lack.
    had = [name for name in names(layout) if sum(not record.fields[name]() for _ in range(9)) < 7]
    outputs = [each for each in record.outputs.split("|") if required(each) <= set(had)]
    outputs = [each for each in outputs if each != layout]
    is_usual = outputs and column.chance(0.75)
    output = random.choice(outputs) if is_usual else _any_output(column, had or names(layout))
    others = [
        other
        for other in layouts
        if other != layout
        and other.count("\t") == layout.count("\t")
        and required(output) <= set(names(other))
    ]
    form = column.rarely(layout, others, 0.3)
    if others and not column.is_regular and column.chance(0.1):
        form = column.zipf([layout, *others])
    case = column.rarely(str.upper if column.chance(0.06) else str, [str.upper, str.lower], 0.1)
    default = column.pick("|||||none|N/A")

    def row() -> tuple[str, str]:
        own, recased = form(), case()
        fields = {name: recased(record.fields[name]()) for name in names(own)}
        # A bar separates the templates, so a broken bar stands for one within them.
        cells, result = (render(each, fields).replace("¦", "|") for each in (own, output))
        return cells.strip(" "), result.strip() or default

    return row


def _any_output(column: Column, had: list[str]) -> str:
    chosen = column.random.sample(had, min(len(had), column.random.choice([1, 2, 2, 2, 3])))
    changes = "||||||||||upper|upper|lower|initial|three upper|slug"
    first, *others = (f"{{{name}:{column.pick(changes)}}}" for name in chosen)
    joint = column.pick(" |, |-|_|/| - |: |; | ¦ ")
    parts = [joint + other for other in others]
    if parts and column.chance(0.2):
        parts[-1] = f" ({others[-1]})"
    part = column.pick("<<{}>>|<<{}>>|{}")
    label = column.pick("{}|{}|{}|{}|{}|{}|{}|{}|[{}]|'{}',|ID-{}|{}.pdf|Re: {}")
    return label.format(first + "".join(map(part.format, parts)))


@messy
def merging(column: Column) -> Job:
    """Joins columns. An empty cell drops its separator in most jobs."""
    kinds = column.random.choices(FIELDS, k=column.random.choice([2, 2, 3]))
    cells = [column.optional(kind(column), usually=True) for kind in kinds]
    joint, drops = column.pick(" | |, |, | - |_|/|; "), column.chance(0.7)
    order = column.random.choice([1, 1, 1, -1])

    def row() -> tuple[str, str]:
        own = [cell() for cell in cells]
        return "\t".join(own), joint.join(cell for cell in own[::order] if cell or not drops)

    return row


@messy
def rewriting(column: Column) -> Job:
    """Changes one whole value: its case, its separators, its wrapping, or its length."""
    if column.chance(0.25):
        value = values.code(column)
        changes = "digits|masked|tail|bare|lower|unpad|three"
    else:
        value = column.random.choice(_NAMES)(column)
        changes = (
            "upper|lower|title|sentence|initials upper|slug|slug|key lower|key upper|pascal|head|"
            "end|dashed lower|scored|joined|three upper|ten|ascii upper|bare lower"
        )
    source, output = column.rarely("{x}", []), f"{{x:{column.pick(changes)}}}"
    if column.chance(0.3):
        wrapped = "\"{x}\"|[{x}]|({x})|'{x}'|{x};|* {x}|<b>{x}</b>|Name: {x}|{x} [1]|['{x}']"
        source, output = column.forms(wrapped, "{x}|{x}|" + wrapped), "{x}"
    elif column.chance(0.2):
        source, output = column.forms("{x:upper}|{x:lower}|{x:scored}", "{x}|{x:upper}"), "{x}"

    def row() -> tuple[str, str]:
        fields = {"x": value()}
        return render(source(), fields), render(output, fields)

    return row


@messy
def listing(column: Column) -> Job:
    """Takes items of a list, or writes the list with other separators."""
    random = column.random
    item, usual = random.choice(TEXTS)(column), random.randint(2, 4)
    length = column.rarely(usual, [1, usual - 1, usual + 1, usual + 4], 0.8)
    length = column.zipf([usual, usual + 1, usual - 1, 6]) if column.chance(0.5) else length
    joints = [", ", "; ", ";", "|", " / ", " > ", ","]
    before, after = random.sample(joints, 2)
    joint = column.rarely(before, joints[:3], 0.2)
    part = random.choice([slice(1), slice(-1, None), slice(1, 2), slice(1, None), slice(-1)])
    part, after = (part, before) if column.chance(0.65) else (slice(None), after)
    quoted = column.pick("{}|{}|{}|'{}'|#{}") if after != before else "{}"

    def row() -> tuple[str, str]:
        items = [item() for _ in range(length())]
        return joint().join(items), after.join(map(quoted.format, items[part]))

    return row


@messy
def recoding(column: Column) -> Job:
    """Replaces the codes of a small table, alone or beside other text."""
    pairs = [pair.split("=") for pair in column.random.choice(_CODES).split("|")]
    entry, order = column.zipf(pairs), column.random.choice([1, 1, -1])
    other, is_lower = column.random.choice(FIELDS)(column), column.rarely(False, [True], 0.2)
    source, output = column.pick(
        "{0}={0}|{0}={0}|{1} {0}={1} {0}|{1}\t{0}={1} ({0})|{0}-{1}={0}|{1} ({0})={1}: {0}"
    ).split("=")

    def row() -> tuple[str, str]:
        (code, meaning), rest = entry()[::order], other()
        code = code.lower() if is_lower() else code
        return source.format(code, rest), output.format(meaning, rest)

    return row
