"""Runs exports in a throw-away Postgres cluster. In single-user mode it opens no socket."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from synthmill.domains.text.export.target import Job, Outputs

_OLDEST = 15  # This version brought regexp_substr and its like.
_LOCALE = "C.UTF-8"
# The jobs come from a file, so that no text of theirs has to pass the server's reader of commands.
_SCRIPT = """
CREATE FUNCTION attempt(job jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE outputs json;
BEGIN
  DROP TABLE IF EXISTS cells;
  EXECUTE job->>'table' USING job->'rows';
  EXECUTE job->>'query' INTO outputs;
  RETURN coalesce(outputs, '[]');
EXCEPTION WHEN others THEN
  RETURN to_json(SQLERRM);
END $$;
COPY (
  SELECT encode(convert_to(attempt(job)::text, 'UTF8'), 'hex')
  FROM jsonb_array_elements(pg_read_file('jobs.json')::jsonb) AS job
) TO '{outputs}';
"""


def _folder() -> Path | None:
    """Where the server's programs are. Debian keeps them off the PATH."""
    debian = Path("/usr/lib/postgresql").glob("[0-9][0-9]/bin/initdb")
    found = shutil.which("initdb") or max(debian, default=None)
    return Path(found).resolve().parent if found else None


def is_installed() -> bool:
    if os.name != "posix" or not (folder := _folder()) or not (folder / "postgres").exists():
        return False
    # It prints a line such as `postgres (PostgreSQL) 15.8`.
    version = subprocess.run([folder / "postgres", "-V"], capture_output=True, text=True).stdout
    return version.partition(") ")[2][:2] >= str(_OLDEST) and version.partition(") ")[2][1] != "."


def run(jobs: Sequence[Job]) -> list[Outputs | str]:
    """A row that holds a NUL gives None, as no table there can have such a row."""
    try:
        results = _results(json.dumps(list(map(_described, jobs))))
    except subprocess.CalledProcessError as error:
        return [f"Postgres failed: {error.stderr.strip()}"] * len(jobs)
    return [
        result if isinstance(result, str) else _in_place(result, job)
        for job, result in zip(jobs, results, strict=True)
    ]


def _is_storable(row: Sequence[str | None]) -> bool:
    return not any(cell and "\0" in cell for cell in row)


def _in_place(outputs: Outputs, job: Job) -> Outputs:
    rest = iter(outputs)
    return [next(rest) if _is_storable(row) else None for row in job.rows]


def _described(job: Job) -> dict[str, object]:
    names = ['"{}"'.format(column.name.replace('"', '""')) for column in job.program.columns]
    cells = ", ".join(f"r->>{n} AS c{n}" for n in range(len(names)))
    table = f"cells AS t({', '.join(names)})" if names else "cells"
    return {
        "table": f"CREATE TEMP TABLE cells AS SELECT {cells} FROM jsonb_array_elements($1) AS r",
        "query": f"SELECT json_agg(output) FROM (SELECT {job.code} FROM {table}) AS e(output)",
        "rows": list(filter(_is_storable, job.rows)),
    }


def _results(jobs: str) -> list[Outputs | str]:
    programs, user = _folder(), "nobody" if os.geteuid() == 0 else None  # It won't run as root.
    assert programs
    with TemporaryDirectory(prefix="synthmill-") as folder:

        def call(program: str, *arguments: str, script: str = "") -> None:
            command = [str(programs / program), *arguments]
            subprocess.run(
                command,
                input=script,
                cwd=folder,
                user=user,
                capture_output=True,
                text=True,
                check=True,
            )

        if user:
            shutil.chown(folder, user)
        call("initdb", "-D", "data", "-U", "check", "-E", "UTF8", f"--locale={_LOCALE}", "-N")
        given, outputs = Path(folder, "data", "jobs.json"), Path(folder, "outputs")
        given.write_text(jobs)
        if user:
            shutil.chown(given, user)
        script = _SCRIPT.format(outputs=str(outputs).replace("'", "''"))
        settings = "-F", "-c", "exit_on_error=on", "-c", "jit=off"
        call("postgres", "--single", "-D", "data", "-j", *settings, "postgres", script=script)
        return [json.loads(bytes.fromhex(line)) for line in outputs.read_text().split()]
