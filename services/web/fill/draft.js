// Keeps the table and the user's edits through a reload, and asks before they are lost.

import { $, load, store } from "../page.js";

const FILE_NOT_STORED = "This file is too large for the browser to keep. After a reload, choose it again, and what you typed comes back.";
const WORK_NOT_STORED = "The browser can't keep what you typed, so a reload would lose it. Download the table first.";
const PAUSE_MILLISECONDS = 400;

let current = null;
let timer = null;
let isFileStored = false;

// The work in this tab, as `Work.toJSON` gives it. After a reload it is there before its table is.
export const draft = () => current?.toJSON() ?? load("work");
export const draftFile = () => load("file");

export function startDraft(work) {
  current = work;
  store("work", null);
  isFileStored = store("file", work.upload.file);
  saveDraft();
}

// Storing a large table takes longer than a keystroke may.
export function saveDraftSoon() {
  clearTimeout(timer);
  timer = setTimeout(saveDraft, PAUSE_MILLISECONDS);
}

// Browsers store about 5 MB. If that is too little, the file is dropped first, since the user still has it,
// and then the filled cells.
function saveDraft() {
  clearTimeout(timer);
  timer = null;
  const saved = current.toJSON();
  let isStored = store("work", saved);
  if (!isStored) {
    isFileStored = false;
    for (const name of ["file", "pasted"]) store(name, null);
    const unfilled = (column) => ({ ...column, fill: null, answer: null, isBusy: column.isBusy || column.fill?.count > 0 });
    isStored = store("work", saved) || store("work", { ...saved, columns: saved.columns.map(unfilled) });
  }
  $("not-stored").textContent = isStored ? FILE_NOT_STORED : WORK_NOT_STORED;
  $("not-stored").hidden = isStored && isFileStored;
}

for (const event of ["pagehide", "visibilitychange"]) addEventListener(event, () => timer && saveDraft());

// A page can't tell a reload from the closing of its tab, so the browser asks before both.
addEventListener("beforeunload", (event) => {
  const isDownloaded = current && current.downloadedRevision === current.revision;
  if (draft()?.hasTyping && !isDownloaded) event.preventDefault();
});
