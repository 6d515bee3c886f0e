// The list of jobs. Its address holds the search, and the id before which each page so far started.

import { $, element } from "../page.js";
import { badge, cell, faint, figures, keyed, link, moment, query, titleOf, updateChildren } from "./parts.js";

const JOBS_A_PAGE = 25;

export async function refreshList({ fields, get }) {
  const [search, before] = [fields.get("search"), fields.getAll("before")];
  const { jobs, next } = await get(`jobs${query({ search, before: before.at(-1), limit: JOBS_A_PAGE })}`);
  updateChildren($("job-list").tBodies[0], jobs.map(row));
  $("job-index").hidden = false;
  $("job-list").hidden = !jobs.length;
  const isNarrowed = Boolean(search || before.length);
  $("no-jobs").hidden = jobs.length > 0 || isNarrowed;
  $("no-matches").hidden = jobs.length > 0 || !isNarrowed;
  $("job-pages").hidden = !next && !before.length;
  link($("newer-jobs"), before.length && `#jobs${query({ search, before: before.slice(0, -1) })}`);
  link($("older-jobs"), next && `#jobs${query({ search, before: [...before, next] })}`);
}

export function clearList() {
  $("job-index").hidden = true;
  $("job-list").tBodies[0].replaceChildren();
  for (const id of ["newer-jobs", "older-jobs"]) link($(id), null);
}

export const linkTo = (id) => [...$("job-list").querySelectorAll("a")].find(({ hash }) => hash === `#jobs/${id}`);

function row(job) {
  const name = element("a", { href: `#jobs/${job.id}` }, titleOf(job));
  const facts = job.name ? [faint(moment(job.created_at)), faint(` · ${job.id}`)] : [faint(job.id)];
  const cells = Object.entries(figures(job)).map(([label, parts]) => cell(label, ...parts));
  return keyed(job.id, element("tr", {}, cell(null, name, ...facts), cell(null, badge(job.state)), ...cells));
}
