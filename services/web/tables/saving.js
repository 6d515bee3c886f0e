// Downloads a table that the server has written.

import { download, element, guarded, plural } from "../page.js";

export function setNote(place, ...parts) {
  place.replaceChildren(...parts.filter(Boolean));
  place.hidden = !place.childNodes.length;
}

// Returns the parts of a note on the cells that got an apostrophe, if any did.
export function saveTable(name, { file, escaped }, saveRaw) {
  const text = atob(file);
  download(name, new Uint8Array(text.length).map((_, place) => text.charCodeAt(place)));
  const raw = element("button", { onclick: guarded(saveRaw) }, "Leave the apostrophes out");
  return escaped ? [`${plural(escaped, "cell")} got a leading apostrophe, so that no spreadsheet runs the text as a formula. `, raw] : [];
}
