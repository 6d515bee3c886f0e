"""A cluster on this machine, which is gone with its data when it ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from deploy.local.commands import Command, Deployment
from deploy.local.servers import Postgres, Redis, eventually


class Cluster(NamedTuple):
    api: Command
    workers: list[Command]
    postgres: Postgres
    redis: Redis
    deployment: Deployment


@contextmanager
def cluster_of(*concurrencies: int, has_policies: bool = False, port: int = 0) -> Iterator[Cluster]:
    """With a worker of so many processes for each number."""
    with TemporaryDirectory(prefix="synthmill-") as name, Postgres() as postgres, Redis() as redis:
        url = postgres.new_database()
        with Deployment(Path(name), database_url=url, redis_url=redis.url) as deployment:
            deployment.run("migrate", check=True)
            api = deployment.serve(port=port)
            if has_policies:
                deployment.policies()
            workers = list(map(deployment.worker, concurrencies))
            eventually(lambda: all(worker.http.get("/readyz").is_success for worker in workers))
            yield Cluster(api, workers, postgres, redis, deployment)
