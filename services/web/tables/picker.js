// Gets a table from the clipboard or a file. The server reads it, just as the command line does.

import { $, element, guarded, load, showError, store } from "../page.js";
import { ask } from "../server.js";
import { hasOnlyTabs } from "./clipboard.js";
import { sentence } from "./messages.js";

const ZIP_IN_BASE64 = "UEsDB";
// A quoted text is matched so that it is passed over, since it is the user's own.
const FLAGS = /"(?:\\.|[^"\\])*["…]|(add |give |leave out |try )?--([a-z-]+)/g;

export const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

export class Picker {
  chosen = null; // The file that the settings are for, with its name.
  latest = null; // The last file that was chosen or sent. An earlier one's answer is dropped.

  // `use(upload, table)` gets what the server's `route` answers. The rows in the box for pasting are stored
  // as `storedAs`. `settingsFor(name)` may give settings for a file that is chosen.
  constructor(host, { title, route, use, storedAs, useSample, settingsFor = () => null }) {
    host.append($("picker").content.cloneNode(true));
    Object.assign(this, { route, use, storedAs, settingsFor, part: (name) => host.querySelector(`.${name}`) });
    const [pasted, file] = [this.part("pasted"), this.part("file")];
    this.fields = this.part("settings").elements;
    this.setTitle(title, true);
    pasted.value = load(storedAs) ?? "";
    pasted.oninput = () => store(storedAs, pasted.value);
    this.part("use-pasted").onclick = guarded(() => this.openPasted(pasted.value));
    this.part("use-sample").onclick = guarded(useSample);
    file.onchange = guarded(async () => {
      const [chosen] = file.files;
      file.value = ""; // So that choosing the same file again is a change too.
      if (chosen) await this.open(chosen);
    });
    this.part("sheet").onchange = this.part("settings").onsubmit = guarded(async (event) => {
      event.preventDefault();
      await this.read();
    });
  }

  get settings() {
    const { fields } = this;
    const texts = { encoding: fields.encoding.value || null, empty: fields.empty.value.split("\n").filter((text) => text.trim()) };
    if (fields.lines.checked) return { ...texts, lines: true };
    return {
      ...texts,
      sheet: this.part("sheet").value || null,
      header_row: fields.header_row.valueAsNumber || null,
      separator: fields.separator.value || null,
      no_header: fields.no_header.checked,
      no_quotes: fields.no_quotes.checked,
      backslash: fields.backslash.checked,
    };
  }

  get hasSheets() {
    return !this.part("sheets").hidden;
  }

  // Unless it `isOpen`, the picker folds up to this one line.
  setTitle(title, isOpen = false) {
    this.part("box").open = isOpen;
    this.part("title").textContent = title;
  }

  // Rows that were used are stored as a file, and need no second copy.
  clearPasted() {
    if (!this.chosen.name.startsWith("pasted.")) return;
    this.part("pasted").value = "";
    store(this.storedAs, null);
  }

  // Each setting that the upload lacks goes back to its default.
  async select(upload) {
    const chosen = (this.latest = { file: upload.file, name: upload.name });
    const sheets = upload.file.startsWith(ZIP_IN_BASE64) ? (await ask("tables/sheets", chosen)).sheets : [];
    if (this.latest !== chosen) return false;
    this.chosen = chosen;
    for (const field of [...this.fields].filter(({ name }) => name)) {
      if (field.type === "checkbox") field.checked = upload[field.name] ?? false;
      else field.value = [upload[field.name] ?? ""].flat().join("\n");
    }
    const prompt = element("option", { value: "", hidden: true }, "Choose one");
    this.part("sheet").replaceChildren(prompt, ...sheets.map((name) => element("option", { value: name }, name)));
    this.part("sheet").value = upload.sheet ?? "";
    this.part("sheets").hidden = sheets.length < 2;
    this.part("options").hidden = false;
    return true;
  }

  async read() {
    const upload = (this.latest = { ...this.chosen, ...this.settings });
    const table = await ask(this.route, upload).catch((error) => {
      if (this.latest === upload) throw new Error(this.explained(error.message));
    });
    if (this.latest !== upload) return;
    showError(null);
    this.part("sheet").value = table.sheet ?? "";
    await this.use({ ...upload, sheet: table.sheet }, table);
  }

  // The server names the command's flags, and the page has a control for each, which this brings into view.
  explained(message) {
    if (message.startsWith("say with --sheet")) {
      this.part("sheet").focus();
      return "This workbook has several tables. Choose one under “Sheet”.";
    }
    const named = (whole, verb = "", flag) => {
      const field = flag && this.fields.namedItem(flag.replaceAll("-", "_"));
      if (!field) return whole;
      this.part("box").open = this.part("options").open = true;
      const label = `“${field.labels[0].textContent.trim()}”`;
      if (field.type === "checkbox") return `${verb && (verb === "leave out " ? "untick " : "tick ")}${label}`;
      return verb === "try " ? `set ${label} to` : verb + label;
    };
    return sentence(message.replace(FLAGS, named).replaceAll("`", ""));
  }

  async open(file, settings = {}) {
    this.latest = file;
    const { max_task: megabytes } = await ask("limits");
    if (file.size > megabytes * 2 ** 19) {
      throw new Error(`The page takes files of up to ${megabytes / 2} MB: use the command line.`);
    }
    const content = await base64(file);
    if (this.latest !== file) return;
    if (await this.select({ ...settings, ...this.settingsFor(file.name), file: content, name: file.name })) await this.read();
  }

  async openPasted(text) {
    if (!text.trim()) throw new Error("Paste some rows into the box first.");
    if (text.trimStart().startsWith("{")) await this.open(new File([text], "pasted.jsonl"));
    else if (hasOnlyTabs(text)) await this.open(new File([text], "pasted.tsv"), { separator: "tab" });
    else await this.open(new File([text], "pasted.csv"));
  }
}
