// Chooses between a workbook's numbers as they are shown and as they are stored.

const NUMBER_READERS = ["read_number", "read_fraction", "read_bytes", "sum_in"];
const AS_PLAIN = 1; // A program that costs up to this much more than another is about as simple.

const partsOf = (node) => (node && typeof node === "object" ? [node, ...Object.values(node).flatMap(partsOf)] : []);
export const inputsIn = (node) => partsOf(node).flatMap((part) => (part.is === "input" ? [part.index] : []));

// Where a format hides digits, a program gets them in the columns that it reads numbers from. This
// chooses as `Filler.fill` does. `attempt` searches with all the digits of the columns it is given.
export async function solveByBestReading(inputs, examples, attempt, isLastTry) {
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
    const found = { ...(await attempt(stored)), stored };
    const [best] = found.result.programs;
    if (!best) {
      // A search that ran out of time is run again, so no worse reading may take its place.
      if (found.result.status === "timeout" && !isLastTry) return found;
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
