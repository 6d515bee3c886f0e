import { $, guarded, showError } from "./page.js";
import { showJobs } from "./jobs/jobs.js";
import { takeTokenFromAddress } from "./server.js";
import { restoreWork } from "./fill/source.js";
import "./account.js";
import "./fill/downloads.js";

function route() {
  takeTokenFromAddress();
  const [view] = location.hash.slice(1).split(/[/?]/);
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === `#${view}`) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "page" : null;
    $(link.hash.slice(1)).hidden = link !== current;
  }
  showError(null);
  showJobs(view === "jobs");
}

addEventListener("hashchange", route);
route();
guarded(restoreWork)();
