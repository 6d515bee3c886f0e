"""Runs exports in a local Spark. It has a process of its own, so that its JVM ends with the run."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from synthmill.domains.text.export.processes import run_whole
from synthmill.domains.text.export.sql.recipes import query
from synthmill.domains.text.export.target import Job, Outputs

SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.log.level": "OFF",
    "spark.sql.files.maxPartitionBytes": "1t",  # A single partition keeps the rows in order.
}
# The user's own settings could send the rows to a cluster.
_NOT_INHERITED = "SPARK", "PYSPARK", "HADOOP", "YARN", "MASTER"
_SCRIPT = """
import json
from pathlib import Path
from pyspark.sql import SparkSession

settings, jobs = json.loads(Path("jobs.json").read_text())
spark, results = SparkSession.builder.config(map=settings).getOrCreate(), []
for number, (names, query) in enumerate(jobs):
    try:
        schema = ", ".join(f"`{place}` STRING" for place in range(len(names)))
        spark.read.json(f"{number}.json", schema).toDF(*names).createOrReplaceTempView("t")
        results.append([output for row in spark.sql(query).collect() for output in row])
    except Exception as error:
        results.append(f"{type(error).__name__}: {error}"[:1000])
Path("results.json").write_text(json.dumps(results))
spark.stop()
"""


def is_installed() -> bool:
    has_java = shutil.which("java") or os.environ.get("JAVA_HOME")
    return bool(has_java and find_spec("pyspark"))


def run(jobs: Sequence[Job]) -> list[Outputs | str]:
    with TemporaryDirectory(prefix="synthmill-") as folder:
        described = [
            ([c.name for c in job.program.columns] or ["none"], query(job, "t")) for job in jobs
        ]
        Path(folder, "jobs.json").write_text(json.dumps([SETTINGS, described]))
        for number, job in enumerate(jobs):
            lines = (json.dumps(dict(enumerate(row))) + "\n" for row in job.rows)
            Path(folder, f"{number}.json").write_text("".join(lines))
        environment = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
        environment |= dict.fromkeys(("SPARK_CONF_DIR", "SPARK_LOCAL_DIRS", "TMPDIR"), folder)
        environment["SPARK_LOCAL_IP"] = "127.0.0.1"
        environment["JAVA_TOOL_OPTIONS"] = (
            "-XX:-UsePerfData -XX:TieredStopAtLevel=1 -Djava.io.tmpdir=."
        )
        # The JVM shares the pipes, so this waits for it too.
        _, log = run_whole([sys.executable, "-c", _SCRIPT], cwd=folder, env=environment)
        if not (written := Path(folder, "results.json")).exists():
            return [f"Spark failed: {log[-500:]}"] * len(jobs)
        results: list[Outputs | str] = json.loads(written.read_text())
        return results
