"""Libraries on an embedded server, with a plug-in that only its search processes import."""

import json
import subprocess
from types import SimpleNamespace
from uuid import uuid4

import pytest

from deploy.local.commands import Deployment
from deploy.local.servers import eventually
from synthmill import Client, InvalidTask, ServerError
from synthmill.models.library import files
from synthmill.store.database import Database
from synthmill.store.keys import create_key
from tests import steps
from tests.helpers import as_lines, from_lines, task
from tests.steps import MOTIF, holding, motif_library, motif_tasks, steps_task

HARD, WORK = steps_task(MOTIF * 3), 30_000  # Only a search with the motif solves it in this work.
TEXT = task(("a b", "b"), domain="text")
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    limits = {"max_libraries": 3, "max_library": 1, "concurrency": 1, "log_level": "debug"}
    with Deployment(folder, **limits) as deployment:
        plain = dict(deployment.environment)  # A client needs no plug-in.
        deployment.environment |= steps.install(folder / "site")
        api, database = deployment.serve(), Database(deployment.database_url)

        def new_owner():
            key = create_key(database, uuid4().hex)[1]
            client = Client(api.url, key)
            variables = plain | {"SYNTHMILL_API_KEY": key, "SYNTHMILL_SERVER": api.url}
            client.run = lambda *words, **options: deployment.run(*words, env=variables, **options)
            return client

        yield SimpleNamespace(api=api, folder=folder, site=folder / "site", new_owner=new_owner)
        database.close()


@pytest.fixture
def ada(server):
    with server.new_owner() as client:
        yield client


def refusal(call, *arguments, **options):
    with pytest.raises(ServerError) as caught:
        call(*arguments, **options)
    return caught.value.status, str(caught.value).partition(" answered ")[2]


def finished_job(client, tasks, **settings):
    job = client.submit(tasks, **{"max_work": WORK} | settings)["id"]
    return job, list(client.results(job))


def test_a_library_serves_jobs_and_single_tasks_and_no_plug_in_runs_in_the_api(server, ada):
    library = motif_library()
    stored = ada.upload_library(library, "Mine")
    facts = {"id": library.version, "name": "Mine", "domain": "steps", "functions": 1}
    assert facts.items() <= stored.items()
    assert ada.libraries() == [stored] == [ada.library(stored["id"])]
    assert ada.download_library(stored["id"]) == library

    job, (result, other) = finished_job(ada, [HARD, TEXT], library=stored["id"])
    assert ada.job(job)["settings"]["library"] == result["settings"]["library"] == stored["id"]
    assert (result["status"], "motif" in json.dumps(result["programs"])) == ("solved", False)
    assert (other["status"], other["settings"]["library"]) == ("solved", None)
    assert ada.solve_task(HARD, max_work=WORK, library=library)["programs"] == result["programs"]
    assert finished_job(ada, [HARD])[1][0]["status"] == "timeout"
    assert not (server.site / f"imported-{server.api.process.pid}").exists()


def test_no_other_owner_can_tell_that_a_library_exists_or_gain_from_it(server, ada):
    secret, absent = motif_library("zanzibar"), motif_library("absent")
    ada.upload_library(secret, "Timbuktu")
    job, (result,) = finished_job(ada, [HARD], library=secret.version)
    assert result["status"] == "solved"

    alan = server.new_owner()
    reaches = [
        alan.library,
        alan.download_library,
        alan.delete_library,
        lambda id: alan.submit([HARD], library=id),
        lambda id: alan.solve_task(HARD, library=id),
    ]
    answers = {refusal(reach, each.version) for reach in reaches for each in (secret, absent)}
    assert answers == {(404, "404: you have no library with this id")}
    assert (alan.libraries(), list(alan.jobs()), refusal(alan.learn_library, job)[0]) == (
        [],
        [],
        404,
    )
    # These run in the process that has just had the library.
    results = finished_job(alan, [HARD, HARD | {"library": secret.version}])[1]
    assert [result["status"] for result in results] == ["timeout", "invalid"]

    own = alan._http.post("/v1/libraries", content=files.encode(secret), headers=JSON)
    assert (own.status_code, own.json()["name"]) == (201, None)
    alan.delete_library(secret.version)
    assert ada.download_library(secret.version) == secret
    public = server.api.log.read_text() + server.api.http.get("/metrics").text
    assert not any(text in public for text in ("zanzibar", "Timbuktu", secret.version[6:]))


def test_an_upload_is_checked_and_bounded(ada):
    def upload(body, **headers):
        return ada._http.post("/v1/libraries", content=body, headers=JSON | headers)

    good = files.encode(motif_library())
    malformed = [b"", b"[]", b"{}", b"\xff", b"[" * 100_000, good[:-9], good.replace(b"#0", b"#1")]
    assert {upload(body).status_code for body in malformed} == {422}
    assert upload(good + b" " * 2**20).status_code == 413
    assert upload(good, **{"Content-Type": "text/plain"}).status_code == 415
    assert ada.libraries() == []

    on_windows = "\ufeff" + json.dumps(json.loads(good), indent=2).replace("\n", "\r\n")
    first, again = upload(on_windows.encode()), upload(good)
    assert (first.status_code, again.status_code, first.json()) == (201, 200, again.json())
    assert ada._http.get(f"{first.headers['Location']}/document").content == good
    for domain in "шаги", "階段":  # The API need not have their plug-ins.
        place = upload(files.encode(files.Library(domain=domain))).headers["Location"]
        assert ada._http.get(place).json()["domain"] == domain
    assert refusal(ada.upload_library, motif_library("d"))[0] == 409
    assert upload(good).status_code == 200
    for id in "", "../jobs", "\0", "/etc/passwd", "é" * 999:
        assert refusal(ada.library, id)[0] == refusal(ada.submit, [], library=id)[0] == 404


def test_a_library_that_does_not_suit_the_language_makes_its_tasks_invalid(ada):
    result = ada.solve_task(HARD, library=motif_library(names=["up", "halve"]))
    assert (result["status"], 'no operator "halve"' in result["message"]) == ("invalid", True)


def test_a_client_uploads_the_library_in_a_folder(ada, tmp_path):
    files.save(library := motif_library(), tmp_path)
    assert ada.upload_library(str(tmp_path))["id"] == library.version
    assert ada.submit([], library=tmp_path)["settings"]["library"] == library.version
    with pytest.raises(InvalidTask, match="must be a Library or its folder"):
        ada.submit([], library=ada.library(library.version))


def test_an_idempotency_key_is_for_one_library(ada):
    def submit(name):
        asked = {"library": ada.upload_library(motif_library(name))["id"]}
        key = {"Idempotency-Key": "key"}
        return ada._http.post("/v1/jobs", json={"tasks": []}, params=asked, headers=key)

    assert submit("a").json() == submit("a").json()
    assert submit("b").status_code == 409


def test_a_library_is_erased_but_not_while_a_job_needs_it(server, ada):
    def is_stored():  # Closing the files in this process would drop SQLite's locks.
        grep = ["grep", "-rqF", "kalamazoo", "--include=*.db*", server.folder]
        return subprocess.run(grep).returncode == 0

    library = motif_library("kalamazoo")
    with holding(server.site):
        job = ada.submit([HARD], library=library, max_work=WORK)["id"]
        status, message = refusal(ada.delete_library, library.version)
        assert (status, job in message, is_stored()) == (409, True, True)
    (result,) = ada.results(job)
    ada.delete_library(library.version)
    assert (ada.libraries(), list(ada.results(job))) == ([], [result])
    eventually(
        lambda: not is_stored(), seconds=150, pause=0.5
    )  # A slow reader puts the erasure off.
    assert result["status"] == "solved"


@pytest.mark.slow
def test_the_commands_upload_name_download_and_delete_a_library(ada, tmp_path):
    def solve(name):
        return ada.run("solve", "-", "--max-work", WORK, "--library", name, input=as_lines([HARD]))

    library, one, two = motif_library(), tmp_path / "one", tmp_path / "two"
    files.save(library, one)
    files.save(motif_library("other"), two)
    assert from_lines(solve(one).stdout)[0]["status"] == "solved"
    assert [each["id"] for each in from_lines(ada.run("libraries", "list").stdout)] == [
        library.version
    ]
    other = ada.run("libraries", "upload", two, "--name", "Second one").stdout.strip()
    assert from_lines(solve("Second one").stdout)[0]["settings"]["library"] == other
    missing = solve(tmp_path / "three")
    assert (missing.returncode, "no folder here, and you have no" in missing.stderr) == (2, True)

    ada.run("libraries", "download", "Second one", "-o", tmp_path / "three", check=True)
    assert files.load(tmp_path / "three").version == other
    assert ada.run("libraries", "download", other, "-o", one).returncode == 2
    assert files.load(one) == library
    ada.run("libraries", "delete", other, check=True)
    assert len(ada.libraries()) == 1


def learned(client, job, name=None):
    (result,) = client.results(client.learn_library(job, name)["id"])
    return result


@pytest.mark.slow
def test_a_library_is_learned_from_a_finished_job(server, ada):
    earlier = motif_library("earlier", MOTIF[:2])
    others = [TEXT] * 20 + [{}, steps_task(MOTIF * 9)]
    tasks = motif_tasks(12, 1)
    job, _ = finished_job(ada, [*tasks, *tasks, *others], library=earlier)
    done = ada.run("libraries", "learn", job, "--name", "Learned", check=True)
    distinct = len(set(map(str, tasks)))
    assert f"learned from {distinct + 1} steps tasks, {distinct} of them solved" in done.stderr
    stored, learning = ada.library(done.stdout.strip()), next(ada.jobs())
    assert (stored["name"], stored["functions"] > 0) == ("Learned", True)
    assert (learning["learns_from"], learning["settings"]["library"]) == (job, earlier.version)
    assert ada.solve_task(HARD, max_work=WORK, library=stored["id"])["status"] == "solved"
    assert refusal(ada.learn_library, learning["id"])[0] == 422
    assert not (server.site / f"imported-{server.api.process.pid}").exists()


def test_learning_is_refused_with_a_cause(server, ada):
    unsolved, text, deleted = (
        finished_job(ada, [each])[0] for each in (HARD, TEXT, steps_task(["up"]))
    )
    assert refusal(ada.learn_library, unsolved)[0] == 422
    result = learned(ada, text)
    assert (result["status"], "solved no task of" in result["message"]) == ("invalid", True)

    ada.upload_library(motif_library())
    with holding(server.site) as wait:
        running = ada.submit([HARD], max_work=WORK)["id"]
        wait()
        assert refusal(ada.learn_library, running)[0] == 409
        first, second = (ada.learn_library(deleted)["id"] for _ in range(2))
        for call, argument in (
            (ada.learn_library, deleted),
            (ada.upload_library, motif_library("b")),
        ):
            assert refusal(call, argument)[1].startswith("409: you have 3 libraries")
        ada.cancel(second)
        ada.delete(deleted)
    (result,), (cancelled,) = ada.results(first), ada.results(second)
    assert (result["status"], result["message"]) == ("invalid", "the job to learn from was deleted")
    assert (cancelled["id"], cancelled["status"]) == ("library", "cancelled")
    assert len(ada.libraries()) == 1
