"""Builds the images, and runs the chart and the Compose file. They share the build, so one file."""

import json
import os
import re
import shlex
import subprocess
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random
from secrets import token_hex
from threading import Event
from urllib.parse import urlsplit

import httpx
import pytest

from bench.generate import list_task
from deploy.local.servers import eventually
from synthmill import Client
from tests.deploy.rig import compose
from tests.deploy.rig.argo import Application
from tests.deploy.rig.container import Container
from tests.deploy.rig.kubernetes import helm
from tests.deploy.rig.network import Host, ThisMachine, publish
from tests.deploy.rig.node import Node
from tests.helpers import ROOT, as_lines, endless, small_tasks

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

GUIDED = [list_task(Random(seed), 5) | {"timeout": 60} for seed in range(10)]
PASSWORDS = "synthmill-passwords"
RELEASED_CHART = Path(__file__).with_name("released") / "synthmill-0.1.0.tgz"
SMALL = "--set=api.replicas=1,api.drainSeconds=0,worker.replicas=1,worker.reserve=0"


class Release:
    def __init__(self, node, values=None):
        self.node, self.values = node, ["-f", Path(__file__).with_name(values)] if values else []

    def helm(self, command, *arguments, allowed=()):
        arguments = "synthmill", *arguments, "--namespace", self.node.namespace, "--timeout=4m"
        return helm(command, *arguments, api=self.node.api, allowed=allowed)

    def apply(self, command, *flags):
        return self.helm(command, ROOT / "helm", *self.values, *flags, "--wait")

    def items(self, plural, group="api/v1"):
        return self.node.api.items(self.node.namespace, plural, group)

    def passwords(self):
        return self.items("secrets")[PASSWORDS]["data"]

    def new_key(self):
        return (
            self.node.serving("api")[0].container.run(*["synthmill", "keys", "create", "me"]).stdout
        )

    def client(self, key=None):
        return Client(self.node.url("synthmill-api"), key or self.new_key(), patience=0)

    def uninstall(self):
        self.helm("uninstall", "--wait")
        eventually(lambda: set(self.items("pods")) <= {"synthmill-test"})


@pytest.fixture
def node(api, images, tmp_path):
    api.add_namespace(namespace := f"test-{token_hex(4)}")
    with Node(api, namespace, images, tmp_path) as node:
        yield node


def solve_all(client, tasks):
    results = list(client.results(client.submit(tasks)["id"]))
    assert [result["status"] for result in results] == ["solved"] * len(tasks)


def asked_ray(host):
    page = httpx.get(f"{publish(lambda: [(host, 9640)])}/metrics", trust_env=False).text
    return re.search(r'policy_seconds_count{.*where="server"} [1-9]', page)


def status_without_a_token(host, port):
    return httpx.get(f"{publish(lambda: [(host, port)])}/v1/models", trust_env=False).status_code


def follow(notes, node):
    """Runs the commands that the notes give. Gives the key, and the first job's result."""
    (create,) = re.findall(r"exec deployment/synthmill-api -c api -- (.*)\)", notes)
    (service,) = re.findall(r"port-forward service/(\S+) 8000:8000", notes)
    key = node.serving("api")[0].container.run(*shlex.split(create)).stdout.strip()
    script = "\n".join(line for line in notes.splitlines() if "curl " in line)
    script = script.replace("http://127.0.0.1:8000", node.url(service))
    env = {"PATH": os.environ["PATH"], "SYNTHMILL_API_KEY": key}
    return key, json.loads(subprocess.check_output(["sh", "-ec", script], env=env))


@contextmanager
def load(url, key):
    """From clients that keep their connections, and never try again. Gives the accepted jobs."""
    jobs, is_over = [], Event()

    def submit(http):
        tasks, kind = as_lines(small_tasks(20)), {"Content-Type": "application/x-ndjson"}
        job = http.post("/v1/jobs", content=tasks, headers=kind).raise_for_status().json()["id"]
        jobs.append(job)
        http.get(f"/v1/jobs/{job}/results?wait=5").raise_for_status()

    def solve(http):
        answer = http.post("/v1/solve", json=small_tasks(1)[0]).raise_for_status()
        assert answer.json()["status"] == "solved"

    def repeat(request):
        headers = {"Authorization": f"Bearer {key}"}
        with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as http:
            while not is_over.wait(0.05):
                request(http)

    with ThreadPoolExecutor() as threads:
        clients = [threads.submit(repeat, request) for request in (submit, solve) * 2]
        try:
            yield jobs
        finally:
            is_over.set()
        for client in clients:
            client.result()


def test_the_slim_image_has_no_torch_and_no_root(images):
    slim, policies = images.get("slim"), images.get("policies")
    installed = {path.name for path in slim.root.glob("opt/synthmill/lib/*/site-packages/*")}
    assert {"synthmill", "celery", "psycopg"} <= installed
    assert not installed & {"torch", "ray"}
    assert slim.user == policies.user == 10001
    for image, script in (slim, "entrypoint"), (slim, "ready"), (policies, "ready"):
        assert (image.root / "opt/synthmill/bin" / script).stat().st_mode & 0o777 == 0o755


def test_the_documented_image_with_a_plug_in(images, tmp_path):
    image = images.get("plug-in")
    examples = [{"inputs": [2], "output": 120}, {"inputs": [7], "output": 420}]
    with closing(Host(tmp_path / "host")) as host:
        (host.folder / "tasks").write_text(as_lines([{"domain": "units", "examples": examples}]))
        container = Container(host, image, {}, image.user, True, [(host.folder, "/tmp")])
        done = container.run(*image.entrypoint, "solve", "/tmp/tasks")
    assert (image.user, json.loads(done.stdout)["status"]) == (10001, "solved")


def test_the_defaults_from_install_through_a_rolling_upgrade_to_uninstall(node):
    release = Release(node)
    key, result = follow(release.apply("install"), node)
    assert result["outputs"] == ["Turing, A."]
    assert httpx.get(f"{node.url('synthmill-api')}/v1/jobs", trust_env=False).status_code == 401
    assert "Succeeded" in release.helm("test")
    keys = node.serving("api")[0].container.run("synthmill", "keys", "list").stdout
    assert re.findall(r"\t(\S+)\t\S+\t(\w+)", keys) == [("me", "valid"), ("helm-test", "revoked")]

    client = release.client(key)
    solve_all(client, [task | {"policy": p} for task in GUIDED[:2] for p in ("neural", "priors")])
    baked = {path.name for path in node.images.get("slim").root.glob("opt/*/kernels/*/*")}
    for worker in node.serving("worker"):
        assert {path.name for path in worker.host.folder.glob("tmp/kernels/*/*")} == baked != set()

    passwords, stores = release.passwords(), node.serving("postgres") + node.serving("redis")
    old = node.serving("api") + node.serving("worker")
    dump = stores[0].container.run("pg_dump", "-Usynthmill", "--format=custom", "-f/tmp/dump")
    assert dump.returncode == 0
    # It is under way when its worker stops, and runs until it is cancelled.
    held = client.submit([endless(timeout=600, policy="none")])["id"]
    eventually(lambda: client.job(held)["state"] == "running")
    with load(node.url("synthmill-api"), key) as jobs:
        release.apply("upgrade", "--set=settings.keep-days=30,api.drainSeconds=0")
        eventually(lambda: not any(pod.is_alive() for pod in old))
    assert [pod.exits for pod in old] == [[0]] * 4
    chunk = "SELECT token IS NOT NULL, crashes FROM chunks WHERE job_id = " + repr(held)
    eventually(
        lambda: stores[0].container.run("psql", "-Usynthmill", "-Atc", chunk).stdout == "t|0\n"
    )
    assert client.cancel(held)["counts"] == {"cancelled": 1}
    assert len(jobs) > 20
    assert all([r["status"] for r in client.results(job)] == ["solved"] * 20 for job in jobs)
    assert "lease taken back" not in node.logs()
    assert (len(set(passwords.values())), release.passwords()) == (3, passwords)
    assert all(pod.is_ready for pod in stores)

    def restore(file):
        script = (ROOT / "deploy/restore").read_text()
        return stores[0].container.run("sh", "-c", f'sh -c "$0" < {file}', script).returncode

    assert (restore("/dev/null"), client.job(held)["state"]) == (1, "cancelled")
    assert restore("/tmp/dump") == 0
    assert held not in [job["id"] for job in client.jobs()] != []
    solve_all(client, small_tasks(3))
    last = next(client.jobs())

    release.uninstall()
    assert (list(release.items("secrets")), release.passwords()) == ([PASSWORDS], passwords)
    assert not release.items("roles", "apis/rbac.authorization.k8s.io/v1")
    release.apply("install", "--set=api.replicas=1,api.drainSeconds=0,worker.replicas=0")
    assert release.client(key).job(last["id"]) == last


def test_an_upgrade_from_the_released_chart_and_a_rollback_keep_the_data(node):
    release = Release(node)
    release.helm("install", RELEASED_CHART, SMALL, "--wait")
    client = release.client()
    solve_all(client, small_tasks(2))
    job, earlier = next(client.jobs()), release.items("secrets")["synthmill-postgres"]["data"]
    for step in ["upgrade", ROOT / "helm", "--reset-then-reuse-values"], ["rollback"]:
        old = node.serving("api") + node.serving("postgres")
        # The upgrade leaves the earlier Secret in place, and the rollback warns that it is there.
        release.helm(*step, "--wait", allowed=["exists on cluster but not in original release"])
        eventually(lambda old=old: not any(pod.is_alive() for pod in old))
        assert release.passwords()["postgres"] == earlier["password"]
        assert client.job(job["id"]) == job
        solve_all(client, small_tasks(2))


def test_syncs_that_only_render_the_chart_change_no_password_and_end_a_lockout(node):
    release, application = Release(node), Application(node)
    application.sync(RELEASED_CHART, SMALL)
    client, (postgres,) = release.client(), node.serving("postgres")
    solve_all(client, small_tasks(2))
    job = next(client.jobs())
    application.sync(RELEASED_CHART, SMALL)
    url = b64decode(release.items("secrets")["synthmill-postgres"]["data"]["url"]).decode()
    locked_out = postgres.container.run("psql", url.replace("synthmill-postgres", "127.0.0.1"))
    assert "password authentication failed" in locked_out.stderr

    application.sync(ROOT / "helm", SMALL)
    eventually(lambda: len(release.items("pods")) == 4)
    assert list(release.items("secrets")) == [PASSWORDS]
    passwords, pods = release.passwords(), set(release.items("pods"))
    application.sync(ROOT / "helm", SMALL)
    eventually(lambda: set(release.items("pods")) == pods)
    assert release.passwords() == passwords
    assert client.job(job["id"]) == release.client().job(job["id"]) == job
    solve_all(client, small_tasks(2))
    assert not [value for value in passwords.values() if b64decode(value).decode() in node.logs()]


def test_everything_switched_on(node, prometheus):
    release = Release(node, "everything.yaml")
    release.apply("install", "--set=policies.gpus=0")
    client, (worker,) = release.client(), node.serving("worker")
    solve_all(client, GUIDED)
    assert asked_ray(worker.host)
    assert status_without_a_token(node.serving("policies")[0].host, 8010) == 401

    pods = {pod.role: pod.labels for pod in node.pods.values()}
    pods |= {"prometheus": {"app.kubernetes.io/name": "prometheus"}, "stranger": {}}
    servers = "api", "worker", "policies", "postgres", "redis"
    assert {
        server: {name for name in pods if node.allows(pods[name], pods[server], "main")}
        for server in servers
    } == {
        "api": {"prometheus"},
        "worker": {"prometheus"},
        "policies": {"worker"},
        "postgres": {"api", "worker"},
        "redis": {"api", "worker"},
    }
    budgets = release.items("poddisruptionbudgets", "apis/policy/v1").values()
    assert [budget["status"]["expectedPods"] for budget in budgets] == [1, 1, 1]

    (monitor,) = release.items("servicemonitors", "apis/monitoring.coreos.com/v1").values()
    (rules,) = release.items("prometheusrules", "apis/monitoring.coreos.com/v1").values()
    (scaler,) = release.items("scaledobjects", "apis/keda.sh/v1alpha1").values()
    assert scaler["spec"]["scaleTargetRef"]["name"] in release.items("deployments", "apis/apps/v1")
    backlog, busy = (trigger["metadata"]["query"] for trigger in scaler["spec"]["triggers"])
    alerts = [rule["expr"] for rule in rules["spec"]["groups"][0]["rules"]]
    with prometheus(*scraped_by(monitor["spec"], node)) as server:
        eventually(lambda: (server.value(backlog), server.value("sum(up)")) == (0, 2))
        eventually(lambda: all(server.value(alert) is None for alert in alerts))
        eventually(lambda: server.value(busy) == 0)
        job = client.submit([endless(timeout=60, policy="none")] * 12)
        eventually(lambda: (server.value(backlog), server.value(busy)) == (10, 1))
    client.cancel(job["id"])

    # There is no GPU here, and the policy server must not pass that over.
    release.helm("upgrade", ROOT / "helm", *release.values)
    eventually(lambda: "this machine's 0 GPUs" in node.logs(), seconds=120)
    assert "Succeeded" in release.helm("test")
    release.uninstall()


def scraped_by(monitor, node):
    """The ports and the job's name, as the Prometheus Operator would have them."""
    selector, (endpoint,) = monitor["selector"], monitor["endpoints"]
    (components,), (job,) = selector["matchExpressions"], endpoint["relabelings"]
    assert (components["operator"], job["targetLabel"]) == ("In", "job")
    ports = [
        urlsplit(publish(lambda backend=backend: [backend])).port
        for name, service in node.services.items()
        if selector["matchLabels"].items() <= service["metadata"]["labels"].items()
        if service["metadata"]["labels"][components["key"]] in components["values"]
        if service["spec"]["ports"][0]["name"] == endpoint["port"]
        for backend in node.backends(name, {"app.kubernetes.io/name": "prometheus"})
    ]
    return ports, job["replacement"]


@contextmanager
def ray_cluster(images, folder, token):
    """It has a network of its own, so nothing that it tries gets out."""
    env = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token, "RAY_USAGE_STATS_ENABLED": "0"}
    env |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "HOME": "/tmp"}
    env |= {"RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9"}
    with closing(Host(folder)) as host:
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        head = Container(host, images.get("policies"), env, 10001, True, [(folder, "/tmp")])
        flags = "--head --block --node-ip-address=127.0.0.2 --include-dashboard=false --num-cpus=2"
        flags += " --ray-client-server-port=10001 --object-store-memory=100000000"
        head.start(["python", "-m", "ray.scripts.scripts", "start"], flags.split())
        try:
            eventually(lambda: "Ray runtime started" in host.log.read_text())
            yield host
        finally:
            head.stop(seconds=0)
            print(host.log.read_text())


def test_the_operators_own_postgres_redis_and_ray(node, postgres, redis, tmp_path):
    urls = {"postgres": postgres.new_database(), "redis": redis.url}
    secrets = {name: url.replace("127.0.0.1", f"own-{name}") for name, url in urls.items()}
    secrets["auth_token"] = token_hex(32)
    node.api.create(f"/api/v1/namespaces/{node.namespace}/secrets", "stores", stringData=secrets)
    with ray_cluster(node.images, tmp_path / "ray", secrets["auth_token"]) as head:
        node.outside = {
            ("own-postgres", postgres.port): ThisMachine,
            ("own-redis", redis.port): ThisMachine,
            ("head", 10001): head,
            ("head", 8020): head,
        }
        release = Release(node, "external.yaml")
        release.apply("install")
        roles = sorted(pod.role for pod in node.pods.values())
        assert roles == ["api", "passwords", "ray-client", "worker"]
        (deployer,), (worker,) = node.serving("ray-client"), node.serving("worker")
        eventually(lambda: '"serving"' in deployer.host.log.read_text(), seconds=240)
        solve_all(release.client(), GUIDED)
        assert asked_ray(worker.host)
        assert status_without_a_token(head, 8020) == 401
        release.uninstall()
        assert deployer.exits[-1] == 0
        routes = httpx.get(f"{publish(lambda: [(head, 8020)])}/-/routes", trust_env=False)
        assert routes.json() == {}
    assert list(release.items("secrets")) == ["stores", PASSWORDS]


def test_compose(need, images, tmp_path):
    need("docker-compose")
    config = compose.config(compose.new_passwords(tmp_path))
    environment = config["services"]["worker"]["environment"]
    assert environment["SYNTHMILL_POLICY_ROUTING"] == "quicker"
    environment |= {"SYNTHMILL_POLICY_PATIENCE": "10", "SYNTHMILL_POLICY_ROUTING": "server"}
    with compose.up(config, images, tmp_path) as stack:
        key = stack.containers["api"].run("synthmill", "keys", "create", "me").stdout
        solve_all(Client(stack.published["api"], key), [*GUIDED, *small_tasks(5)])
        assert asked_ray(stack.containers["worker"].host)
        assert status_without_a_token(stack.containers["policies"].host, 8010) == 401

        def ask(path, **query):
            url = f"{stack.published['prometheus']}/api/v1/{path}"
            return httpx.get(url, params=query, trust_env=False).json()["data"]

        assert len(ask("rules")["groups"][0]["rules"]) == 6
        scraped = (
            'synthmill_database_up{job="synthmill"} or synthmill_worker_ready{job="synthmill"}'
        )
        eventually(
            lambda: [r["value"][1] for r in ask("query", query=scraped)["result"]] == ["1"] * 2
        )
