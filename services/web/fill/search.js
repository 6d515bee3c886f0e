// Fills a column, with its typed cells and those of the file as the examples.

import { plural, showError } from "../page.js";
import { ask } from "../server.js";
import { chance, sentence } from "../tables/messages.js";
import { isExample, TO_FILL } from "./column.js";
import { inputsIn, solveByBestReading } from "./readings.js";

const WHILE_TYPING = 1; // Seconds for a search. One that needs longer is run again when the typing stops.
const AFTER_TYPING = 10;
const PAUSE_MILLISECONDS = 700;
// A quoted text is matched so that it is passed over, since it is the user's own.
const EXAMPLES = /"(?:\\.|[^"\\])*["…]|examples\[([\d, ]+)\]/g;

function kinds([first, ...others]) {
  if (!first) return "No row is in doubt.";
  const covers = `covers ${plural(1 + first.similar.length, "row")}.`;
  if (others.length) return `${plural(1 + others.length, "kind")} of row need a check. The first ${covers}`;
  return first.similar.length ? `1 kind of row needs a check. It ${covers}` : "1 row needs a check.";
}

function rowsOf(column) {
  const rows = [...column.original.keys()];
  return { examples: rows.filter((row) => isExample(column.given(row))), open: rows.filter((row) => column.given(row) === TO_FILL) };
}

// A task's `examples` and `inputs`. `stored` are the inputs whose hidden digits count.
export function taskRows(column, inputs, stored, { examples, open } = rowsOf(column)) {
  const cells = (row) => inputs.map((input) => (stored.includes(input) ? input.unrounded(row) : input.text(row)));
  return { examples: examples.map((row) => ({ inputs: cells(row), output: column.given(row) })), inputs: open.map(cells) };
}

// Sets the column's `answer`, and its `fill` if a program fits, and calls `answered`.
//
// An answer has a `status` in words. It may have `doubts` and `suspects`, each with its `row`, and a program
// that is `unconvincing`. If it `hasFailed`, the column keeps its last fill.
//
// A fill has the `program`, its `outputs` by row and their `count`, and its `readings`. Its `inputs` are the
// columns that the program was given, of which it `reads` some, and got some as they are `stored`.
export class Search {
  version = 0;
  isRunning = false;
  isWanted = false;
  longSearch = null;

  constructor(work, column, answered) {
    Object.assign(this, { work, column, answered });
  }

  restart(milliseconds = 0) {
    this.stop();
    this.column.isBusy = true;
    if (milliseconds) this.timer = setTimeout(() => this.run(), milliseconds);
    else this.run();
  }

  // Discards the answer of any search that is under way. A long one is ended, since it holds a worker.
  stop() {
    this.version += 1;
    this.column.isBusy = this.isWanted = false;
    clearTimeout(this.timer);
    this.longSearch?.abort();
  }

  // One short search runs at a time, and the next takes in all that was typed meanwhile.
  async run() {
    this.isWanted = true;
    if (this.isRunning) return;
    this.isRunning = true;
    while (this.isWanted) {
      this.isWanted = false;
      await this.attempt(WHILE_TYPING);
    }
    this.isRunning = false;
  }

  async attempt(timeout, signal) {
    const { version } = this;
    try {
      await this.solve(version, timeout, signal);
    } catch (error) {
      if (version !== this.version) return;
      this.fail({ status: "The search failed.", mayRetry: true });
      showError(error);
    }
  }

  async solve(version, timeout, signal) {
    const { work, column } = this;
    const { examples, open } = rowsOf(column);
    const inputs = work.inputsOf(column);
    if (!work.numbers.length) return this.finish({ status: "The table has no rows below its header." }, null);
    if (!examples.length) return this.finish({ status: "Type the output that you want for one row." }, null);
    if (!inputs.length) return this.fail({ status: "This column needs another one to read. Tick one under “Read from”." });
    const attempt = async (stored) => {
      const task = { domain: "text", columns: inputs.map(({ name }) => name), timeout, ...taskRows(column, inputs, stored, { examples, open }) };
      return { task, result: await ask("solve?keep=false", task, { signal }) };
    };
    let { task, readings, stored, result } = await solveByBestReading(inputs, examples, attempt, timeout === AFTER_TYPING);
    // The user accepts one program, and not whichever comes after it.
    if (result.status === "unconvincing" && result.programs[0].text === column.accepted) {
      result = await ask("solve?keep=false", { ...task, accept: true }, { signal });
    }
    if (version !== this.version) return;
    if (result.status === "timeout" && timeout === WHILE_TYPING) return this.searchLonger();
    showError(null);

    const suspects = (result.suspects ?? []).map((index, place) => ({ row: examples[index], isSuspect: true, implied: result.implied?.[place] }));
    const doubts = (result.doubtful ?? []).map((doubt) => ({ ...doubt, row: open[doubt.row], similar: doubt.similar.map((place) => open[place]) }));
    const message = result.message && this.withRowNumbers(result.message, examples);
    const [program] = result.programs;
    if (!program) return this.fail({ status: sentence(message), suspects });
    if (result.status === "unconvincing") {
      const advice = doubts.length ? ` An example in row ${work.numbers[doubts[0].row]} would help most.` : "";
      return this.fail({ status: `Not filled: ${message}.${advice}`, suspects, doubts: doubts.slice(0, 1), unconvincing: program });
    }

    const reads = [...new Set(inputsIn(program.program.body))].map((place) => inputs[place]);
    // Two columns that were searched at once may have read each other.
    if (reads.some((input) => work.dependsOn(input, column))) return this.restart();
    const outputs = work.numbers.map(() => "");
    open.forEach((row, place) => (outputs[row] = result.outputs?.[place] ?? ""));
    const count = outputs.filter(Boolean).length;
    const sentences = [
      `Filled ${plural(count, "row")} from ${plural(examples.length, "example")}.`,
      count < open.length && `The program leaves ${plural(open.length - count, "row")} empty.`,
      message && `Warning: ${message}.`,
      result.doubtful || !open.length ? kinds(doubts) : !message && "Time ran out before the rows were checked.",
      result.confidence != null && open.length && chance(result.confidence),
    ];
    const indexes = (columns) => columns.map(({ index }) => index);
    const fill = { program, outputs, count, readings, inputs: indexes(inputs), reads: indexes(reads), stored: indexes(stored) };
    this.finish({ status: sentences.filter(Boolean).join(" "), doubts, suspects }, fill);
  }

  searchLonger() {
    this.longSearch = new AbortController();
    this.timer = setTimeout(() => this.attempt(AFTER_TYPING, this.longSearch.signal), PAUSE_MILLISECONDS);
    this.fail({ status: "Still searching…" }, true);
  }

  withRowNumbers(message, examples) {
    const named = (whole, indexes) => {
      const numbers = indexes?.split(",").map((index) => this.work.numbers[examples[+index]]);
      return numbers ? `row${numbers.length > 1 ? "s" : ""} ${numbers.join(" and ")}` : whole;
    };
    return message.replace(/^line 1: /, "").replace(EXAMPLES, named);
  }

  fail(answer, isBusy = false) {
    const { work, column } = this;
    const isUsable = (fill) => fill && !fill.reads.some((index) => work.dependsOn(work.columns[index], column));
    this.finish({ ...answer, hasFailed: true }, [column.fillBeforeEdit, column.fill].find(isUsable) ?? null, isBusy);
  }

  finish(answer, fill, isBusy = false) {
    Object.assign(this.column, { answer, fill, isBusy });
    this.answered();
  }
}
