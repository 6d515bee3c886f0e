import { $, guarded, showError } from "./page.js";
import { showJobs } from "./jobs/jobs.js";
import { takeTokenFromAddress } from "./server.js";
import { restoreWork } from "./source.js";
import "./downloads.js";

function route() {
  takeTokenFromAddress();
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
guarded(restoreWork)();
