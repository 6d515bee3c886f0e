"""Starts a Ray that stays on this machine, or joins a cluster.

By default Ray contacts outside hosts, which this module turns off.
"""

import os
import site
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Any

from synthmill.workers.policies.placement import CannotServe

LOOPBACK = "127.0.0.1"
_OBJECT_STORE_BYTES = 256 * 2**20  # Ray would reserve 30% of the machine's memory.

# Ray reads its variables on import, so this module imports it late.
_NO_CALLS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": f"http://{LOOPBACK}:9",  # Ray may report that it is off.
    # Otherwise Ray finds its own address through a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
# Serve's high-throughput mode, in which replicas take requests themselves. Its other half, HAProxy,
# stays off, because that opens a metrics port on all interfaces.
_SERVE_SETTINGS = {
    "RAY_SERVE_THROUGHPUT_OPTIMIZED": "1",
    "RAY_SERVE_ENABLE_DIRECT_INGRESS": "1",
    "RAY_SERVE_ENABLE_HA_PROXY": "0",
    "RAY_SERVE_DIRECT_INGRESS_MIN_DRAINING_PERIOD_S": "0",  # No load balancer has to be told.
    # These two take a third off the CPU that an idle server uses.
    "RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.5",
    "RAY_SERVE_METRICS_EXPORT_INTERVAL_MS": "5000",
}


@contextmanager
def own_ray(cpus: int) -> Iterator[None]:
    # Ray puts sockets in this folder, and their paths must be short. TMPDIR may be long.
    with TemporaryDirectory(prefix="synthmill-", dir="/tmp", ignore_cleanup_errors=True) as home:
        # Without this file in its HOME, Ray probes the clouds' metadata addresses.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(HOME=home, PYTHONUSERBASE=site.getuserbase())
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token_hex(32))
        os.environ.update(_SERVE_SETTINGS)
        with connected(
            "local",
            num_cpus=cpus,
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            _node_ip_address=LOOPBACK,
            _temp_dir=home,
        ):
            yield


@contextmanager
def connected(address: str, **options: Any) -> Iterator[None]:
    os.environ.update(_NO_CALLS)
    import ray

    try:
        try:
            ray.init(address, log_to_driver=False, configure_logging=False, **options)
        except (ray.exceptions.RayError, RuntimeError, ValueError, OSError) as error:
            raise CannotServe(f"Ray at {address!r} can't be used: {error}") from None
        except SystemExit:  # Ray's own handler of SIGTERM.
            raise KeyboardInterrupt from None
        yield
    finally:
        ray.shutdown()


def keep_replica_port_private() -> None:
    """A replica opens a gRPC port on all interfaces, and has no setting for it.

    This moves it to the address that the rest of its Ray node has. Call it from the constructor.
    """
    import ray
    from ray._common.network_utils import build_address
    from ray.serve._private import replica

    add_port, address = replica.add_port_to_grpc_server, ray.util.get_node_ip_address()
    replica.add_port_to_grpc_server = lambda server, _: add_port(server, build_address(address, 0))


def listen_in_replica(host: str, port: int) -> None:
    """Has a replica take requests on the server's own port. Call it from the constructor.

    Serve would give each replica another port. They share this one, and the kernel divides the
    connections among them.
    """
    from ray.serve._private import replica

    start = replica.start_asgi_http_server

    def start_on_port(app: Any, options: Any, **others: Any) -> Any:
        options = options.model_copy(update={"host": host, "port": port})
        return start(app, options, **others | {"enable_so_reuseport": True})

    replica.start_asgi_http_server = start_on_port
