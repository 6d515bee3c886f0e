// Plots how many tasks were solved within each time, on a logarithmic axis.

const [LEFT, RIGHT, TOP, BOTTOM] = [52, 376, 10, 126];
const SHORTEST = 1e-4;

export function seconds(time) {
  if (time == null) return "–";
  return time < 1 ? `${+(1000 * time).toPrecision(2)} ms` : `${+time.toPrecision(3)} s`;
}

function shape(name, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.textContent = text;
  return made;
}

export function plot(svg, points, total) {
  const logs = points.map((point) => Math.log10(Math.max(point.seconds, SHORTEST)));
  const low = Math.floor(logs[0] ?? -3);
  const high = Math.max(Math.ceil(logs.at(-1) ?? 0), low + 1);
  const x = (log) => LEFT + ((RIGHT - LEFT) * (log - low)) / (high - low);
  const y = (count) => BOTTOM - ((BOTTOM - TOP) * count) / (total || 1);
  const parts = [];
  for (let log = low; log <= high; log++) {
    parts.push(shape("line", { x1: x(log), x2: x(log), y1: TOP, y2: BOTTOM }));
    parts.push(shape("text", { x: x(log), y: BOTTOM + 18, "text-anchor": "middle" }, seconds(10 ** log)));
  }
  for (const count of new Set([0, Math.round(total / 2), total])) {
    parts.push(shape("line", { x1: LEFT, x2: RIGHT, y1: y(count), y2: y(count) }));
    parts.push(shape("text", { x: LEFT - 6, y: y(count) + 4, "text-anchor": "end" }, count.toLocaleString("en")));
  }
  const solved = (place) => points[place]?.solved ?? 0;
  const steps = logs.map((log, place) => `${x(log)},${y(solved(place - 1))} ${x(log)},${y(solved(place))}`);
  svg.replaceChildren(...parts, shape("polyline", { points: `${LEFT},${BOTTOM} ${steps.join(" ")} ${RIGHT},${y(solved(points.length - 1))}` }));
}
