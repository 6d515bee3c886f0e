"""Kinds of record in exports: their fields, their layouts, and what people want from them."""

from collections.abc import Callable
from typing import NamedTuple

from synthmill.models.text.messy import values
from synthmill.models.text.messy.column import Column, Sampler
from synthmill.models.text.messy.values import integer, text


class Record(NamedTuple):
    fields: dict[str, Sampler[str]]
    layouts: str  # Templates, with `|` between them.
    outputs: str


def _person(column: Column) -> Record:
    return Record(
        {
            "first": values.first_name(column),
            "last": values.last_name(column),
            "middle": column.optional(text(column, "@.|@|%F"), column.chance(0.2)),
            "title": column.optional(
                column.some("Mr.|Ms.|Mrs.|Dr.|Prof.|Miss"), column.chance(0.2)
            ),
            "suffix": column.optional(column.some("Jr.|Sr.|III|II|PhD|M.D.")),
        },
        "<<{title} >>{first} <<{middle} >>{last}<< {suffix}>>|{first} {last}<<, {suffix}>>|"
        "{last}, {first}<< {middle}>><<, {suffix}>>|{last}<< {suffix}>>, <<{title} >>{first}|"
        "{first} <<{middle} >>{last}|{first}\t{last}|{first}\t{middle}\t{last}|{last}\t{first}",
        "{first}|{last}|{last}, {first}|{first} {last}|{first:initial}. {last}|"
        "{last:upper} {first}|"
        "{first:initial}{last:initial upper}|{first} {last:initial}.|Dear {first},|"
        "{first:initial lower}{last:ascii bare lower}|{first} <<{middle} >>{last}|"
        "{first:joined lower}.{last:joined lower}@example.com|"
        "{last}, {first}<< {middle:initial}.>>",
    )


def _address(column: Column) -> Record:
    street = "%L St|%L Avenue|%W Rd", "^#th St|N. %L Blvd|Route ^#|Broadway", "%W %W Dr|%L Way"
    return Record(
        {
            "number": text(column, "^##|^###", "^#@|^#-^#|^# 1/2", "^#|^|^####"),
            "street": text(column, *street),
            "unit": column.optional(text(column, "Apt ^#|Suite ^##|Unit @", "Floor ^|Apt. ^@")),
            "city": values.city(column),
            "state": column.some("|".join(column.random.choice([_STATE_CODES, _STATE_NAMES]))),
            "zip": text(column, "#####"),
            "plus": column.optional(text(column, "####")),
        },
        "{number} {street}<<, {unit}>>, {city}, {state} {zip}<<-{plus}>>|{city}, {state}|"
        "{number} {street}<< {unit}>>|{city}, {state} {zip}<<-{plus}>>|{city} ({state})|"
        "{street} {number}, {zip} {city}|{city} {state} {zip}|{city}\t{state}\t{zip}<<-{plus}>>|"
        "{number} {street}\t{unit}\t{city}",
        "{city}|{state}|{zip}|{street}|{number}|{city}, {state}|{state}-{zip}|{city:upper}|"
        "{number} {street}|{street}, {number}|{number} {street}<<, {unit}>>, {city}",
    )


def _phone(column: Column) -> Record:
    return Record(
        {
            "country": column.optional(lambda: "1", column.chance(0.2)),
            "area": text(column, "^##"),
            "office": text(column, "^##"),
            "line": text(column, "####"),
            "extension": column.optional(integer(column, 3)),
        },
        "<<+{country} >>({area}) {office}-{line}<< x{extension}>>|"
        "<<{country}>>{area}{office}{line}|"
        "<<{country}->>{area}-{office}-{line}<< ext. {extension}>>|{area}.{office}.{line}|"
        "<<+{country} >>{area} {office} {line}|({area}){office}-{line}|{area}/{office}-{line}",
        "{area}|({area}) {office}-{line}|{area}-{office}-{line}|+1{area}{office}{line}|"
        "{area}{office}{line}|***-***-{line}|{office}-{line}|{area}.{office}.{line}",
    )


def _email(column: Column) -> Record:
    return Record(
        {
            "name": values.full_name(column),
            "user": text(column, "%w.%w|%w|%F.%L", "%w+%w|%w.@.%w|%w-%w", "%w^#|%w_%w|%w"),
            "host": values.host(column),
        },
        '{user}@{host}|{user}@{host}|{name} <{user}@{host}>|"{name}" <{user}@{host}>|'
        "mailto:{user}@{host}|{user}@{host} ({name})|{name}\t{user}@{host}",
        "{user}|{host}|{name}|{user}@{host}|{user:stars}@{host}|{user:lower}@example.org|@{host}",
    )


def _url(column: Column) -> Record:
    return Record(
        {
            "scheme": column.forms("https", "http|ftp"),
            "www": column.optional(lambda: "www", column.chance(0.5)),
            "host": values.host(column),
            "port": column.optional(column.some("8080|443|3000")),
            "section": text(column, "%w", "", "%w-%w|^###"),
            "middle": column.optional(text(column, "%w|^###/##", "%w/%w"), column.chance(0.3)),
            "page": text(column, "%w-%w|^####|%w.html", "%w.%w.pdf|%w%20%w|%W_(%w)", "%w-%w-^#"),
            "query": column.optional(text(column, "id=^##|utm_source=%w", "q=%w&p=^|to=/%w/%w")),
        },
        "{scheme}://<<{www}.>>{host}<<:{port}>>/{section}/<<{middle}/>>{page}<<?{query}>>|"
        "{scheme}://<<{www}.>>{host}<</{middle}>>|<<{www}.>>{host}/{page}<<?{query}>>|"
        "GET /{section}/<<{middle}/>>{page}<<?{query}>> HTTP/1.1",
        "{host}|{host}|{page}|{section}|/{section}/<<{middle}/>>{page}|{scheme}://<<{www}.>>{host}",
    )


def _file(column: Column) -> Record:
    rare = "%w.%w|%w (^)|%w v^.^|%W - Copy|%w_^###-##-##|jquery-^.^.min"
    return Record(
        {
            "top": column.some("home|var|data|srv|Users|My Documents"),
            "middle": column.optional(text(column, "%w", "%w.d|.%w"), column.chance(0.5)),
            "folder": text(column, "%w|%F|20##", "%w %w|v^.^", "%w_%w|%w-^"),
            "stem": text(column, "%w|%w_%w|IMG_####|%W %W", rare, "%w-%w|%w^#|%w_%w_%w"),
            "type": column.optional(column.some("pdf|csv|txt|jpg|xlsx|py|mp3|JPG|7z"), True),
        },
        "/{top}/<<{middle}/>>{folder}/{stem}<<.{type}>>|{stem}<<.{type}>>|{folder}\t{stem}\t{type}|"
        "C:\\{top}\\<<{middle}\\>>{folder}\\{stem}<<.{type}>>|"
        "s3://{top}/{folder}/{stem}<<.{type}>>",
        "{stem}|{type}|{stem}<<.{type}>>|{folder}|{type:upper}|{stem}.bak|{stem}_old<<.{type}>>|"
        "{folder}/{stem}<<.{type}>>|/{top}/<<{middle}/>>{folder}",
    )


def _version(column: Column) -> Record:
    return Record(
        {
            "name": text(column, "%w", "%w-%w|%w^|%w.%w|lib%w-^|%w_%w", "%w%w|%w-%w"),
            "major": text(column, "^", "^#|20##|0"),
            "minor": text(column, "#", "^#", "^#"),
            "patch": column.optional(text(column, "#", "^##", "^#"), True),
            "tag": column.optional(column.some("beta|rc1|alpha.2|SNAPSHOT")),
        },
        "<<{name}->>{major}.{minor}<<.{patch}>><<-{tag}>>.tar.gz|"
        "{name}=={major}.{minor}<<.{patch}>>|"
        "v{major}.{minor}<<.{patch}>><<-{tag}>>|{name}/{major}.{minor}<<.{patch}>><< ({tag})>>",
        "{name}|{major}|{major}.{minor}|{major}.{minor}<<.{patch}>>|{name} {major}.x|{patch}|"
        "{major:pad2}{minor:pad2}|{minor}",
    )


def _log(column: Column) -> Record:
    return Record(
        {
            "day": text(column, "2024-0^-1#|2023/10/2^|Mar 1#"),
            "time": text(column, "1#:3#:4#|0#:1#:2#.###"),
            "level": column.some("INFO|WARN|ERROR|DEBUG|CRITICAL"),
            "service": text(column, "%w|%w-%w|%w.%W", "%w^|%w/%w"),
            "user": column.optional(text(column, "%w|u####", "%w.%w|%w_^", "%w^#"), True),
            "ip": text(column, "10.#.^#.^#|192.168.#.1##", "::1|fe80::^#:^", "172.16.^.^"),
            "status": column.some("200|404|500|302|201|403"),
            "took": column.optional(integer(column, 4), True),
            "retry": column.optional(integer(column, 1)),
            "message": values.message(column),
        },
        "{day} {time} [{level}] {service}: {message}<< (user={user})>>|"
        "{day} {time} {level} <<user={user} >>"
        "ip={ip} <<retry={retry} >>status={status}<< t={took}ms>>|"
        "{day} {time} {level} status={status} <<t={took}ms >>ip={ip}<< user={user}>>|"
        '{ip} - <<{user} >>[{day}:{time}] "GET /{service}" {status}<< {took}>>|'
        'level={level} <<retry={retry} >>msg="{message}"<< user={user}>> service={service}|'
        '{"level": "{level}", <<"user": "{user}", >>"status": {status}, "msg": "{message}"}',
        "{level}|{user}|{status}|{message}|{took}|{ip}|{time}|{level}: {message}|{service}|"
        "{status} {ip}|{day} {level:lower}",
    )


def _reference(column: Column) -> Record:
    prefix, width = column.pick("INV|PO|SKU|A|ORD|CS"), column.pick("0|0|2|3|5|6")
    serial = integer(column, column.random.randint(2, 4))
    return Record(
        {
            "prefix": text(column, f"{prefix}|@@|@@@", "@@@@|@|@^|@@-@"),
            "year": text(column, "202#|2#|FY2#"),
            "serial": lambda: serial().zfill(int(width)),
            "part": text(column, "^|0^", "^#|10"),
            "suffix": column.optional(text(column, "@|R^|%C")),
        },
        "{prefix}-{year}-{serial}<<-{suffix}>>|{prefix}{serial}<<{suffix}>>|{serial}-{part}|"
        "{prefix}/{serial}/{year}<< ({suffix})>>|{prefix}_{serial}.{part}<<_{suffix}>>|"
        "{prefix} {serial}<< {suffix}>>|{prefix}\t{serial}|{year}\t{part}\t{serial}|{serial}|"
        "R{part}C{serial}",
        "{serial}|{serial:unpad}|{prefix}|{year}|{prefix}-{serial:pad6}|{serial:pad6}|"
        "{prefix:lower}{serial:unpad}|{year}/{serial:unpad}|No. {serial:unpad}, part {part:unpad}|"
        "{part:pad2}-{serial:pad3}|{part:unpad}|{serial}<<{suffix}>>",
    )


def _listing(column: Column) -> Record:
    return Record(
        {
            "rank": integer(column, 3),
            "title": column.random.choice([values.title, values.organisation])(column),
            "by": values.full_name(column),
            "year": column.optional(text(column, "19##|201#", "201#-202#|c. 19##"), True),
            "note": column.optional(values.category(column)),
        },
        "{title}<< ({year})>><< [{note}]>>|{rank}. {title}<< ({year})>>|"
        "{by} - {title}<< ({note})>>|"
        '"{title}" by {by}<<, {year}>>|{title}, {by}<<, {year}>>|{by}: {title}|{title}\t{year}',
        "{title}|{title}|{year}|{by}|{title} - {by}|<<{year}: >>{title}|{title:slug}<<-{year}>>|"
        "{rank:pad3} {title}|{title}<< ({year})>>",
    )


def _product(column: Column) -> Record:
    return Record(
        {
            "count": integer(column, 2),
            "name": values.title(column),
            "size": text(column, "^##|^.#|^#", "0.##|^,###|^/^|^x^##", "^|^#"),
            "unit": column.forms("g|ml|oz|cm|GB", "kg|L|fl oz|mm|lb", 0.7),
            "price": text(column, "^#.##|^.99", "^,###.##|0.##|^#", "^##.##|^.##"),
            "sign": column.forms("$|$|€|£", "€|£|US$|CHF "),
        },
        "{name} {size}{unit}|{count} x {name} @ {sign}{price}|"
        "{name} ({size} {unit}) - {sign}{price}|"
        "{size} {unit}|{name}, {size} {unit}|{sign}{price}/{unit}|{name}: {sign}{price}",
        "{name}|{size}|{unit}|{price}|{count}|{size} {unit}|{name} ({count})|{sign}{price}|{sign}",
    )


def _any(column: Column) -> Record:
    """Up to five fields of any kinds, with one delimiter or several."""
    random = column.random
    kinds = random.choices(FIELDS, k=random.choice([2, 2, 2, 3, 3, 4, 5]))
    fields = {f"f{at}": kind(column) for at, kind in enumerate(kinds)}
    joints = [", ", ",", " - ", "; ", ";", " / ", "/", ": ", " ", "_", "-", " > ", "¦", " ¦ "]
    joints += ["\t"] * 5 * (len(kinds) < 4)
    joint, is_keyed = random.choice(joints), column.chance(0.12)
    wraps = [" ({})", " [{}]", ' "{}"', " #{}", *(each + "{}" for each in joints)]
    parts = ["{f0}"]
    for at, name in enumerate(list(fields)[1:]):
        wrap = joint + "{}" if column.chance(0.7) else random.choice(wraps)
        # No one could tell where one phrase ends and the next starts, with only a space between.
        if wrap == " {}" and {*kinds[at : at + 2]} <= {*_PHRASES}:
            wrap = ", {}"
        part = wrap.format(f"{column.word()}=" * is_keyed + f"{{{name}}}")
        if column.chance(0.3):
            fields[name] = column.optional(fields[name], column.chance(0.85))
            part = part if "\t" in part or column.chance(0.25) else f"<<{part}>>"
        parts.append(part)
    dropped = random.randrange(1, len(parts))
    rest = "".join(parts[:dropped] + parts[dropped + 1 :]).replace("\t", " ")
    return Record(fields, "".join(parts), "|".join([rest, *(f"{{{name}}}" for name in fields)]))


_STATE_CODES, _STATE_NAMES = list(values.STATES), list(values.STATES.values())
_PHRASES: list[Callable[[Column], Sampler[str]]] = [
    values.full_name,
    values.last_name,
    values.organisation,
    values.title,
    values.city,
    values.message,
    values.category,
]
TEXTS = [*_PHRASES, values.code, values.code]
FIELDS: list[Callable[[Column], Sampler[str]]] = [
    *TEXTS,
    integer,
    lambda column: text(column, "^#.##|^#.#%|$^##", "-^.##|^,###.##|0", "^##.##"),
    lambda column: text(column, "202#-0^-1#|^/2^/202#|1#:3#"),
]
RECORDS: dict[Callable[[Column], Record], int] = {
    _any: 16,
    _person: 6,
    _address: 4,
    _reference: 4,
    _listing: 4,
    _log: 3,
    _product: 3,
    _phone: 2,
    _email: 2,
    _url: 2,
    _file: 2,
    _version: 1,
}
