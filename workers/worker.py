"""A worker of the cluster: Celery for its signals, a crew for its searches, and its metrics."""

import logging
import signal
from contextlib import suppress
from threading import Thread
from time import sleep

from prometheus_client import start_http_server

from synthmill.store.database import Database, Unavailable
from synthmill.store.schema import check_schema
from synthmill.workers.broker import Broker
from synthmill.workers.capacity import Capacity
from synthmill.workers.crew import Cluster, Crew
from synthmill.workers.logs import start_logging

_log = logging.getLogger(__name__)

_METRICS_PORTS = range(9640, 9740)


def run_worker(
    database: Database,
    redis_url: str,
    capacity: Capacity,
    metrics_address: tuple[str, int | None],
    log_level: str,
) -> int:
    """Runs until SIGTERM or Ctrl-C, and gives the exit status."""
    start_logging(log_level)
    broker = Broker(redis_url)
    crew = Crew(database, capacity, log_level, Cluster(redis_url, broker.send, broker.erase_search))
    port = _serve_metrics(*metrics_address)
    stops: list[int] = []
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda number, _: stops.append(number))
    while not (stops or _is_ready(database)):
        sleep(1)
    celery = Thread(target=broker.consume, args=[crew.receive], daemon=True)
    crew.start()
    celery.start()
    about = {"concurrency": capacity.concurrency, "metrics_port": port, "database": database.name}
    _log.info("working", extra=about)
    if not database.is_postgres:
        _log.warning("only an API with this SQLite file can send work: set SYNTHMILL_DATABASE_URL")
    while not stops and celery.is_alive() and not crew.has_failed:
        sleep(0.1)
    crew.stop()
    broker.flush(seconds=1)
    _log.info("stopped")
    return 0 if stops else 1


def _is_ready(database: Database) -> bool:
    """Raises WrongSchema."""
    try:
        check_schema(database)
    except Unavailable as error:
        _log.warning("the database is unavailable", extra={"cause": str(error)})
        return False
    return True


def _serve_metrics(host: str, port: int | None) -> int:
    """With no port named, several workers on one host take one each."""
    *earlier, last = _METRICS_PORTS if port is None else [port]
    for candidate in earlier:
        with suppress(OSError):
            return start_http_server(candidate, host)[0].server_port
    try:
        return start_http_server(last, host)[0].server_port
    except OSError as error:
        raise OSError(f"can't serve metrics on {host}:{last}: {error.strerror}") from None
