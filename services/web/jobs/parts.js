// The figures, links and rows that the list of jobs and a job's view share.

import { element } from "../page.js";
import "./markup.js";

export const number = (count) => count.toLocaleString("en");
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const titleOf = (job) => job.name ?? `Job of ${moment(job.created_at)}`;
export const badge = (word) => element("span", { className: `badge ${word}` }, word);
export const faint = (text) => element("span", { className: "faint" }, text);

// The API counts a cancelled task as finished.
export const ran = (job) => job.finished - (job.counts.cancelled ?? 0);

// It rounds down, so that only all of them make 100%.
function percent(part, whole) {
  const tenths = Math.floor((1000 * part) / whole);
  return tenths === 0 && part > 0 ? "<0.1%" : `${tenths / 10}%`;
}

// A share is a job's score only if every task has run.
function share(job, part, whole) {
  if (!whole) return ["–"];
  const aside = { done: `(${percent(part, whole)})`, cancelled: "that ran" }[job.state] ?? "so far";
  return [`${number(part)} of ${number(whole)} `, faint(aside)];
}

export function figures(job) {
  const bar = element("progress", { max: job.total || 1, value: ran(job), className: job.state, ariaHidden: "true" });
  return {
    "Tasks run": [`${number(ran(job))} of ${number(job.total)}`, bar],
    Solved: share(job, job.counts.solved ?? 0, ran(job)),
    "Tests passed": share(job, job.scores.tests_passed, job.scores.tests_total),
  };
}

// A phone shows no table head, so the cell shows its own label there, or is hidden if it has no figure.
export function cell(label, ...children) {
  const made = element("td", children[0] === "–" ? { className: "none" } : {}, ...children);
  if (label) made.dataset.label = label;
  return made;
}

export function query(fields) {
  const pairs = Object.entries(fields).flatMap(([name, values]) => [values].flat().filter(Boolean).map((value) => [name, value]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export function link(anchor, address) {
  if (address) anchor.href = address;
  else anchor.removeAttribute("href");
}

// Makes `target` look like `model`. It changes only what differs, so that a refresh takes neither the
// keyboard's focus nor a selection. Children are matched by their `data-key`, or else by their place.
function update(target, model) {
  if (target.isEqualNode(model)) return;
  if (target.nodeName !== model.nodeName || !target.children) return target.replaceWith(model);
  for (const name of target.getAttributeNames()) if (!model.hasAttribute(name)) target.removeAttribute(name);
  for (const { name, value } of model.attributes) target.setAttribute(name, value);
  updateChildren(target, [...model.childNodes]);
}

export function updateChildren(parent, models) {
  const keyOf = (node, place) => node.dataset?.key ?? place;
  const wanted = new Set(models.map(keyOf));
  const known = new Map([...parent.childNodes].map((node, place) => [keyOf(node, place), node]));
  for (const [key, node] of known) if (!wanted.has(key)) node.remove();
  for (const [place, model] of models.entries()) {
    const node = known.get(keyOf(model, place)) ?? model;
    if (parent.childNodes[place] !== node) parent.insertBefore(node, parent.childNodes[place] ?? null);
    update(node, model);
  }
}

export function keyed(key, node) {
  node.dataset.key = key;
  return node;
}
