// Starts the work on a table that the user picks, or that the tab has kept.

import { $, plural } from "../page.js";
import { Picker } from "../tables/picker.js";
import { draft, draftFile } from "./draft.js";
import { startFilling, work } from "./fill.js";
import { Work } from "./work.js";

const SAMPLE = `name,joined,greeting
Ada Lovelace,2024-03-05,
Alan Turing,2023-11-21,
Grace Brewster Hopper,2022-07-14,
Edsger Dijkstra,2024-01-30,
Hypatia,2021-09-02,
`;

const picker = new Picker($("source"), {
  title: "Your table",
  route: "tables/read",
  storedAs: "pasted",
  use,
  useSample: () => picker.open(new File([SAMPLE], "sample.csv")),
  // A file that is chosen again after a reload must be read as it was before.
  settingsFor: (name) => (!work && draft()?.settings.name === name ? draft().settings : null),
});

async function use(upload, table) {
  const saved = draft();
  const isSame = saved?.digest === table.digest;
  if (!isSame && saved?.hasTyping && !confirm(`Discard what you typed in ${saved.settings.name}?`)) {
    return work && picker.select(work.upload);
  }
  if (!isSame) picker.clearPasted();
  picker.setTitle(`${upload.name}, ${plural(table.rows.length, "row")}. Use another table`);
  startFilling(new Work(upload, table, isSame ? saved : null));
}

export async function restoreWork() {
  const [saved, file] = [draft(), draftFile()];
  if (!saved) return;
  const { name } = saved.settings;
  const condition = file === null ? `Choose or paste ${name} again, and` : `Once the server has read ${name} again,`;
  $("not-stored").textContent = `${condition} what you typed comes back.`;
  $("not-stored").hidden = !saved.hasTyping;
  if (file !== null && (await picker.select({ ...saved.settings, file }))) await picker.read();
}
