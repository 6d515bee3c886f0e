"""One embedded server for each kind of database."""

import json
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from sqlalchemy import text

from deploy.local.commands import Deployment
from deploy.local.servers import eventually
from synthmill import ServerError
from synthmill.search import VERSION
from synthmill.store.database import Database
from tests.helpers import ROOT, as_lines, endless, from_lines, small_tasks, task, timeless
from tests.services import coincidence

LINES = {"Content-Type": "application/x-ndjson"}
GOOD = task(("a b", "b"))


@pytest.fixture(scope="module")
def deployment(new_database, tmp_path_factory):
    limits = {"max_body": 3, "max_task": 1, "max_job": 3000, "max_backlog": 4000, "max_timeout": 99}
    folder = tmp_path_factory.mktemp("api")
    with Deployment(folder, database_url=new_database(), concurrency=1, **limits) as deployment:
        deployment.run("migrate", check=True)
        deployment.serve("--max-open-jobs", 3, "--log-level", "debug")
        yield deployment


@pytest.fixture
def api(deployment):
    api = deployment.commands[0]
    yield api
    for job in list(api.client.jobs()):
        api.client.delete(job["id"])


def post(api, content, headers=LINES, **params):
    return api.http.post("/v1/jobs", content=content, headers=headers, params=params)


@pytest.mark.parametrize(
    "settings",
    [
        {"ranker": "written"},
        {"strategy": "bnb", "stop": "first", "max_work": 90_000, "disable": "order"},
    ],
)
def test_a_messy_file_gives_what_a_local_run_gives(api, deployment, tmp_path, settings):
    odd = [
        b"\xef\xbb\xbf" + as_lines([GOOD]).encode().replace(b"\n", b"\r\n"),
        b"\n  \nnot json\n",
        as_lines([task(("a\0 b", "a\0!"), id="nul \0", inputs=[["\u2028 x"]])]).encode(),
        json.dumps(task(("\ud800 b", "b"), id="surrogate")).encode() + b"\n",
        b'{"id": "raw \x00"}\n{"id": "latin \xe9"}\n',
        as_lines([task(("a", "b"), ("a", "c")), task(([10**30, 2], 10**30), top_k=2)]).encode(),
    ]
    file = tmp_path / "tasks.jsonl"
    file.write_bytes(b"".join(odd) + (ROOT / "examples/tasks.jsonl").read_bytes().rstrip())
    flags = (
        "--timeout",
        30,
        *(f"--{name.replace('_', '-')}={value}" for name, value in settings.items()),
    )
    local = timeless(from_lines(deployment.run("solve", file, *flags).stdout))
    assert [r["status"] for r in local[:4]] == ["solved", "invalid", "solved", "invalid"]
    remote = deployment.run("solve", file, *flags, "--server", api.url)
    assert timeless(from_lines(remote.stdout)) == local
    job = post(api, file.read_bytes(), timeout=30, **settings).json()
    assert timeless(api.client.results(job["id"])) == local


def test_an_unconvincing_task_is_counted_apart_unless_the_job_accepts_it(api):
    for settings, status, rate in ({}, "unconvincing", 0), ({"accept": True}, "solved", 1):
        job = api.client.submit([coincidence.TASK], **settings)["id"]
        assert [result["status"] for result in api.client.results(job)] == [status]
        summary = api.client.job(job)
        assert (summary["counts"], summary["scores"]["solve_rate"]) == ({status: 1}, rate)


def test_a_job_has_its_scores_and_an_analyst_has_its_columns(api, deployment):
    tests = [{"inputs": ["c d"], "output": "d"}, {"inputs": ["e f"], "output": "?"}]
    tasks = [GOOD | {"id": "tested", "tests": tests}, task(("a", "b"), ("a", "c")), 7, GOOD]
    response = api.http.post("/v1/jobs", json={"tasks": tasks})
    assert (response.status_code, response.json()["state"]) == (202, "queued")
    results = list(api.client.results(response.json()["id"]))
    job = api.http.get(response.headers["location"]).json()
    assert (job["state"], job["total"], job["finished"]) == ("done", 4, 4)
    assert job["counts"] == {"solved": 2, "conflict": 1, "invalid": 1}
    assert (job["scores"]["solve_rate"], job["scores"]["test_accuracy"]) == (0.5, 0.5)
    slowest = max(result["stats"]["seconds"] for result in results)
    assert job["scores"]["seconds"]["max"] == float(f"{slowest:.2g}")

    columns = "task_id, status, program, cost, seconds, nodes, tests_passed, tests_total, engine"
    query = text(f"SELECT {columns} FROM results WHERE job_id = :id AND place = 0")
    with closing(Database(deployment.database_url)) as database, database.read() as connection:
        row = connection.execute(query, {"id": job["id"]}).one()
    best, stats = results[0]["programs"][0], results[0]["stats"]
    scores = best["text"], best["cost"], stats["seconds"], stats["nodes"]
    assert row == ("tested", "solved", *scores, 1, 2, VERSION)


def test_results_stop_at_the_first_unfinished_task_and_cancelling_gives_the_rest(api):
    job = api.client.submit([GOOD, endless(id="slow", timeout=90), *small_tasks(2500)])
    path = f"/v1/jobs/{job['id']}/results"
    assert len(from_lines(api.http.get(path, params={"wait": 30}).text)) == 1
    assert api.http.get(path, params={"offset": 1, "wait": 0.1}).text == ""
    assert api.http.get(path, params={"ofset": 1}).status_code == 422
    assert api.client.job(job["id"])["state"] == "running"
    assert api.client.solve_task(GOOD)["status"] == "solved"  # On the reserve.

    cancelled = api.client.cancel(job["id"])
    assert (cancelled["state"], cancelled["finished"]) == ("cancelled", 2502)
    assert cancelled["counts"] == {"solved": 1, "cancelled": 2501}
    results = from_lines(api.http.get(path).text)
    assert [r["status"] for r in results] == ["solved"] + ["cancelled"] * 2501
    assert [r["id"] for r in results] == ["1", "slow", *map(str, range(3, 2503))]
    assert from_lines(api.http.get(path, params={"offset": 2000}).text) == results[2000:]
    assert api.client.cancel(job["id"]) == cancelled
    eventually(lambda: api.busy() == 0)


def test_a_deleted_job_is_gone(api):
    job = api.client.submit([GOOD])
    assert api.http.delete(f"/v1/jobs/{job['id']}").status_code == 204
    with pytest.raises(ServerError, match="no job") as error:
        next(api.client.results(job["id"]))
    assert error.value.status == 404


def test_jobs_are_listed_newest_first_in_pages_and_apart_from_single_tasks(api):
    ids = [api.client.submit([])["id"] for _ in range(105)]
    solved = api.http.post("/v1/solve", json=GOOD)
    assert [(job["id"], job["state"]) for job in api.client.jobs()] == [
        (job_id, "done") for job_id in reversed(ids)
    ]
    assert api.http.get(solved.headers["content-location"]).json() == solved.json()


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("", [3, 2, 1, 0]),
        ("NIGHTLY", [1, 0]),
        ("2024 nightly", [0]),
        ("a\u030angstro\u0308m", [1]),
        ("strasse", [1]),
        ("%", [2]),
        ("_", []),
        ("/", [2]),
        ("' OR 1=1 --", []),
        ("0", [2, 0]),
    ],
)
def test_a_search_takes_words_of_a_name_in_any_case_and_literally(api, search, found):
    names = ["Nightly run 2024", "nightly: ÅNGSTRÖM Straße", "100% a/b", None]
    jobs = [api.client.submit([], name) for name in names]
    assert [job["name"] for job in jobs] == names
    assert list(api.client.jobs(search)) == [jobs[place] for place in found]


def test_a_search_finds_part_of_an_id_and_holds_on_later_pages(api):
    ids = [api.client.submit([], name)["id"] for name in ("x", "y", "x", "x", "  ")]
    assert api.client.job(ids[4])["name"] is None
    for part in ids[1], ids[1][-8:].upper():
        assert [job["id"] for job in api.client.jobs(part)] == [ids[1]]
    first = api.http.get("/v1/jobs?search=x&limit=2").json()
    second = api.http.get(f"/v1/jobs?search=x&before={first['next']}").json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]] == [ids[3], ids[2], ids[0]]


def test_tasks_are_listed_in_brief_and_filtered(api):
    tests = [{"inputs": ["c d"], "output": "d"}, {"inputs": ["e f"], "output": "?"}]
    conflict = task(("é", "b"), ("é", "c"), id="long" * 300)
    tasks = [GOOD | {"tests": tests}, conflict, {}, GOOD | {"tests": tests[:1]}]
    job = api.client.submit(tasks)["id"]
    results = list(api.client.results(job))
    briefs = list(api.client.tasks(job))
    assert [(b["status"], b["message"], b["seconds"]) for b in briefs] == [
        (r["status"], r.get("message"), r["stats"]["seconds"]) for r in results
    ]
    assert briefs[0]["program"] == results[0]["programs"][0]["text"]
    assert briefs[1]["id"] == "long" * 250 + "…"
    assert list(api.client.tasks(job, failed_tests=True)) == briefs[:1]
    assert list(api.client.tasks(job, ["conflict", "invalid", "timeout"])) == briefs[1:3]
    assert list(api.client.tasks(job, "invalid", failed_tests=True)) == []
    for query, page in ("offset=1", briefs[3:]), ("limit=1", briefs[:1]), (f"offset={10**30}", []):
        found = api.http.get(f"/v1/jobs/{job}/tasks?status=solved&{query}").json()
        assert found == {"tasks": page, "count": 2}
    times = api.http.get(f"/v1/jobs/{job}/times").json()
    slowest = max(briefs[0]["seconds"], briefs[3]["seconds"])
    assert (times["tasks"], times["points"][-1]) == (
        4,
        {"seconds": float(f"{slowest:.2g}"), "solved": 2},
    )


def rows(deployment):
    with closing(Database(deployment.database_url)) as database, database.read() as connection:
        tables = "jobs", "tasks", "results", "chunks"
        return [connection.scalar(text(f"SELECT count(*) FROM {table}")) for table in tables]


def test_a_task_that_is_not_to_be_kept_is_gone_when_it_is_answered(api, deployment):
    before = rows(deployment)
    response = api.http.post("/v1/solve?keep=false", json=GOOD)
    assert (response.json()["status"], rows(deployment)) == ("solved", before)
    assert "content-location" not in response.headers


def test_a_task_that_is_not_to_be_kept_is_not_listed_and_goes_with_its_client(api, deployment):
    before, listed = rows(deployment), api.http.get("/v1/jobs?interactive=true").json()
    with closing(HTTPConnection("127.0.0.1", api.port)) as connection:
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {api.token}"}
        connection.request("POST", "/v1/solve?keep=false", json.dumps(endless(timeout=99)), headers)
        eventually(lambda: api.busy() and rows(deployment) != before)
        assert api.http.get("/v1/jobs?interactive=true").json() == listed
    eventually(lambda: rows(deployment) == before and not api.busy())


def test_a_repeat_gets_the_same_job_even_when_the_backlog_is_full(api):
    body, once = as_lines([endless(timeout=90)] * 2500), LINES | {"Idempotency-Key": "k"}
    first = post(api, body, once).json()
    full = post(api, body)
    assert (full.status_code, full.headers["retry-after"]) == (429, "5")
    assert post(api, body, once).json()["id"] == first["id"]
    assert post(api, body, once, top_k=2).status_code == post(api, "{}", once).status_code == 409
    assert post(api, body, once, name="other").status_code == 409
    assert [post(api, "{}").status_code for _ in range(3)] == [202, 202, 429]
    assert api.client.solve_task(GOOD)["status"] == "solved"


@pytest.mark.parametrize(
    ("content", "headers", "params", "status", "cause"),
    [
        (b"\n" * 4_000_000, LINES, {}, 413, "3 MB"),
        ([b"\n" * 1_000_000] * 4, LINES, {}, 413, "3 MB"),
        (b"{}\n" * 3001, LINES, {}, 413, "3,000 tasks"),
        (b"{}\n" + b"x" * 2_000_000, LINES, {}, 413, "line 2: a task may have at most 1 MB"),
        (b'{"tasks": [{}, {]}', {"Content-Type": "application/json"}, {}, 400, "task 2"),
        (b"{}", {"Content-Type": "text/plain"}, {}, 415, "x-ndjson"),
        (b"{}", LINES | {"Content-Encoding": "gzip"}, {}, 415, "compressed"),
        (b"{}", LINES, {"domain": "os.system"}, 422, "there is no domain"),
        (b"{}", LINES, {"timeout": "nan"}, 422, "timeout"),
        (b"{}", LINES, {"top-k": 2}, 422, "top-k"),
        (b"{}", LINES, {"name": "a\0"}, 422, "name"),
        (b"{}", LINES, {"name": "a\n"}, 422, "name"),
        (b"{}", LINES, {"name": "a" * 201}, 422, "200 characters"),
    ],
    ids=lambda value: value if isinstance(value, str | int) else "",
)
def test_a_refusal_names_its_cause_and_stores_nothing(api, content, headers, params, status, cause):
    response = post(api, content, headers, **params)
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert list(api.client.jobs()) == []


def test_the_servers_caps_hold_whatever_a_task_asks(api):
    settings = api.client.solve_task(GOOD | {"timeout": 5000}, memory=10**6)["settings"]
    assert (settings["timeout"], settings["memory"]) == (99, 1024)


def test_logs_have_ids_and_no_users_data(api):
    secret = task(("hunter2 x", "hunter2"), id="hunter2")
    job = api.client.submit([secret, {"hunter2": 1}], "hunter2")
    assert list(api.client.jobs("hunter2"))
    list(api.client.results(job["id"]))
    api.http.get("/hunter2?q=hunter2")
    api.http.post("/v1/solve?domain=hunter2", json=secret)
    assert "hunter2" not in api.log.read_text() + api.http.get("/metrics").text
    assert {"job": job["id"], "task": 0}.items() <= next(
        e for e in api.events() if e["event"] == "tasks leased" and e["job"] == job["id"]
    ).items()


@pytest.mark.slow
def test_schemathesis_meets_no_server_error_and_no_undocumented_answer(api, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    # Generated tasks that have a long timeout would only make this slow.
    config = tmp_path / "schemathesis.toml"
    config.write_text('[parameters]\n"query.max_timeout" = 0.05\n"query.wait" = 0.05\n')
    program = Path(sys.executable).with_name("schemathesis")
    command = [program, "--config-file", config, "run", f"{api.url}/openapi.json"]
    command += ["--checks", checks, "--seed", "1", "--max-examples", "25"]
    command += ["--header", f"Authorization: Bearer {api.token}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout
