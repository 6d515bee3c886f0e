"""The policy server on a real Ray."""

import json
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from random import Random
from secrets import token_hex
from shutil import rmtree
from time import thread_time

import httpx
import msgspec
import numpy as np
import psutil
import pytest

from bench.generate import list_task, small_tasks
from deploy.local.commands import Deployment
from deploy.local.servers import eventually, has_ended
from synthmill import solve_task
from synthmill.domains.intlists.guidance.factories import BRANCHES
from synthmill.models.architectures import ARCHITECTURES
from synthmill.models.library import files
from synthmill.models.library.features import ENCODING
from synthmill.models.library.network import Network
from synthmill.models.local import LocalNetwork, local_network
from synthmill.models.text.tasks import generate
from synthmill.models.weights import built_in_models, find
from synthmill.search.core.budget import Budget
from synthmill.workers.policies import routing, wire
from synthmill.workers.policies.model_clients import CALLS, model_client, policy_client
from synthmill.workers.policies.placement import CannotServe, Placement
from synthmill.workers.pool.messages import ModelCall, ModelProbe
from tests import steps
from tests.helpers import as_lines, endless

pytestmark = pytest.mark.slow

ROUTE, VERSION = wire.SCORES_ROUTE, find(BRANCHES).card.version
TASKS = [list_task(Random(seed), 5) | {"timeout": 60} for seed in range(30)]
TOKEN = token_hex(16)


def library_with_network(seed):
    symbols, random = (*steps.OPERATORS, "motif"), np.random.default_rng(seed)
    layer = random.uniform(0, 1, (3, len(symbols))).astype("<f2").tobytes()
    return steps.motif_library(network=Network(ENCODING, (1, 2), symbols, (layer,)))


SERVED, UNSERVED = map(library_with_network, range(2))


FENCE = """
import os, sys
def refuse_other_hosts(event, args):
    address = {"socket.getaddrinfo": args, "socket.connect": args[-1:] and args[-1]}.get(event)
    if isinstance(address, tuple):
        is_local = address[0] in ("127.0.0.1", "::1", "localhost", None)
        with open(os.path.join(os.path.dirname(__file__), "hosts"), "a") as file:
            print("loopback" if is_local else address[0], file=file)
        if not is_local:
            raise OSError("not on loopback")
sys.addaudithook(refuse_other_hosts)
"""


def fenced(folder):
    """Each Python process notes the hosts that it would reach, and reaches only loopback."""
    (folder / "sitecustomize.py").write_text(FENCE)
    return {"PYTHONPATH": str(folder)}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policies")
    with Deployment(folder, host="192.0.2.1", policy_token=f"{TOKEN}\n") as deployment:
        deployment.environment |= fenced(deployment.folder)
        server = deployment.policies("--library", files.save(SERVED, folder / "library"))
        server.http.headers["Authorization"] = f"Bearer {TOKEN}"
        yield server


@pytest.fixture(autouse=True)
def _clients_have_the_token(monkeypatch):
    monkeypatch.setenv("SYNTHMILL_POLICY_TOKEN", TOKEN)


@pytest.fixture
def guided(cluster, server):
    cluster.environment |= {"SYNTHMILL_POLICY_URL": server.url, "SYNTHMILL_POLICY_PATIENCE": "10"}
    cluster.environment |= {"SYNTHMILL_POLICY_TOKEN": TOKEN, "SYNTHMILL_POLICY_ROUTING": "server"}
    return cluster


@pytest.fixture
def client_of(server, monkeypatch):
    """Makes a task's client of the branch scorer, in a process that hasn't met the server yet."""

    def make(patience=60, timeout=240, where="server"):
        monkeypatch.setenv("SYNTHMILL_POLICY_URL", server.url)
        monkeypatch.setenv("SYNTHMILL_POLICY_PATIENCE", str(patience))
        monkeypatch.setenv("SYNTHMILL_POLICY_ROUTING", where)
        client = model_client(BRANCHES)
        client.budget = Budget(timeout, 1024)
        return client

    monkeypatch.setattr(routing, "_ROUTES", defaultdict(routing.Route))
    CALLS.clear()
    yield make
    policy_client.cache_clear()


def bundle(*requests, version=VERSION):
    return wire.encode_bundle([wire.encode_request(version, request) for request in requests])


def is_answered_by_the_server(client, request):
    client.ask(request)()
    return [e for e in CALLS.copy() if isinstance(e, ModelCall)][-1].server_batch is not None


def request_for(model, seed=0):
    return ARCHITECTURES[model.name]().sample_request(seed)


def answered(worker, where):
    return worker.metric("synthmill_policy_seconds_count", where=where)


@contextmanager
def frozen(server):
    (replica,) = (p for p in server.children(True) if "ServeReplica" in " ".join(p.cmdline()))
    replica.suspend()
    try:
        yield
    finally:
        replica.resume()


def test_ray_keeps_to_loopback(server):
    processes = [psutil.Process(server.process.pid), *server.children(True)]
    sockets = [socket for process in processes for socket in process.net_connections()]
    hosts = {end.ip.removeprefix("::ffff:") for s in sockets for end in (s.laddr, s.raddr) if end}
    assert sum(socket.status == psutil.CONN_LISTEN for socket in sockets) > 5
    assert all(ip_address(host).is_loopback for host in hosts), hosts
    assert set(server.log.with_name("hosts").read_text().split()) == {"loopback"}
    eventually(lambda: [event["event"] for event in server.events()] == ["starting", "serving"])


@pytest.mark.parametrize("model", built_in_models().values(), ids=built_in_models())
def test_requests_are_batched_and_get_the_scores_that_the_process_gives(server, model):
    requests = [request_for(model, seed) for seed in range(12)]

    def post(request):
        body = bundle(request, version=find(model).card.version)
        return wire.decode_reply(server.http.post(ROUTE, content=body).content)[0]

    def some_were_merged():
        with ThreadPoolExecutor(len(requests)) as threads:
            scores, batches = zip(*threads.map(post, requests), strict=True)
        for request, served in zip(requests, scores, strict=True):
            assert np.allclose(served, local_network(model).answer(request), atol=1e-3, rtol=1e-4)
        return max(batches) > max(map(len, scores))

    eventually(some_were_merged)


def test_only_a_library_that_it_was_given_is_asked_of_the_server(guided, server, tmp_path):
    guided.environment |= steps.install(tmp_path / "site")
    api, worker = guided.serve(), guided.worker(1, "--reserve", 0)
    tasks = steps.motif_tasks(8, 2)

    def programs(library, **settings):
        job = api.client.submit(tasks, library=library, timeout=100, **settings)
        return [result["programs"][0]["text"] for result in api.client.results(job["id"])]

    def calls(where):
        return worker.metric("synthmill_policy_seconds_count", model="recognition", where=where)

    programs(UNSERVED)
    assert (calls("process") >= len(tasks), calls("server")) == (True, 0)
    before, served = calls("process"), programs(SERVED)
    assert (calls("process"), calls("server") >= len(tasks)) == (before, True)
    assert served == programs(SERVED, max_work=10**7)
    assert worker.metric("synthmill_policy_fallbacks_total") == 0
    too_wide = bundle({"features": np.zeros((1, 3), np.float32)}, version=SERVED.version)
    assert server.http.post(ROUTE, content=too_wide).status_code == 400


def test_a_bundle_may_mix_models(server, client_of):
    client_of()
    asked = [(m, request_for(m, seed)) for seed in range(5) for m in built_in_models().values()]
    calls = [policy_client().ask(find(m).card.version, request, 60) for m, request in asked]
    assert len({id(call._bundle) for call in calls}) == 2
    for call, (model, request) in zip(calls, asked, strict=True):
        own = local_network(model).answer(request)
        assert np.allclose(call.wait().scores, own, atol=1e-3, rtol=1e-4)


def test_a_bad_request_is_refused_by_itself(server):
    good = request_for(BRANCHES)
    bodies = [
        b"",
        b"not tensors",
        bundle(),
        bundle(*[good] * (wire.MOST_REQUESTS + 1)),
        bundle(good)[:-1],
        bundle(good | {"roles": np.array([["a"]])}),
        msgspec.msgpack.encode([(VERSION, {"roles": ("<i8", (2, 2), bytes(8))})]),
        msgspec.msgpack.encode([(VERSION, {"roles": ("|O", (1,), bytes(8))})]),
        bundle({"features": good["features"]}),
        bundle(good | {"features": good["features"][:, :5].copy()}),
        bundle(good | {"roles": good["roles"].astype(np.float32)}),
        bundle(good | {"roles": good["roles"][:1]}),
        bundle(good | {"variables": good["variables"] + 10**6}),
        bundle({name: array[:0] for name, array in good.items()}),
        bundle(good | {"variables": np.zeros((10**5, 1), int), "roles": np.zeros((10**5, 1), int)}),
    ]
    assert {server.http.post(ROUTE, content=body).status_code for body in bodies} == {400}
    assert server.http.post(ROUTE, content=bytes(5 * 2**20)).status_code == 413
    assert server.http.post(ROUTE, content=bundle(good, version="other")).status_code == 409
    assert server.http.post(ROUTE, content=bundle(good)).status_code == 200


@pytest.mark.parametrize(
    "header",
    [None, "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}0", f"Basic {TOKEN}", "é"],
    ids=["none", "empty", "cut", "longer", "basic", "not ASCII"],
)
def test_without_the_token_only_the_probes_answer(server, header):
    headers = {"Authorization": header.encode()} if header else {}
    with httpx.Client(base_url=server.url, headers=headers, timeout=60, trust_env=False) as http:
        refusals = http.post(ROUTE, content=bundle(request_for(BRANCHES))), http.get("/v1/models")
        assert [response.status_code for response in refusals] == [401, 401]
        assert "SYNTHMILL_POLICY_TOKEN" in refusals[0].json()["message"]
        assert [http.get(probe).json() for probe in ("/healthz", "/readyz")] == [{}, {}]
    assert server.http.get("/readyz").json()["device"] == "cpu"


def test_the_token_is_in_no_argument_and_no_file_of_ray(server):
    assert server.http.get("/v1/models").is_success
    home = Path(server.children()[0].environ()["HOME"])
    files = [server.log, *(path for path in home.rglob("*") if path.is_file())]
    assert len(files) > 10
    assert not [file for file in files if TOKEN.encode() in file.read_bytes()]
    assert not [p for p in server.children(True) if TOKEN in " ".join(p.cmdline())]


def test_a_wrong_token_is_named_and_costs_no_result(guided):
    guided.environment["SYNTHMILL_POLICY_TOKEN"] = wrong = token_hex(16)
    cause = "refused the token: set SYNTHMILL_POLICY_TOKEN"
    worker = guided.worker()
    eventually(lambda: cause in worker.log.read_text())
    assert worker.metric("synthmill_policy_server_up") == 0
    done = guided.run("solve", "-", input=as_lines(TASKS[:5]))
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["solved"] * 5
    assert cause in done.stderr
    assert wrong not in done.stderr + worker.log.read_text()


@pytest.mark.parametrize(
    ("command", "token", "cause"),
    [
        ("policies --host 0.0.0.0 --port {taken}", "", "not loopback"),
        ("policies --host 0.0.0.0 --port {taken}", " \n", "not loopback"),
        ("policies --host 0.0.0.0 --port 0 --ray-address 127.0.0.1:{taken}", "", "not loopback"),
        ("policies --port {taken}", "short", "16 to"),
        ("solve - --policy-url http://127.0.0.1:{taken}", "two\nlines, long enough", "no space"),
    ],
)
def test_a_missing_or_unfit_token_is_refused(embedded, server, command, token, cause):
    """The port can't be had, so nothing would listen even if the check were missing."""
    embedded.environment |= {"SYNTHMILL_POLICY_TOKEN": token}
    done = embedded.run(*command.format(taken=server.port).split(), input="")
    assert (done.returncode, cause in done.stderr) == (2, True)
    assert "SYNTHMILL_POLICY_TOKEN" in done.stderr


def test_a_replica_that_cannot_use_its_gpu_fails_with_the_cause(embedded):
    """Ray is told of a GPU whose number no machine has."""
    embedded.environment |= {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}', "CUDA_VISIBLE_DEVICES": "999"}
    done = embedded.run("policies", "--port", 0, timeout=220)
    assert (done.returncode, '"serving"' in done.stderr) == (2, False)
    last = done.stderr.splitlines()[-1]
    assert re.search(
        r"granted a GPU that it can't use \(torch \S+: .*(CUDA|NVIDIA).*share 0$", last
    )
    assert "Traceback" not in done.stderr


def test_a_search_stops_waiting_for_a_slow_server(server, client_of):
    client, request = client_of(patience=0.05), request_for(BRANCHES)
    with frozen(server):
        answers = [client.ask(request) for _ in range(2)]
        for answer in *answers, client.ask(request):
            assert np.array_equal(answer(), local_network(BRANCHES).answer(request))
        assert policy_client().fault == "slow"
    assert [(call.server_batch, call.fallback) for call in CALLS] == [(None, "slow")] * 3
    eventually(lambda: is_answered_by_the_server(client, request))


def test_a_short_task_that_gives_up_turns_no_other_away(server, client_of):
    hurried, request = client_of(timeout=0.01), request_for(BRANCHES)
    with frozen(server):
        hurried.ask(request)()
    assert not is_answered_by_the_server(hurried, request)
    assert is_answered_by_the_server(client_of(), request)


def test_calls_follow_the_quicker_place_and_wait_for_no_probe(server, client_of, monkeypatch):
    client, request, answer = client_of(where="quicker"), request_for(BRANCHES), LocalNetwork.answer

    def slowly(network, request):
        start = thread_time()
        while thread_time() - start < 0.15:  # Like any network, it frees the GIL as it works.
            answer(network, request)
        return answer(network, request)

    def probes():
        return [e.on_server for e in CALLS.copy() if isinstance(e, ModelProbe)]

    monkeypatch.setattr(routing, "_CALLS_TO_PROBES", 1)
    with monkeypatch.context() as patch:
        patch.setattr(LocalNetwork, "answer", slowly)
        with frozen(server):
            assert not any(is_answered_by_the_server(client, request) for _ in range(3))
            assert not probes()
        eventually(lambda: is_answered_by_the_server(client, request))
        assert probes()[0] is True
    eventually(lambda: not any(is_answered_by_the_server(client, request) for _ in range(100)))
    assert False in probes()
    assert not [e for e in CALLS.copy() if isinstance(e, ModelCall) and e.fallback]


def test_a_task_that_asks_little_does_not_even_import_the_client(server):
    code = "import sys, synthmill; synthmill.solve({'a b': 'b'}, timeout=120); print(*sys.modules)"
    environment = os.environ | {"SYNTHMILL_POLICY_URL": server.url}
    modules = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert "synthmill.models.local" in modules.split()
    assert not {"httpx", "synthmill.workers.policies.client"} & set(modules.split())


@pytest.mark.parametrize(
    ("replicas", "asked", "gpus", "share"),
    [(1, None, 0, 0), (1, None, 4, 1), (3, None, 1, 0.33), (5, None, 2, 0.33), (4, 0.5, 2, 0.5)],
)
def test_the_share_of_a_gpu(replicas, asked, gpus, share):
    assert Placement(replicas, asked, None).share_of(gpus) == share


def test_replicas_that_do_not_fit_the_gpus_are_refused():
    with pytest.raises(CannotServe, match="don't fit"):
        Placement(3, 0.6, None).share_of(2)


def test_a_server_with_other_weights_is_not_used(client_of):
    client_of()
    call = policy_client().ask("intlists-branches-0", request_for(BRANCHES), 60)
    assert call.wait() == "mismatched"


def test_a_server_whose_scores_are_wrong_is_not_used(client_of, monkeypatch):
    client, request, decode = client_of(), request_for(BRANCHES), wire.decode_reply
    monkeypatch.setattr(wire, "decode_reply", lambda body: [(-s, n) for s, n in decode(body)])
    assert np.array_equal(client.ask(request)(), local_network(BRANCHES).answer(request))
    assert CALLS[-1].fallback == "mismatched"


def test_a_port_in_use_is_refused(server, embedded):
    done = embedded.run("policies", "--port", server.port)
    assert (done.returncode, "in use" in done.stderr) == (2, True)


def test_a_replica_listens_itself_and_so_does_the_one_that_replaces_it(server, client_of):
    client, request = client_of(), request_for(BRANCHES)

    def listeners():
        return [
            process
            for process in server.children(True)
            for socket in process.net_connections()
            if (socket.status, socket.laddr.port) == (psutil.CONN_LISTEN, server.port)
        ]

    assert is_answered_by_the_server(client, request)
    (replica,) = listeners()
    assert "ServeReplica" in " ".join(replica.cmdline())
    replica.kill()
    eventually(lambda: has_ended(replica) and listeners(), [psutil.Error], seconds=120)
    assert is_answered_by_the_server(client, request)


def test_helpers_in_a_shared_search_ask_the_server_too(guided):
    api, workers = guided.serve(), [guided.worker(), guided.worker()]
    calls = []

    def both_asked():
        (result,) = api.client.results(api.client.submit([endless(timeout=3)])["id"])
        calls.append(result["stats"]["policy_calls"])
        eventually(lambda: not any(worker.busy() for worker in workers))
        return result["stats"]["workers"] == 2 and all(answered(w, "server") for w in workers)

    eventually(both_asked)
    assert max(answered(worker, "server") for worker in workers) < sum(calls)


def test_tasks_of_one_process_share_a_round_trip_and_get_the_same_programs(guided):
    tasks = [task | {"timeout": 60} for task in small_tasks(100)] + TASKS
    api, worker = guided.serve(), guided.worker()
    results = list(api.client.results(api.client.submit(tasks)["id"]))
    assert [r["programs"] for r in results] == [solve_task(task)["programs"] for task in tasks]
    served = worker.metric("synthmill_policy_server_batch_size_sum")
    assert served > worker.metric("synthmill_policy_batch_size_sum") > 0
    assert answered(worker, "process") == 0


def test_text_is_guided_and_ranked_on_ray_as_in_the_process(guided):
    tasks = [msgspec.to_builtins(generate(seed).task) | {"timeout": 60} for seed in range(25)]
    api, worker = guided.serve(), guided.worker()
    results = list(api.client.results(api.client.submit(tasks)["id"]))
    assert [r["outputs"] for r in results] == [solve_task(task)["outputs"] for task in tasks]
    for model in "text-branches", "text-ranker":
        assert worker.metric("synthmill_policy_seconds_count", model=model, where="server") > 0
    assert answered(worker, "process") == 0
    predicted, reached = (
        worker.metric("synthmill_policy_cost_sum", kind=kind) for kind in ("predicted", "reached")
    )
    assert 0.5 < reached / predicted < 2
    assert worker.metric("synthmill_policy_cost_ratio_count", model="text-branches") > 0


def test_from_the_api_to_ray_and_on_when_ray_is_killed(guided, server):
    api, worker = guided.serve(), guided.worker(2)
    results = list(api.client.results(api.client.submit(TASKS)["id"]))
    assert {result["status"] for result in results} == {"solved"}
    assert {result["settings"]["model"] for result in results} == {find(BRANCHES).card.version}
    calls = sum(result["stats"]["policy_calls"] for result in results)
    assert 0 < calls <= answered(worker, "server")
    assert worker.metric("synthmill_policy_server_batch_size_sum") > calls
    assert answered(worker, "process") == worker.metric("synthmill_policy_fallbacks_total") == 0

    job = api.client.submit(TASKS * 10)
    eventually(lambda: api.client.job(job["id"])["finished"])
    ray, home = server.children(True), server.children()[0].environ()["HOME"]
    for process in psutil.Process(server.process.pid), *ray:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert [result["status"] for result in api.client.results(job["id"])] == ["solved"] * 300
    assert worker.metric("synthmill_policy_fallbacks_total", cause="down") > 0
    assert Path(home).name.startswith("synthmill-")
    rmtree(home)


RUNS_A_RAY = """
import json, os, sys
from synthmill.workers.policies.cluster import own_ray
with own_ray(cpus=2):
    import ray
    variables = {name: value for name, value in os.environ.items() if name.startswith("RAY_AUTH")}
    address = ray.get_runtime_context().gcs_address
    print(json.dumps(variables | {"SYNTHMILL_RAY_ADDRESS": address}), flush=True)
    sys.stdin.read()
"""


def test_it_joins_a_running_ray_and_leaves_it_running(embedded):
    command, pipes = [sys.executable, "-c", RUNS_A_RAY], {"stdin": -1, "stdout": -1}
    with subprocess.Popen(command, **pipes) as cluster:
        embedded.environment |= json.loads(cluster.stdout.readline())
        server = embedded.policies("--replicas", 2)

        def replicas():
            children = psutil.Process(cluster.pid).children(True)
            return [p for p in children if "ServeReplica" in " ".join(p.cmdline())]

        eventually(lambda: len(server.events()) == len(replicas()) == 2, [psutil.Error])
        running = replicas()
        assert server.http.post(ROUTE, content=bundle(request_for(BRANCHES))).is_success
        assert server.stop(signal.SIGTERM) == 0
        eventually(lambda: all(map(has_ended, running)))
        assert cluster.poll() is None
