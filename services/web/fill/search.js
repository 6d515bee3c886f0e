// Fills a column, with its typed cells and those of the file as the examples.

import { plural, showError } from "../page.js";
import { ask } from "../server.js";
import { TO_FILL } from "./work.js";

const WHILE_TYPING = 1; // Seconds for a search. One that needs longer is run again when the typing stops.
const AFTER_TYPING = 10;
const PAUSE_MILLISECONDS = 700;
const NUMBER_READERS = ["read_number", "read_fraction", "read_bytes", "sum_in"];
const AS_PLAIN = 1; // A program that costs up to this much more than another is about as simple.

const partsOf = (node) => (node && typeof node === "object" ? [node, ...Object.values(node).flatMap(partsOf)] : []);
const inputsIn = (node) => partsOf(node).flatMap((part) => (part.is === "input" ? [part.index] : []));

// Where a format hides digits, a program gets them in the columns that it reads numbers from. This
// chooses as `Filler.fill` does. `attempt` searches with all the digits of the columns it is given.
async function solveByBestReading(inputs, examples, attempt) {
  const differing = inputs.filter((input) => input.stored);
  const telling = differing.filter((input) => examples.some((row) => input.unrounded(row) !== input.text(row)));
  const readIn = (node) => differing.filter((input) => inputsIn(node).includes(inputs.indexOf(input)));
  const [waiting, tried, ranked] = [[[], telling.length ? differing : []], new Set(), []];
  let failed = null;
  while (waiting.length) {
    const stored = waiting.shift();
    const key = String(stored.map((input) => inputs.indexOf(input)));
    if (tried.has(key)) continue;
    tried.add(key);
    const found = await attempt(stored);
    const [best] = found.result.programs;
    if (!best) {
      // A search that ran out of time is run again, so no worse reading may take its place.
      if (found.result.status === "timeout" && found.task.timeout === WHILE_TYPING) return found;
      failed ??= found;
      continue;
    }
    const isSolved = found.result.status === "solved";
    const readers = partsOf(best.program.body).filter((part) => NUMBER_READERS.includes(part.operator));
    const [used, usual] = [best.program.body, readers].map(readIn);
    const unusual = used.filter((input) => usual.includes(input) !== stored.includes(input));
    found.readings = Object.fromEntries(used.map((input) => [input.name, stored.includes(input) ? "stored" : "shown"]));
    if (isSolved && !readers.length && !stored.length) return found;
    if (unusual.length) waiting.unshift(usual);
    const cost = best.cost + (unusual.length ? AS_PLAIN : 0);
    if (unusual.every((input) => telling.includes(input))) ranked.push({ found, isSolved, cost, odd: unusual.length });
  }
  ranked.sort((a, b) => b.isSolved - a.isSolved || a.cost - b.cost || a.odd - b.odd);
  return ranked[0]?.found ?? failed ?? { result: { programs: [], message: "No program fits the stored numbers: add an example." } };
}

// Renumbers a result's doubts by the table's rows.
function doubtsByRow(doubtful, open) {
  return new Map(doubtful.map((doubt) => [open[doubt.row], { ...doubt, similar: doubt.similar.map((place) => open[place]) }]));
}

function kinds([first, ...others]) {
  if (!first) return "No row is in doubt.";
  const covers = `covers ${plural(1 + first.similar.length, "row")}.`;
  if (others.length) return `${plural(1 + others.length, "kind")} of row need a check. The first ${covers}`;
  return first.similar.length ? `1 kind of row needs a check. It ${covers}` : "1 row needs a check.";
}

// It rounds down, and never claims certainty.
function chance(confidence) {
  const percent = Math.min(Math.floor(100 * confidence), 99);
  return `The chance that every row is right is ${percent ? `about ${percent}%` : "under 1%"}.`;
}

// Sets the column's `outputs` and `answer`, and calls `answered`. An answer has a `status` in words,
// and may have `doubts` and `suspects` by row, and the `program` with its `task`, which fills no cell
// if it `isUnconvincing`. Its `words` come later, with a call of `described`.
export class Search {
  version = 0;
  isRunning = false;
  longSearch = Promise.resolve();

  constructor(work, column, answered, described) {
    Object.assign(this, { work, column, answered, described });
  }

  // One search runs at a time, and the next takes in all that was typed meanwhile.
  async restart() {
    this.version += 1;
    this.column.isBusy = true;
    if (this.isRunning) return;
    this.isRunning = true;
    for (let solved = 0; solved !== this.version && this.column.isBusy; ) {
      solved = this.version;
      await this.attempt(solved, WHILE_TYPING);
    }
    this.isRunning = false;
  }

  // Discards the answer of any search that is under way.
  stop() {
    this.version += 1;
    this.column.isBusy = false;
  }

  async attempt(version, timeout) {
    try {
      if (version === this.version) await this.solve(version, timeout);
    } catch (error) {
      if (version !== this.version) return;
      this.finish({ status: "Not filled." });
      showError(error);
    }
  }

  async solve(version, timeout) {
    const { work, column } = this;
    const rows = [...work.numbers.keys()];
    const examples = rows.filter((row) => typeof column.given(row) === "string");
    const open = rows.filter((row) => column.given(row) === TO_FILL);
    const inputs = work.inputsOf(column);
    if (!rows.length) return this.finish({ status: "The table has no rows below its header." });
    if (!examples.length) return this.finish({ status: "Type the output that you want for one row." });
    if (!inputs.length) return this.finish({ status: "This column needs another one to read." });
    const best = await solveByBestReading(inputs, examples, async (stored) => {
      const cells = (row) => inputs.map((input) => (stored.includes(input) ? input.unrounded(row) : input.text(row)));
      const task = {
        domain: "text",
        columns: inputs.map(({ name }) => name),
        timeout,
        examples: examples.map((row) => ({ inputs: cells(row), output: column.given(row) })),
        inputs: open.map(cells),
      };
      return { task, result: await ask("solve?keep=false", task) };
    });
    const { task, readings } = best;
    let { result } = best;
    // The user accepts one program, and not whichever comes after it.
    if (result.status === "unconvincing" && result.programs[0].text === column.accepted) {
      result = await ask("solve?keep=false", { ...task, accept: true });
    }
    if (version !== this.version) return;
    if (result.status === "timeout" && timeout === WHILE_TYPING) {
      // Long searches run one at a time, and each is skipped if the user has typed since.
      setTimeout(() => (this.longSearch = this.longSearch.then(() => this.attempt(version, AFTER_TYPING))), PAUSE_MILLISECONDS);
      return this.finish({ status: "Still searching…" });
    }
    showError(null);
    const suspects = new Map((result.suspects ?? []).map((index, place) => [examples[index], result.implied?.[place]]));
    const named = (_, indexes) => `row${indexes.includes(",") ? "s" : ""} ${indexes.split(",").map((index) => work.numbers[examples[+index]]).join(" and ")}`;
    const message = result.message?.replace(/^line 1: /, "").replace(/examples\[([\d, ]+)\]/g, named);
    const [program] = result.programs;
    if (!program) return this.finish({ status: message, suspects });
    const isUnconvincing = result.status === "unconvincing";
    const outputs = new Map(open.map((row, place) => [row, result.outputs?.[place]]).filter(([, text]) => text));
    const doubts = doubtsByRow((result.doubtful ?? []).slice(0, isUnconvincing ? 1 : undefined), open);
    const sentences = isUnconvincing
      ? [`Not filled: ${message}.`, doubts.size && `An example in row ${work.numbers[[...doubts.keys()][0]]} would help most.`]
      : [
          `Filled ${plural(outputs.size, "row")} from ${plural(examples.length, "example")}.`,
          message && `Warning: ${message}.`,
          result.doubtful || !open.length ? kinds(doubts.values()) : !message && "Time ran out before the rows were checked.",
          result.confidence != null && open.length && chance(result.confidence),
        ];
    const answer = { status: sentences.filter(Boolean).join(" "), doubts, suspects, program, task, readings, isUnconvincing };
    this.finish(answer, outputs, inputsIn(program.program.body).map((index) => inputs[index]));
    // The next search doesn't wait for the words, and a program that has none is no less usable.
    ask("programs/export", { program: program.program, to: "words" }).then(({ text }) => {
      answer.words = text;
      this.described();
    }, () => {});
  }

  finish(answer, outputs = new Map(), reads = []) {
    // A column with no filled cell depends on none. Two that were searched at once may have read each other.
    reads = [...new Set(outputs.size ? reads : [])].filter((input) => !input.dependsOn(this.column));
    Object.assign(this.column, { answer, outputs, reads, isBusy: false });
    this.answered();
  }
}
