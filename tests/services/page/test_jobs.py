"""The view of jobs: by mouse on the embedded server, and by keyboard on a phone and a cluster."""

import re
import signal
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from deploy.local.commands import Deployment
from deploy.local.servers import eventually
from synthmill import Client
from tests.helpers import endless, from_lines, small_tasks, task
from tests.services import coincidence
from tests.services.page.steps import answer_next_dialog

TESTS = [{"inputs": ["c d"], "output": "d"}, {"inputs": ["e f"], "output": "?"}]
LONG_ID = "<i>" + "x" * 300


@pytest.fixture(
    scope="module", params=["embedded", pytest.param("cluster", marks=pytest.mark.slow)]
)
def service(request, tmp_path_factory):
    is_cluster, urls = request.param == "cluster", {}
    if is_cluster:
        redis = request.getfixturevalue("redis_server")
        redis.start()
        redis.client.flushall()
        database_url = request.getfixturevalue("postgres").new_database()
        urls = {"database_url": database_url, "redis_url": redis.url}
    with Deployment(tmp_path_factory.mktemp("jobs"), concurrency=2, **urls) as deployment:
        keys = {}
        if is_cluster:
            deployment.run("migrate", check=True)
            keys = {o: deployment.run("keys", "create", o).stdout.strip() for o in ("ada", "bo")}
            deployment.worker(2)
        api = deployment.serve()
        key = keys.get("ada", api.token)
        with Client(api.url, key) as client:
            yield SimpleNamespace(api=api, client=client, key=key, keys=keys, is_phone=is_cluster)


class User:
    def __init__(self, page, service):
        self.page, self.is_phone = page, service.is_phone
        self.jobs, self.tasks = (page.locator(f"#{x}-list tbody tr") for x in ("job", "task"))
        if self.is_phone:
            page.set_viewport_size({"width": 360, "height": 740})
        page.goto(f"{service.api.url}/#jobs")
        self.sign_in(service.key)

    def sign_in(self, key):
        expect(self.page.get_by_label("The token or a key")).to_be_focused()
        self.page.keyboard.insert_text(key)
        self.page.keyboard.press("Enter")

    def use(self, name):
        """Clicks a link or a button, or reaches it with Tab and presses Enter."""
        link, button = (self.page.get_by_role(role, name=name) for role in ("link", "button"))
        target = link.or_(button)
        expect(target).to_be_visible()
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if not self.is_phone:
            return target.click()
        handle = target.element_handle()
        for _ in range(60):
            key = handle.evaluate(
                """it => it === document.activeElement ? "Enter"
                    : it.compareDocumentPosition(document.activeElement)
                      & Node.DOCUMENT_POSITION_FOLLOWING ? "Shift+Tab" : "Tab" """
            )
            self.page.keyboard.press(key)
            if key == "Enter":
                return None
        raise AssertionError(f"the keyboard doesn't reach {name}")

    def download(self):
        with self.page.expect_download() as download:
            self.use("Download the results")
        return download.value.suggested_filename, from_lines(download.value.path().read_text())


@pytest.fixture
def user(blank_page, service):
    yield User(blank_page, service)
    for job in list(service.client.jobs()):
        service.client.delete(job["id"])


def test_a_running_job_is_followed_downloaded_stopped_and_deleted(user, service):
    page, client = user.page, service.client
    job = client.submit(
        [*small_tasks(2), endless(timeout=100), task(("a", "b"), ("a", "c"))], "Run"
    )["id"]
    expect(user.jobs).to_contain_text("running3 of 42 of 3 so far")
    user.use("Run")
    expect(page.locator("#job-title")).to_be_focused()
    expect(page.locator("#job-title")).to_be_in_viewport()
    expect(user.tasks).to_contain_text(["1solved", "2solved", "4conflict"])
    expect(page.locator("#task-range")).to_contain_text("1 still running")
    name, results = user.download()
    assert (name, [result["id"] for result in results]) == ("Run-so-far.jsonl", ["1", "2", "4"])

    for button in "Stop", "Delete":
        asked = answer_next_dialog(page, accept=False)
        user.use(button)
        assert (len(asked), client.job(job)["state"]) == (1, "running")
    answer_next_dialog(page, accept=True)
    user.use("Stop")
    expect(page.locator("#job-figures")).to_contain_text("Tasks run3 of 4Solved2 of 3 that ran")
    expect(page.locator("#task-range")).to_contain_text("1 cancelled")
    assert "%" not in page.locator("#job").inner_text()
    assert user.download() == ("Run.jsonl", list(client.results(job)))

    answer_next_dialog(page, accept=True)
    user.use("Delete")
    expect(page.locator("#no-jobs")).to_be_visible()
    expect(page.locator("#jobs-note")).to_have_text("Deleted “Run”.")
    assert list(client.jobs()) == []


def test_tasks_are_counted_filtered_and_paged_and_a_reload_keeps_the_place(user, service):
    page = user.page
    tasks = [task(("a b", "b"), id=LONG_ID, tests=TESTS), coincidence.TASK, *[{}] * 150]
    results = list(service.client.results(service.client.submit(tasks, LONG_ID[:200])["id"]))
    user.use("<i>xxx")
    filters = ["All 152", "Solved 1", "Unsolved 151", "unconvincing 1", "invalid 150"]
    expect(page.locator("#task-filters a")).to_have_text([*filters, "Failed a test 1"])
    expect(page.locator("#job-figures")).to_contain_text("1 of 152 (0.6%)Tests passed1 of 2 (50%)")
    expect(page.locator("#plot-caption")).to_contain_text("1 of 152 that ran")
    assert len(page.locator("#plot polyline").get_attribute("points").split()) == 4
    user.use("Failed a test")
    expect(user.tasks).to_have_text([re.compile(f"{LONG_ID}solved.*1 of 2")])
    user.use("Unsolved")
    expect(user.tasks.first).to_contain_text(results[1]["message"])
    expect(user.tasks.first.locator("code")).to_have_text(results[1]["programs"][0]["text"])
    user.use("Next")
    expect(page.locator("#task-range")).to_have_text("101–151 of 151 tasks.")
    expect(user.tasks.first).to_be_in_viewport()

    page.evaluate("scrollTo(0, 900)")
    eventually(lambda: page.evaluate("history.state?.scroll") == 900)
    page.reload()
    expect(user.tasks).to_have_count(51)
    assert page.evaluate("scrollY") == 900
    page.go_back()
    expect(page.locator("#task-range")).to_have_text("1–100 of 151 tasks.")
    expect(page.get_by_role("link", name="Next")).to_be_in_viewport()


def test_jobs_are_searched_and_back_returns_to_the_same_place(user, service):
    page, search = user.page, user.page.get_by_label("Search jobs")
    ids = [service.client.submit([], f"R&D #{n:02}")["id"] for n in range(45)]
    service.client.submit([], "other")
    for text, found in (ids[7], ["R&D #07"]), ("nothing", []), ("r&d #", ["R&D"] * 25):
        search.fill(text)
        expect(user.jobs).to_have_count(len(found))
        expect(user.jobs).to_contain_text(found)
    user.use("Older jobs")
    oldest = page.get_by_role("link", name="R&D #00")
    for way_back in page.go_back, lambda: user.use("All jobs"):
        user.use("R&D #00")
        expect(page.locator("#job-title")).to_be_in_viewport()
        way_back()
        expect(oldest).to_be_focused()
        expect(oldest).to_be_in_viewport()
    service.client.delete(ids[1])
    expect(user.jobs).to_have_count(19)
    expect(oldest).to_be_focused()
    page.reload()
    expect(search).to_have_value("r&d #")
    expect(user.jobs).to_have_count(19)
    user.use("Newer jobs")
    expect(user.jobs.first).to_contain_text("R&D #44")


def test_a_job_leaves_the_screen_on_signing_out_and_when_it_is_deleted(user, service):
    page = user.page
    job = service.client.submit([task(("a b", "b"), id="private")], "private")["id"]
    expect(page.locator("#account")).to_contain_text("as ada" if service.keys else "token")
    user.use("private")
    expect(user.tasks).to_contain_text("private")
    user.use("Sign out")
    expect(page.locator("#key-cause")).to_contain_text("signed out")
    assert [text for text in ("private", "Sign out") if text in page.content()] == []
    assert service.key not in page.evaluate("JSON.stringify(sessionStorage)")
    if service.keys:
        user.sign_in(service.keys["bo"])
        expect(page.locator("#account")).to_contain_text("as bo")
        expect(page.locator("#jobs-error")).to_contain_text("no job with this id")
        user.use("Sign out")
    user.sign_in(service.key)
    expect(user.tasks).to_contain_text("private")
    service.client.delete(job)
    expect(page.locator("#jobs-error")).to_contain_text("no job with this id")
    assert "private" not in page.content()


def test_a_hung_server_gets_a_message_until_it_answers(user, service):
    message = user.page.get_by_text("The server isn't answering")
    expect(user.page.locator("#no-jobs")).to_be_visible()
    service.api.process.send_signal(signal.SIGSTOP)
    try:
        expect(message).to_be_in_viewport()
    finally:
        service.api.process.send_signal(signal.SIGCONT)
    service.client.submit([], "after")
    expect(user.jobs).to_contain_text("after")
    expect(message).to_be_hidden()
