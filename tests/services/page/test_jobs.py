"""The view of jobs."""

from playwright.sync_api import expect

from tests.helpers import endless, small_tasks, task
from tests.services import coincidence


def test_jobs_show_their_progress_scores_plot_and_programs(page, api):
    tests = [{"inputs": ["c d"], "output": "d"}, {"inputs": ["e f"], "output": "?"}]
    tasks = [task(("a b", "b"), id="<i>one", tests=tests), *small_tasks(2), endless(timeout=100)]
    page.get_by_role("link", name="Jobs").click()
    job = api.client.submit(tasks)["id"]
    row = page.locator("#job-list tbody tr").first
    expect(row).to_contain_text("running3 of 4100.0%50.0%")
    row.get_by_role("link").click()
    expect(page.locator("#task-list tbody tr").first).to_contain_text("<i>onesolved")
    expect(page.locator("#task-list code").first).to_contain_text("(x, ")
    assert len(page.locator("#plot polyline").get_attribute("points").split()) == 2 + 2 * 3
    api.client.cancel(job)
    expect(row).to_contain_text("cancelled4 of 4")
    expect(page.locator("#plot-caption")).to_contain_text("3 of 4 tasks solved")


def test_an_unconvincing_task_shows_its_program_and_its_message(page, api):
    job = api.client.submit([coincidence.TASK])["id"]
    (result,) = api.client.results(job)
    page.goto(f"{api.url}/#jobs/{job}")
    expect(page.locator("#task-list code")).to_have_text(result["programs"][0]["text"])
    expect(page.locator("#task-list")).to_contain_text(result["message"])
    expect(page.locator("#plot-caption")).to_contain_text("0 of 1 task solved")


def test_a_deleted_job_leaves_the_screen(page, api):
    job = api.client.submit([task(("a b", "b"), id="private")])["id"]
    page.goto(f"{api.url}/#jobs/{job}")
    expect(page.locator("#task-list")).to_contain_text("private")
    api.http.delete(f"/v1/jobs/{job}").raise_for_status()
    expect(page.locator("#error")).to_be_visible()
    expect(page.locator("#job")).to_be_hidden()
    expect(page.locator(f"[data-id='{job}']")).to_have_count(0)
    assert "private" not in page.content()
