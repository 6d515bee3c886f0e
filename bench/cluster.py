"""A cluster on real servers, which share this machine's cores with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from time import sleep

from bench.generate import small_task
from deploy.local.stack import Cluster, cluster_of


@contextmanager
def warm_cluster(*concurrencies: int) -> Iterator[Cluster]:
    with cluster_of(*concurrencies) as cluster:
        cluster.api.client.solve_task(small_task(Random(0)))
        sleep(1)
        yield cluster
