// The list of jobs, and one job's results. Both are kept up to date while they are in view.

import { $, element, plural, showError } from "../page.js";
import { plot, seconds } from "./plot.js";
import { access, ask, call } from "../server.js";
import "./markup.js";

const JOBS_AT_ONCE = 20;
const TASKS_AT_ONCE = 200;
const MAX_PLOTTED = 20_000;

const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);
const cell = (...children) => element("td", {}, ...children);

let visit = null;

export async function showJobs(isInView, id) {
  const own = (visit = { id, jobs: JOBS_AT_ONCE, tasks: TASKS_AT_ONCE, results: [] });
  clearJob();
  while (isInView && visit === own) {
    try {
      await listJobs(own);
      if (id) await followJob(own);
      if (visit === own) showError(null);
    } catch (error) {
      if (visit !== own) return;
      if (error.status === 404) clearJob();
      showError(error);
    }
    await new Promise((resolve) => setTimeout((own.wake = resolve), 1000));
  }
}

function clearJob() {
  visit.results = [];
  $("job").hidden = true;
  $("plot").ariaLabel = null;
  for (const part of [$("job-title"), $("plot"), $("plot-caption"), $("task-list").tBodies[0]]) part.replaceChildren();
}

access.addEventListener("refused", () => {
  clearJob();
  $("job-list").tBodies[0].replaceChildren();
  $("no-jobs").hidden = $("older-jobs").hidden = true;
});

async function listJobs(own) {
  const { jobs, next } = await ask(`jobs?limit=${own.jobs}`);
  if (visit !== own) return;
  const body = $("job-list").tBodies[0];
  // A row's link stays the same element, so that it keeps the keyboard's focus.
  const known = new Map([...body.rows].map((row) => [row.dataset.id, row]));
  for (const [place, job] of jobs.entries()) {
    const title = new Date(job.created_at).toLocaleString();
    const row = known.get(job.id) ?? element("tr", {}, cell(element("a", { href: `#jobs/${job.id}` }, title)));
    if (body.rows[place] !== row) body.insertBefore(row, body.rows[place]);
    row.dataset.id = job.id;
    row.ariaCurrent = job.id === own.id ? "true" : null;
    while (row.cells.length > 1) row.deleteCell(1);
    const { solve_rate, test_accuracy, seconds: times } = job.scores;
    const bar = element("progress", { max: job.total, value: job.finished, ariaLabel: "Progress" });
    const progress = cell(bar, `${job.finished.toLocaleString("en")} of ${job.total.toLocaleString("en")}`);
    row.append(cell(job.state), progress, cell(percent(solve_rate)), cell(percent(test_accuracy)), cell(seconds(times.p50)));
  }
  while (body.rows.length > jobs.length) body.deleteRow(-1);
  $("no-jobs").hidden = jobs.length > 0;
  $("older-jobs").hidden = !next || own.jobs >= 1000;
}

async function followJob(own) {
  const path = `jobs/${encodeURIComponent(own.id)}`;
  const job = await ask(path);
  const needed = Math.min(job.total, Math.max(MAX_PLOTTED, own.tasks));
  const { results } = own;
  if (results.length < needed) await readResults(path, results, needed);
  if (visit !== own || own.results !== results) return; // The view was left or cleared meanwhile.
  $("job").hidden = false;
  $("job-title").textContent = `Job ${job.id}`;
  const times = results.filter(({ status }) => status === "solved").map(({ time }) => time);
  const part = results.length < job.total ? "the first " : "";
  const caption = `${times.length.toLocaleString("en")} of ${part}${plural(results.length, "task")} solved, by the time that each took.`;
  $("plot-caption").textContent = $("plot").ariaLabel = caption;
  plot($("plot"), times, results.length);
  const body = $("task-list").tBodies[0];
  for (const { id, status, time, program, message } of results.slice(body.rows.length, own.tasks)) {
    const parts = [program && element("code", {}, program), message && element("div", {}, message)].filter(Boolean);
    body.append(element("tr", {}, cell(id), cell(status), cell(seconds(time)), cell(...parts)));
  }
  $("more-tasks").hidden = body.rows.length >= job.finished;
}

// A job may have millions of results, so this reads no more of them than it needs.
async function readResults(path, results, needed) {
  const response = await call(`${path}/results?offset=${results.length}`);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; results.length < needed && !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const { id, status, stats, programs, message } of lines.map((line) => JSON.parse(line))) {
      results.push({ id, status, time: stats.seconds, program: programs[0]?.text, message });
    }
  }
  await reader.cancel();
}

$("older-jobs").onclick = () => {
  visit.jobs += JOBS_AT_ONCE;
  visit.wake();
};
$("more-tasks").onclick = () => {
  visit.tasks += TASKS_AT_ONCE;
  visit.wake();
};
