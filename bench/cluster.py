"""A cluster on real servers, which share this machine's cores with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import sleep
from typing import NamedTuple

from bench.generate import small_task
from tests.deployment import Command, Deployment
from tests.servers import Postgres, Redis


class Cluster(NamedTuple):
    api: Command
    workers: list[Command]
    postgres: Postgres
    redis: Redis


@contextmanager
def cluster_of(*concurrencies: int, has_policies: bool = False) -> Iterator[Cluster]:
    with TemporaryDirectory() as folder, Postgres() as postgres, Redis() as redis:
        urls = {"database_url": postgres.new_database(), "redis_url": redis.url}
        with Deployment(Path(folder), **urls) as deployment:
            deployment.run("migrate", check=True)
            if has_policies:
                deployment.policies()
            api, workers = deployment.serve(), list(map(deployment.worker, concurrencies))
            api.client.solve_task(small_task(Random(0)))
            sleep(1)
            yield Cluster(api, workers, postgres, redis)
