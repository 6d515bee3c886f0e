import { $, showError } from "./page.js";
import { showJobs } from "./jobs.js";
import "./source.js";

function route() {
  const [view, job] = location.hash.slice(1).split("/");
  const isJobs = view === "jobs";
  $("fill").hidden = isJobs;
  $("jobs").hidden = !isJobs;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = (link.hash === "#jobs") === isJobs ? "page" : null;
  }
  showError(null);
  showJobs(isJobs, job);
}

addEventListener("hashchange", route);
route();
