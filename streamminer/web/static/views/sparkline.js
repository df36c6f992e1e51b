// A small line with no axes. A null is a gap, where only a dotted floor is drawn.

import { svg } from "./dom.js";

const SPARK = { width: 84, height: 28, margin: 3 };

/** The scale spans at least `leastSpan` of the peak, so that a wobble does not look like a crash. */
export function sparkline(values, leastSpan = 0.2) {
  const { width, height, margin } = SPARK;
  const known = values.filter((value) => value !== null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const span = Math.max(high - low, leastSpan * high) || 1;
  const step = (width - 2 * margin) / Math.max(values.length - 1, 1);
  const x = (at) => width - margin - step * (values.length - 1 - at);
  const y = (value) => height / 2 - ((height - 2 * margin) * (value - (low + high) / 2)) / span;
  const line = values.map((value, at) => {
    if (value === null) return "";
    const point = `${x(at).toFixed(1)} ${y(value).toFixed(1)}`;
    return (values[at - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  const floor = values.map((value, at) => (value === null ? `M${x(at)} ${height - margin}h0` : ""));
  return svg(
    "svg",
    { class: "spark", viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
    svg("path", { class: "absent", d: floor.join("") }),
    svg("path", { d: line.join("") }),
    svg("circle", { cx: x(values.length - 1), cy: y(values.at(-1)), r: 2.4 }),
  );
}
