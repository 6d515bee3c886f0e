"""SQL exports against hand-written expressions, timed inside each engine."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import synthmill
from bench.apply import JOBS, learn, write_table
from deploy.local.servers import Postgres
from synthmill.domains.text.export.exporting import unchecked
from synthmill.domains.text.export.sql.spark_runner import SETTINGS

_ROWS, _TURNS = 500_000, 5
_MAIL = """CASE WHEN {} THEN 'mail via ' || split_part(x, '@', -1)
    ELSE 'call ' || substr(x, 2, 3) || '-' || substr(x, 7) END"""
_INITIAL = " || ', ' || upper(left(x, 1)) || '.'"
_LAST = "split_part(x, ' ', -1)"
# These check nothing. On a row in another layout they raise an error, or give a wrong value.
_BY_HAND = {
    "duckdb": {
        "names": f"upper({_LAST}[1]) || lower({_LAST}[2:]){_INITIAL}",
        "dates": "strftime(strptime(x, '%Y-%m-%d %H:%M:%S'), '%b %-d, %Y %H:%M')",
        "numbers": "format('${:,.2f}', x::DOUBLE)",
        "conditional": _MAIL.format("contains(x, '@')"),
    },
    "postgres": {
        "names": f"initcap({_LAST}){_INITIAL}",
        "dates": "to_char(to_timestamp(x, 'YYYY-MM-DD HH24:MI:SS'), 'Mon FMDD, YYYY HH24:MI')",
        "numbers": "'$' || to_char(x::numeric, 'FM999,999,990.00')",
        "conditional": _MAIL.format("x LIKE '%@%'"),
    },
    "spark": {
        "names": f"initcap({_LAST}){_INITIAL}",
        "dates": "date_format(to_timestamp(x, 'yyyy-MM-dd HH:mm:ss'), 'MMM d, yyyy HH:mm')",
        "numbers": "'$' || format_number(cast(x AS DECIMAL(18, 2)), 2)",
        "conditional": _MAIL.format("contains(x, '@')"),
    },
}

Query = Callable[[str], Any]  # It gives the only value of a query's result.


@contextmanager
def _duckdb(tables: dict[str, Path]) -> Iterator[Query]:
    import duckdb

    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        for name, path in tables.items():
            database.read_csv(str(path), all_varchar=True).create(name)
        yield lambda sql: database.execute(sql).fetchall()[0][0]


@contextmanager
def _postgres(tables: dict[str, Path]) -> Iterator[Query]:
    import psycopg

    with Postgres() as server:
        server.query("postgres", "CREATE DATABASE b TEMPLATE template0 LOCALE 'C.UTF-8'")
        with psycopg.connect(server.url("b"), autocommit=True) as database:
            database.execute("SET max_parallel_workers_per_gather = 0; SET timezone = 'UTC'")
            for name, path in tables.items():
                database.execute(f"CREATE UNLOGGED TABLE {name} (id text, x text, city text)")
                with database.cursor().copy(f"COPY {name} FROM STDIN CSV HEADER") as copy:
                    copy.write(path.read_bytes())
            yield lambda sql: database.execute(sql).fetchall()[0][0]


@contextmanager
def _spark(tables: dict[str, Path]) -> Iterator[Query]:
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        **SETTINGS,
        "spark.sql.session.timeZone": "UTC",
        "spark.ui.showConsoleProgress": "false",
    }
    with SparkSession.builder.config(map=dict(settings)).getOrCreate() as spark:
        for name, path in tables.items():
            spark.read.csv(str(path), header=True).select("x").cache().createTempView(name)
        yield lambda sql: spark.sql(sql).collect()[0][0]


def _seconds(query: Query, expression: str, table: str) -> float:
    start = time.perf_counter()
    query(f"SELECT sum(length({expression})) FROM {table}")
    return time.perf_counter() - start


def against_hand_written() -> Iterator[str]:
    """The one-column jobs of `apply` on 500,000 rows, on one core. The best of five turns."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        jobs = {label: JOBS[label] for label in _BY_HAND["duckdb"]}
        programs = {
            label: synthmill.load(json.loads(learn(job, folder).read_text()))
            for label, job in jobs.items()
        }
        tables = {label: write_table(folder / f"{label}.csv", jobs[label], _ROWS) for label in jobs}
        for to, engine in ("duckdb", _duckdb), ("postgres", _postgres), ("spark", _spark):
            with engine(tables) as query:
                for label, program in programs.items():
                    pair = unchecked(program, to), _BY_HAND[to][label]
                    differs = "({}) IS DISTINCT FROM ({})".format(*pair)
                    if count := query(f"SELECT count(*) FROM {label} WHERE {differs}"):
                        raise AssertionError(f"{count} outputs differ for {label} in {to}")
                    turns = [[_seconds(query, each, label) for each in pair] for _ in range(_TURNS)]
                    own, by_hand = map(min, zip(*turns, strict=True))
                    yield (
                        f"{to}, {label}: {own:.3f} s against {by_hand:.3f} s: "
                        f"{own / by_hand:.1f} times as long"
                    )
