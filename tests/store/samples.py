from sqlalchemy import func, select

from synthmill.search.core.result import Result, Stats
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.pipeline.finished import Finished, LibraryDocument
from synthmill.store.intake import Submission, submit
from synthmill.store.leases import WaitingJob


def add_job(database, total, lines=None, digest="", **fields):
    submission = Submission(**{"owner": "ada", "most_jobs": 100, "most_tasks": 10**6} | fields)
    lines = lines or ((n + 1, b"task %d" % n) for n in range(total))
    job = submit(database, submission, Defaults(library=submission.library), lines, total, digest)
    return WaitingJob(job.id, job.owner, job.interactive)


def document(id, body=None):
    return LibraryDocument(id, "units", 0, body or id.encode())


def results_for(places):
    return {p: Finished.of(Result(id=str(p), status="solved", stats=Stats())) for p in places}


def places_of(claim):
    return range(claim.lease.start, claim.lease.start + len(claim.lines))


def count(database, table):
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))
