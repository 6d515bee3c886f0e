// One job: its figures, its plot and a page of its tasks. Its address holds the filter and the page.

import { $, element, plural } from "../page.js";
import { badge, cell, figures, keyed, link, moment, number, query, ran, titleOf, updateChildren } from "./parts.js";
import { plot, seconds } from "./plot.js";

const TASKS_A_PAGE = 100;
const UNSOLVED = ["unconvincing", "conflict", "unsolvable", "timeout", "invalid", "failed"];
const FILTERS = new Map([
  ["unsolved", { status: UNSOLVED }],
  ["failed-tests", { failed_tests: true }],
  ...["solved", ...UNSOLVED].map((status) => [status, { status }]),
]);

export async function refreshJob(visit) {
  const { id, fields, get } = visit;
  const path = `jobs/${encodeURIComponent(id)}`;
  const job = await get(path);
  if (job.finished !== visit.job?.finished) {
    const show = FILTERS.has(fields.get("show")) ? fields.get("show") : null;
    const page = Math.min(Math.max(parseInt(fields.get("page")) || 1, 1), Math.ceil(job.total / TASKS_A_PAGE) || 1);
    const offset = (page - 1) * TASKS_A_PAGE;
    const [found, failing, times] = await Promise.all([
      get(`${path}/tasks${query({ ...FILTERS.get(show), offset, limit: TASKS_A_PAGE })}`),
      get(`${path}/tasks?failed_tests=true&limit=1`),
      get(`${path}/times`),
    ]);
    showFilters(job, show, failing.count);
    showTasks(job, show, page, found);
    showPlot(job, times);
  }
  showSummary((visit.job = job));
  $("job").hidden = false;
}

export function clearJob() {
  $("job").hidden = true;
  $("plot").ariaLabel = null;
  $("task-list").tBodies[0].replaceChildren();
  for (const id of ["job-title", "job-facts", "job-figures", "plot", "plot-caption", "task-filters", "task-range"]) $(id).replaceChildren();
  for (const anchor of $("task-pages").children) link(anchor, null);
}

const addressOf = (job, show, page = 1) => `#jobs/${job.id}${query({ show, page: page > 1 && page })}`;

function showSummary(job) {
  updateChildren($("job-title"), [element("bdi", {}, titleOf(job)), badge(job.state)]);
  const ended = job.ended_at ? ` · ${job.state === "done" ? "ended" : "stopped"} ${moment(job.ended_at)}` : "";
  updateChildren($("job-facts"), [element("code", {}, job.id), new Text(` · sent ${moment(job.created_at)}${ended}`)]);
  const { p50, max } = job.scores.seconds;
  const all = { ...figures(job), "Median time": [seconds(p50)], "Longest time": [seconds(max)] };
  const terms = Object.entries(all).map(([name, parts]) => element("div", {}, element("dt", {}, name), element("dd", {}, ...parts)));
  updateChildren($("job-figures"), terms);
  $("stop-job").hidden = job.finished === job.total;
  $("download-results").disabled = !job.finished;
}

function showPlot(job, { points, tasks }) {
  const part = tasks < ran(job) ? `the first ${number(tasks)}` : number(tasks);
  const caption = `Tasks solved within each time: ${number(points.at(-1)?.solved ?? 0)} of ${part} that ran.`;
  $("plot-caption").textContent = $("plot").ariaLabel = caption;
  $("plot").parentElement.hidden = !points.length;
  plot($("plot"), points, tasks);
}

function showFilters(job, show, failing) {
  const { counts, scores } = job;
  const filter = (name, label, count) => {
    const ariaCurrent = name === show ? "true" : null;
    return keyed(name ?? "all", element("a", { href: addressOf(job, name), ariaCurrent }, `${label} `, element("b", {}, number(count))));
  };
  updateChildren($("task-filters"), [
    filter(null, "All", ran(job)),
    filter("solved", "Solved", counts.solved ?? 0),
    filter("unsolved", "Unsolved", ran(job) - (counts.solved ?? 0)),
    ...UNSOLVED.filter((status) => counts[status] || status === show).map((status) => filter(status, status, counts[status] ?? 0)),
    ...(scores.tests_total ? [filter("failed-tests", "Failed a test", failing)] : []),
  ]);
}

function showTasks(job, show, page, { tasks, count }) {
  updateChildren($("task-list").tBodies[0], tasks.map(row));
  $("task-list").hidden = !tasks.length;
  const first = (page - 1) * TASKS_A_PAGE + 1;
  const last = Math.ceil(count / TASKS_A_PAGE) || 1;
  const range = last > 1 ? `${number(first)}–${number(first + tasks.length - 1)} of ` : "";
  const unfinished = job.total - job.finished;
  $("task-range").textContent = [
    tasks.length ? `${range}${plural(count, "task")}.` : "No tasks to show.",
    unfinished ? `Not listed: ${number(unfinished)} still running or waiting.` : "",
    job.counts.cancelled ? `Not listed: ${number(job.counts.cancelled)} cancelled.` : "",
  ].join(" ").trim();
  $("task-pages").hidden = last === 1 && page === 1;
  link($("first-tasks"), page > 1 && addressOf(job, show));
  link($("earlier-tasks"), page > 1 && addressOf(job, show, Math.min(page - 1, last)));
  link($("later-tasks"), page < last && addressOf(job, show, page + 1));
  link($("last-tasks"), page < last && addressOf(job, show, last));
}

function row({ place, id, status, seconds: time, tests_passed, tests_total, program, message }) {
  const className = tests_passed < tests_total ? "badge failed" : "";
  const tests = tests_total ? element("span", { className }, `${number(tests_passed)} of ${number(tests_total)}`) : "–";
  const answer = [program && element("code", {}, program), message && element("div", {}, message)].filter(Boolean);
  const cells = [cell(null, id), cell(null, badge(status)), cell("Time", seconds(time)), cell("Tests passed", tests), cell(null, ...answer)];
  return keyed(place, element("tr", {}, ...cells));
}
