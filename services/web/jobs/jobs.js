// Shows the list of jobs or one job, as the address says, keeps it up to date, and acts on it.

import { $, download, load, plural, store } from "../page.js";
import { access, ask, call, isRefused } from "../server.js";
import { clearJob, refreshJob } from "./job.js";
import { clearList, linkTo, refreshList } from "./list.js";
import { number, query, titleOf } from "./parts.js";

const REFRESH_MS = 1000;
const TYPING_MS = 150;
const GIVE_UP_MS = 60_000; // A connection can die without a sign, and must not end the refreshes.

// A visit lasts as long as one address is shown. Aborting it drops the answers that are on their way.
let visit = null;

function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text; // A screen reader would read it again.
  $(id).hidden = !text;
}

export function showJobs(isInView) {
  const previous = visit;
  previous?.end();
  visit = null;
  // The browser would restore the scroll position before the rows have come.
  history.scrollRestoration = isInView ? "manual" : "auto";
  if (!isInView) return;
  const [, id = "", search = ""] = location.hash.match(/^#jobs\/?([^?]*)\??(.*)/);
  visit = newVisit(id, new URLSearchParams(search));
  if (previous?.id !== id) {
    clearList();
    clearJob();
  }
  if (!id) store("job-list", location.hash);
  if (!id && document.activeElement !== $("job-search")) $("job-search").value = visit.fields.get("search") ?? "";
  $("all-jobs").href = load("job-list") ?? "#jobs";
  $("to-list").hidden = !id;
  say("jobs-error", "");
  say("jobs-note", previous?.farewell ?? "");
  follow(visit, previous);
}

function newVisit(id, fields) {
  const controller = new AbortController();
  const { signal } = controller;
  async function get(path) {
    const answer = await ask(path, null, { signal, timeout: GIVE_UP_MS });
    signal.throwIfAborted();
    return answer;
  }
  return { id, fields, signal, get, address: location.hash, end: () => controller.abort() };
}

async function follow(own, previous) {
  while (!own.signal.aborted) {
    const start = performance.now();
    try {
      await (own.id ? refreshJob : refreshList)(own);
      if (!own.isShown) takePlace(own, previous);
      own.isShown = true;
      say("jobs-error", "");
    } catch (error) {
      if (own.signal.aborted) return;
      const isGone = error.status === 404;
      if (isGone) clearJob();
      say("jobs-error", isGone ? "You have no job with this id. It may have been deleted." : error.message);
    }
    // A slow server is asked less often, and a hidden tab asks nothing.
    const pause = REFRESH_MS + Math.min(performance.now() - start, 2 * REFRESH_MS);
    await new Promise((resolve) => setTimeout((own.wake = resolve), pause));
    if (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

// Scrolls to where the user was, or else to what is new, and puts the keyboard's focus there.
function takePlace({ id }, previous) {
  const { scroll } = history.state ?? {};
  const isSameView = previous?.id === id;
  const isPaging = isSameView && previous.isLeftByPager;
  const jobLeft = !id && previous?.id && linkTo(previous.id);
  if (!isSameView || isPaging) {
    const target = jobLeft || $(id ? (isPaging ? "tasks-title" : "job-title") : "jobs-title");
    target.focus({ preventScroll: true });
    if (jobLeft || (id && isPaging)) target.scrollIntoView({ block: jobLeft ? "center" : "start" });
    else scrollTo(0, 0);
  }
  if (scroll != null) scrollTo(0, scroll);
}

// The position goes with the history's entry, so that Back and a reload find it.
function keepPlace() {
  if (visit?.isShown && visit.address === location.hash) history.replaceState({ scroll: scrollY }, "");
}

addEventListener("scrollend", keepPlace);
addEventListener("click", ({ target }) => {
  if (!visit || !target.closest("a[href^='#']")) return;
  keepPlace();
  visit.isLeftByPager = Boolean(target.closest(".pages"));
});

access.addEventListener("refused", () => {
  clearList();
  clearJob();
  say("jobs-note", "");
  // A new visit waits for a key, and shows nothing that was asked for before.
  if (visit) showJobs(true);
});

let typing;
$("job-search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    if (!visit || visit.id) return;
    history.replaceState(null, "", `#jobs${query({ search: $("job-search").value.replace(/\s+/g, " ").trim() })}`);
    showJobs(true);
  }, TYPING_MS);
};
// The box keeps the focus through Back, which may change the search.
addEventListener("popstate", () => $("job-search").blur());

// An action's outcome is a note, which stays while the view is refreshed.
function action(id, run) {
  $(id).onclick = async () => {
    const own = visit;
    if (!own.job || $(id).ariaDisabled) return;
    $(id).ariaDisabled = "true"; // A button that is `disabled` would lose the focus.
    const note = await run(own.job, `jobs/${own.job.id}`).catch((error) => `That didn't work. ${error.message}`);
    $(id).ariaDisabled = null;
    if (note && visit?.id === own.id && !isRefused) say("jobs-note", note);
    visit?.wake?.();
  };
}

action("download-results", async (job, path) => {
  const response = await call(`${path}/results?gaps=true`);
  const content = await response.blob().catch(() => Promise.reject(new Error("The download was broken off.")));
  const isPart = job.finished < job.total;
  download(`${job.name ?? job.id}${isPart ? "-so-far" : ""}.jsonl`, content);
  return isPart && "The job hasn't ended, so the file has only the tasks that have finished.";
});

action("stop-job", async (job, path) => {
  if (!confirm(`Stop “${titleOf(job)}”? Its results stay, and its unfinished tasks are cancelled.`)) return;
  const { counts, total } = await ask(`${path}/cancel`, null, { method: "POST" });
  if (document.activeElement === $("stop-job")) $("job-title").focus();
  return counts.cancelled ? `Stopped, with ${number(counts.cancelled)} of ${plural(total, "task")} cancelled.` : "The job had already ended.";
});

action("delete-job", async (job, path) => {
  if (!confirm(`Delete “${titleOf(job)}” with its ${plural(job.total, "task")} and their results? This can't be undone.`)) return;
  const own = visit;
  own.end(); // A refresh would report that the job is missing.
  say("jobs-note", "Deleting…");
  try {
    await call(path, null, { method: "DELETE" });
    own.farewell = `Deleted “${titleOf(job)}”.`;
    if (visit === own) history.replaceState(null, "", $("all-jobs").hash);
  } finally {
    if (visit === own) showJobs(true);
  }
});
