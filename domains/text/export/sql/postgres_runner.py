"""Runs exports in a throw-away Postgres cluster. In single-user mode it opens no socket."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from synthmill.domains.text.export.processes import run_whole
from synthmill.domains.text.export.sql.recipes import query
from synthmill.domains.text.export.target import Job, Outputs, output_names

_OLDEST = 15  # This version brought regexp_substr and its like.
# The jobs come from a file, so that no text of theirs has to pass the server's reader of commands.
_SCRIPT = """
SET jit = off;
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
  FROM jsonb_array_elements(pg_read_file('{folder}/jobs.json')::jsonb) AS job
) TO '{folder}/outputs';
"""


def _folder() -> Path | None:
    """Where the server's programs are. Debian keeps them off the PATH."""
    debian = Path("/usr/lib/postgresql").glob("[0-9][0-9]/bin/initdb")
    found = shutil.which("initdb") or max(debian, default=None)
    return Path(found).resolve().parent if found else None


def is_installed() -> bool:
    if os.name != "posix" or not (folder := _folder()) or not (folder / "postgres").exists():
        return False
    said = subprocess.run([folder / "postgres", "-V"], capture_output=True, text=True).stdout
    version = re.search(r"\d+", said)
    return bool(version and int(version[0]) >= _OLDEST)


def run(jobs: Sequence[Job]) -> list[Outputs | str]:
    """A row that holds a NUL gives None, as no table there can have such a row."""
    try:
        results = _results(json.dumps(list(map(_described, jobs))))
    except OSError as error:
        return [f"Postgres failed: {error}"] * len(jobs)
    return [
        result if isinstance(result, str) else _in_place(result, job)
        for job, result in zip(jobs, results, strict=True)
    ]


def _is_storable(row: Sequence[str | None]) -> bool:
    return not any(cell and "\0" in cell for cell in row)


def _in_place(outputs: Outputs, job: Job) -> Outputs:
    rest, names = iter(outputs), output_names(job.program)
    return [next(rest) if _is_storable(row) else None for row in job.rows for _ in names]


def _described(job: Job) -> dict[str, object]:
    names = ['"{}"'.format(column.name.replace('"', '""')) for column in job.program.columns]
    cells = ", ".join(f"r->>{n} AS c{n}" for n in range(len(names)))
    table = f"cells AS t({', '.join(names)})" if names else "cells"
    own = ", ".join(f"o{n}" for n in range(len(output_names(job.program))))
    outputs = f"({query(job, table)}) AS e({own}), unnest(ARRAY[{own}]) AS output"
    return {
        "table": f"CREATE TEMP TABLE cells AS SELECT {cells} FROM jsonb_array_elements($1) AS r",
        "query": f"SELECT json_agg(output) FROM {outputs}",
        "rows": list(filter(_is_storable, job.rows)),
    }


def _results(jobs: str) -> list[Outputs | str]:
    with TemporaryDirectory(prefix="synthmill-") as folder:
        given, outputs = Path(folder, "jobs.json"), Path(folder, "outputs")
        given.write_text(jobs)
        if user := _user():
            shutil.chown(folder, user)
            shutil.chown(given, user)
        _call(folder, "initdb", "-D", "data", "-U", "owner", "-E", "UTF8", "--locale=C.UTF-8", "-N")
        script = _SCRIPT.format(folder=folder.replace("'", "''"))
        log = _call(folder, "postgres", "--single", "-D", "data", "-jF", "postgres", script=script)
        if not outputs.exists():
            raise ChildProcessError(log)
        return [json.loads(bytes.fromhex(line)) for line in outputs.read_text().split()]


def _user() -> str | None:
    """Postgres won't run as root."""
    return "nobody" if os.geteuid() == 0 else None


def _call(folder: str, program: str, *arguments: str, script: str = "") -> str:
    """Runs one of the server's programs, and returns its log."""
    command = [f"{_folder()}/{program}", *arguments]
    status, log = run_whole(command, script, cwd=folder, user=_user())
    if status:
        raise ChildProcessError(log)
    return log
