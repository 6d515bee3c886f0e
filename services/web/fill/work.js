// A table whose columns are being filled, and which of them may read which.

import { Column } from "./column.js";
import { History } from "./history.js";

const DRAFT_VERSION = 2;

export class Work {
  history = new History();
  revision = 0; // Counts the edits.
  downloadedRevision = null;

  // `saved` is what `toJSON` gave for the same table.
  constructor(upload, table, saved) {
    Object.assign(this, { upload, numbers: table.numbers, digest: table.digest });
    const [markers, covered, stored] = [table.markers, table.covered, table.stored].map((byName) => new Map(Object.entries(byName)));
    this.coveredIfAdded = covered.get("");
    this.columns = table.columns.map(
      (name, index) => new Column(index, name, table.rows.map((row) => row[index]), { markers: markers.get(name), covered: covered.get(name), stored: stored.get(name) }),
    );
    this.partlyFilled = this.columns.filter((column) => table.partly_filled.includes(column.name) || column.markers.length);
    if (saved) this.restore(saved);
    else this.target = this.emptyColumn();
  }

  get hasTyping() {
    return this.columns.some(({ typed }) => typed.size);
  }

  get isBusy() {
    return this.columns.some((column) => column.isBusy);
  }

  // An added column is part of the table while it is the target, or has something in it.
  get shownColumns() {
    return this.columns.filter((column) => !column.isAdded || column.isChanged || column === this.target);
  }

  // The columns that were worked on, each after those that it reads.
  get steps() {
    const withInputs = (column) => [...column.reads.flatMap((index) => withInputs(this.columns[index])), column];
    return [...new Set(this.columns.flatMap(withInputs))].filter((column) => column.isChanged);
  }

  // The target until the user chooses one. It has no examples, so nothing is filled unasked.
  emptyColumn() {
    const isEmpty = (column) => column && !column.isAdded && !column.isChanged && column.wasEmpty;
    return this.columns.findLast((column) => isEmpty(column) && !isEmpty(this.columns[column.index - 1])) ?? this.newColumn();
  }

  newColumn() {
    const last = this.columns.at(-1);
    if (last?.isAdded && !last.isChanged) return last;
    let name = "output";
    for (let count = 2; this.shownColumns.some((column) => column.name === name); count++) name = `output ${count}`;
    return this.add(name);
  }

  add(name) {
    this.columns.push(new Column(this.columns.length, name, this.numbers.map(() => ""), { isAdded: true, covered: this.coveredIfAdded }));
    return this.columns.at(-1);
  }

  // An edit may close a circle of columns, which this must find so that it can be broken.
  dependsOn(column, other, seen = new Set()) {
    if (seen.has(column)) return false;
    seen.add(column);
    return column.reads.some((index) => index === other.index || this.dependsOn(this.columns[index], other, seen));
  }

  // A column that was filled from `column` would only hand its own values back to it.
  readableBy(column) {
    return this.columns.filter((other) => other !== column && (other.isChanged || !other.wasEmpty) && !this.dependsOn(other, column));
  }

  // Unless the user says otherwise, a column reads the file's own columns and the filled ones to its left.
  inputsOf(column) {
    return this.readableBy(column).filter((other) => column.from[other.index] ?? (!other.wasEmpty || other.index < column.index));
  }

  toJSON() {
    const columns = this.columns.map((column) => ({ ...column.state, isBusy: column.isBusy }));
    const { file, ...settings } = this.upload;
    return { version: DRAFT_VERSION, settings, digest: this.digest, hasTyping: this.hasTyping, columns, target: this.target.index };
  }

  restore(saved) {
    for (const { name } of saved.columns.slice(this.columns.length)) this.add(name);
    for (const [index, column] of saved.columns.entries()) {
      const state = saved.version ? column : this.fromFirstVersion(column);
      Object.assign(this.columns[index], { state, isBusy: state.isBusy });
    }
    this.target = this.columns[saved.target];
  }

  // Such a draft has outputs but no programs, so these are searched for again, among the columns that they read.
  fromFirstVersion({ outputs, reads, isBusy, ...others }) {
    if (!outputs.length) return { ...others, isBusy: isBusy || others.typed.length > 0 };
    const fill = { outputs: Object.assign([], Object.fromEntries(outputs)), count: outputs.length, reads };
    const from = Object.fromEntries(this.columns.map(({ index }) => [index, reads.includes(index)]));
    return { ...others, fill, from: reads.length ? from : {}, isBusy: true };
  }
}
