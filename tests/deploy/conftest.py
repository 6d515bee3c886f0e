import subprocess

import pytest

from tests.deploy.rig import kubernetes
from tests.deploy.rig.images import Images


@pytest.fixture(scope="session")
def images(need, tmp_path_factory, pytestconfig):
    need("bwrap", "nsenter", "postgres", "redis-server", "prometheus", "curl", "wget")
    if subprocess.run(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]).returncode:
        need("a bwrap that may make namespaces")
    images = Images(tmp_path_factory.mktemp("images"), pytestconfig.getoption("--whole-images"))
    for name in "slim", "policies", "postgres", "redis", "prom/prometheus":
        images.get(name)
    return images


@pytest.fixture(scope="session")
def api(need):
    need(*kubernetes.PROGRAMS)
    with kubernetes.control_plane() as api:
        api.add_kind("keda.sh", "v1alpha1", "ScaledObject")
        for kind in "ServiceMonitor", "PrometheusRule":
            api.add_kind("monitoring.coreos.com", "v1", kind)
        api.create("/apis/node.k8s.io/v1/runtimeclasses", "nvidia", handler="nvidia")
        yield api
