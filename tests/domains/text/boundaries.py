"""Tables of the values at which computed columns go wrong, for the programs in `hostile.py`."""

from itertools import product

from tests.domains.text import hostile

_WHOLE = "0 1 2 3 7 8 12 60 100 101 512 625 999 1024 3999 4000 8192 99999 -1 -7 -61 -100"
_DECIMALS = "0.00 0.005 -0.005 0.5 -0.5 1.005 2.5 2.49 2.675 -2.675 0.125 100.00 100.05 999.95 32.9"
_LARGE = "87654321.05 87654321.00 -99999999.995 0.001"
_DAYS = """2024-01-31 2024-02-29 2024-02-28 2023-02-28 2023-02-29 2020-02-29 2023-12-31 2024-01-01
    2024-03-31 2024-05-31 2024-03-02 2024-03-03 2024-03-04 2024-03-08 2001-03-30 2001-03-31
    2001-04-01 2001-04-30 1969-12-31 1961-03-01 2100-02-28"""
# Clocks change around these in New York, Berlin, or on Lord Howe Island.
_TIMES = """2024-03-10T06:59:59 2024-03-10T07:00:00 2024-03-10T02:30:00 2024-11-03T05:30:00
    2024-11-03T06:30:00 2024-03-31T01:59:59 2024-03-31T02:30:00 2024-03-31T03:00:00
    2024-10-27T01:59:59 2024-10-27T02:00:00 2024-10-27T02:30:00 2024-10-27T03:00:00
    2024-04-06T17:15:00 2024-02-29T23:59:59 2024-01-31T00:00:18 1970-01-01T00:00:00"""
_CLOCKS = "00:00 00:01 09:30 12:00 22:45 23:59"
_COUNTS = "0 1 -1 2 5 -5 6 12 -13 30 48 -60"
_TEXTS = """|a|A|ab.|a b|  a,  b, |Ada King, |4111-1111 1111|José é7|Dr. Ada King Jr.|mr  King, PhD
    |Miss|Prof Dr. A. de Vries III|Drake Jr|King|a,,b|50%25+x%C3%A9|<a href="x">&|{"a": [1.50, 2]}
    |{"a": []}|QWRh|ff|XIV|IIII|1.5 KB|3 MiB|1 3/4|-2/3|1/0|twenty-one|9:05+05:30|1h 30m"""
_DURATIONS = "1:02:05|0:00|2:05|100:59:59|1:60|"
_NAMES = """Japan|japan |JP|jpn|392|Paris, France|United States of America|UK|Euro|EUR|German|de
    |Ontario|QC|CA-NS|Atlantis|"""
_ACCENTED = "Côte d'Ivoire|México|Cote d'Ivoire|Québec|Peru"


def _pairs(first, second=None):
    return list(product(first.split(), (second or first).split()))


def _cells(listed):
    cells = listed.replace("\n    ", "").split("|")
    return [(x, y) for x in cells for y in (x, "", "a", "King", "IV")]


def tables(source):
    """Each has one kind of value in each column."""
    if source in hostile.ARITHMETIC or source in hostile.NOTATIONS:
        return [
            _pairs(_WHOLE),
            _pairs(_DECIMALS),
            _pairs(_WHOLE, _DECIMALS),
            _pairs(_LARGE),
            _pairs("No.7 No.61", "2.5 0 70"),
        ]
    if source in hostile.STEPS:
        return [_pairs(_DAYS, _COUNTS), _pairs(_TIMES, _COUNTS), _pairs(_TIMES, "0.5 -1.25 2.0")]
    if source in hostile.OFFSETS:
        fractions = " ".join(f"{time}.{n % 3 * 4}" for n, time in enumerate(_TIMES.split()[:6] * 2))
        found = [*map(_pairs, (_DAYS, _TIMES, fractions))]
        found += [_pairs(_CLOCKS)] * ('read_date("' not in source)
        return found + [_pairs(_DAYS, _CLOCKS)] * ("with_time" in source)
    if source.startswith(("country", "subdivision")):
        return [_cells(_NAMES), _cells(_ACCENTED), _cells("Japan|Ontario|Atlantis")]
    return [_cells(_TEXTS), _cells(_DURATIONS), _cells("Ada King|a|Dr. Li|ab, cd")]
