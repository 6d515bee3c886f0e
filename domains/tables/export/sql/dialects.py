"""What differs between DuckDB, Postgres and Spark: names, literals, functions and aggregates."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB

from synthmill.domains.tables.operators.frame import NUMERAL
from synthmill.domains.tables.operators.steps import Cell
from synthmill.search.core.domain import CannotExport

# sqlglot lists DuckDB's reserved words. These can't stand bare either, in one dialect or another.
_RESERVED = DuckDB.Generator.RESERVED_KEYWORDS | set(
    """anti asof at authorization between binary by collation columns concurrently cross
    current_schema describe except freeze full generated glob ilike inner is isnull join lambda
    left like map minus natural notnull outer overlaps pivot pivot_longer pivot_wider positional
    qualify right semi show similar struct summarize system_user tablesample try_cast unpack
    unpivot values verbose""".split()  # noqa: SIM905
)
_LONGEST_POSTGRES_NAME = 63
# A template takes the code of each argument. In an aggregate's, `{2}` is the rows' order.
_COMMON = {
    **{name: f"{{0:concat}} {name} {{1:concat}}" for name in ("<", "<=", ">", ">=")},
    "==": "{0:concat} = {1:concat}",
    "!=": "{0:concat} <> {1:concat}",
    "+": "{0:sum} + {1:product}",
    "-": "{0:sum} - {1:product}",
    "*": "{0:product} * {1:sign}",
    "/": "{0:product} / {1:sign}",
    "round": "CAST(round(CAST({0} AS DECIMAL(38, 11)), {1}) AS DOUBLE)",
    "as_day": "CAST({0} AS DATE)",
    **{name: f"{name}({{0}})" for name in ("year", "quarter", "month", "day")},
    "part": "nullif(trim(split_part({0}, {1}, {2})), '')",
    "trimmed": "nullif(trim({0}), '')",
    "lower": "lower({0})",
    "trim": "nullif(trim({0}), '')",
    "replace": "nullif(replace({0}, {1}, {2}), '')",
    "is_null": "{0:concat} IS NULL",
    "not_null": "{0:concat} IS NOT NULL",
    "contains": "contains({0}, {1})",
    "starts_with": "starts_with({0}, {1})",
    "not": "NOT {0:sign}",
    "size": "count(*)",
    **{name: f"{name}({{0}})" for name in ("count", "sum", "min", "max", "median")},
    "count_distinct": "count(DISTINCT {0})",
    "mean": "avg({0})",
    "std": "stddev_samp({0})",
    "join": "string_agg({0}, {1}{2})",
    "by_code_point": "{0}",
    "ascending": "{0}",
    "descending": "{0} DESC",
}


@dataclass(frozen=True)
class Dialect:
    name: str  # As sqlglot knows it.
    types: Mapping[str, str]
    templates: Mapping[str, str]
    date_fields: Mapping[str, str] = field(default_factory=dict)  # By their letters in strptime.
    lacks_over_windows: tuple[str, ...] = ()

    def identifier(self, name: str) -> str:
        is_long = self.name == "postgres" and len(name.encode()) > _LONGEST_POSTGRES_NAME
        # Spark puts a variable's value in place of `${name}`, wherever it stands.
        is_variable = self.name == "spark" and "${" in name
        if not name or not name.isprintable() or is_long or is_variable:
            raise CannotExport(f"it can't have the name {name!r:.80}")
        bare = "[a-z_][a-z0-9_]*" if self.name == "postgres" else "[A-Za-z_][A-Za-z0-9_]*"
        is_bare = re.fullmatch(bare, name) and name.lower() not in _RESERVED
        return exp.to_identifier(name, quoted=not is_bare).sql(self.name)

    def literal(self, value: Cell | bool) -> str:
        if not isinstance(value, str):
            # Spark would divide by a decimal to only six places.
            suffix = "D" * (self.name == "spark" and isinstance(value, float))
            return f"{exp.convert(value).sql(self.name)}{suffix}"
        if "\0" in value and self.name == "postgres":
            raise CannotExport("its texts can't hold the character NUL")
        parts = [""]
        for character in value:
            is_variable = self.name == "spark" and f"{parts[-1][-1:]}{character}" == "${"
            if character.isprintable() and not is_variable:
                parts[-1] += character
            else:
                parts += [character, ""]
        codes = [
            self._character(part) if n % 2 else exp.Literal.string(part).sql(self.name)
            for n, part in enumerate(parts)
            if part or not value
        ]
        return f"({' || '.join(codes)})" if codes[1:] else codes[0]

    def _character(self, character: str) -> str:
        return rf"'\U{ord(character):08x}'" if self.name == "spark" else f"chr({ord(character)})"


_DUCKDB = Dialect(
    "duckdb",
    {"integer": "BIGINT", "number": "DOUBLE", "text": "VARCHAR", "boolean": "BOOLEAN"},
    _COMMON
    | {
        "number_text": r"regexp_replace(CAST(CAST({0} AS DOUBLE) AS VARCHAR), '\.0$', '')",
        "date": "strftime(strptime({0}, {1}), '%Y-%m-%d')",
        "time": "strftime(strptime({0}, {1}), '%Y-%m-%d %H:%M:%S')",
        "year_month": "strftime({0}, '%Y-%m')",
        "days_between": "{1} - {0}",
        # With one argument, `trim` takes off other kinds of space too.
        "part": "nullif(trim(split_part({0}, {1}, {2}), ' '), '')",
        "trimmed": "nullif(trim({0}, ' '), '')",
        "is_number": "coalesce(regexp_full_match({0}, {1}), FALSE)",
        "first": "arg_min({0}, {1})",
        "last": "arg_max({0}, {1})",
        "at_best": "first({0}{2}) FILTER (WHERE {1:concat} IS NOT NULL)",
        "fill down": "last_value({0} IGNORE NULLS)",
        "parts": "LEFT JOIN LATERAL unnest(string_split({0}, {1})) WITH ORDINALITY"
        " AS {2} ({3}, {4}) ON TRUE",
        "error": "error({0})",
    },
    {letter: f"%{letter}" for letter in "YymdbBHIMSp"},
)
_POSTGRES = Dialect(
    "postgres",
    {"integer": "bigint", "number": "double precision", "text": "text", "boolean": "boolean"},
    _COMMON
    | {
        "whole /": "CAST({0} AS double precision) / {1:sign}",
        "round": "round(CAST({0} AS numeric), {1})",
        "number_text": "CAST(CAST({0} AS double precision) AS text)",
        "date": "to_char(to_date({0}, {1}), 'YYYY-MM-DD')",
        "time": "to_char(to_timestamp({0}, {1}), 'YYYY-MM-DD HH24:MI:SS')",
        **{name: f"extract({name} FROM {{0}})" for name in ("year", "quarter", "month", "day")},
        "year_month": "to_char({0}, 'YYYY-MM')",
        "date_of": "to_char({0}, 'YYYY-MM-DD')",
        "days_between": "{1} - {0}",
        "contains": "strpos({0}, {1}) > 0",
        "is_number": "coalesce({0:sum} ~ {1}, FALSE)",
        "median": "percentile_cont(0.5) WITHIN GROUP (ORDER BY {0})",
        "first": "(array_agg({0} ORDER BY {1}) FILTER (WHERE {0:concat} IS NOT NULL))[1]",
        "last": "(array_agg({0} ORDER BY {1} DESC) FILTER (WHERE {0:concat} IS NOT NULL))[1]",
        "at_best": "(array_agg({0}{2}) FILTER (WHERE {1:concat} IS NOT NULL))[1]",
        "by_code_point": '{0:sum} COLLATE "C"',
        "descending": "{0} DESC NULLS LAST",
        "parts": "LEFT JOIN LATERAL unnest(string_to_array({0}, {1})) WITH ORDINALITY"
        " AS {2} ({3}, {4}) ON TRUE",
    },
    dict(zip("YmdbBHIMSp", "YYYY MM DD Mon FMMonth HH24 HH12 MI SS AM".split(), strict=True)),  # noqa: SIM905
    ("count_distinct", "median", "join"),
)
_SPARK = Dialect(
    "spark",
    {"integer": "BIGINT", "number": "DOUBLE", "text": "STRING", "boolean": "BOOLEAN"},
    _COMMON
    | {
        # As a text, a float of ten million or more would have an exponent.
        "number_text": "regexp_replace(string(CAST({0} AS DECIMAL(38, 20))), '[.]?0+$', '')",
        "date": "date_format(to_date({0}, {1}), 'yyyy-MM-dd')",
        "time": "date_format(to_timestamp_ntz({0}, {1}), 'yyyy-MM-dd HH:mm:ss')",
        "year_month": "date_format({0}, 'yyyy-MM')",
        "days_between": "datediff({1}, {0})",
        "starts_with": "startswith({0}, {1})",
        "is_number": "coalesce({0:sum} RLIKE {1}, FALSE)",
        "first": "min_by({0}, {1}) FILTER (WHERE {0:concat} IS NOT NULL)",
        "last": "max_by({0}, {1}) FILTER (WHERE {0:concat} IS NOT NULL)",
        "min_by": "min_by({0}, {1})",
        "max_by": "max_by({0}, {1})",
        "ordered join": "listagg({0}, {1}) WITHIN GROUP ({2})",
        "join": "listagg({0}, {1})",
        "ascending": "{0} NULLS LAST",
        "fill down": "last_value({0}) IGNORE NULLS",
        "parts": "LATERAL VIEW OUTER posexplode(split({0}, {1})) {2} AS {4}, {3}",
        "error": "raise_error({0})",
    },
    dict(zip("YmdbBHIMSp", "yyyy M d MMM MMMM H h m s a".split(), strict=True)),  # noqa: SIM905
    ("count_distinct", "join"),
)
DIALECTS = {dialect.name: dialect for dialect in (_DUCKDB, _POSTGRES, _SPARK)}
WHOLE_NUMERAL = f"^(?:{NUMERAL})$"
