// A small line with no axes. A null is a gap: the value then is not known.

import { svg } from "./dom.js";

const SPARK = { width: 84, height: 28, margin: 3 };

export function sparkline(values) {
  const { width, height, margin } = SPARK;
  const known = values.filter((value) => value !== null);
  const high = Math.max(...known);
  // A floor well under the peak keeps a wobble of 1% from looking like a crash.
  const low = Math.min(...known, high * 0.8);
  const step = (width - 2 * margin) / Math.max(values.length - 1, 1);
  const x = (at) => width - margin - step * (values.length - 1 - at);
  const y = (value) =>
    height - margin - ((height - 2 * margin) * (value - low)) / (high - low || 1);
  const steps = values.map((value, at) => {
    if (value === null) return "";
    const point = `${x(at).toFixed(1)} ${y(value).toFixed(1)}`;
    return (values[at - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  const last = values.at(-1) ?? null;
  return svg(
    "svg",
    { class: "spark", viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
    svg("path", { d: steps.join("") }),
    last !== null && svg("circle", { cx: x(values.length - 1), cy: y(last), r: 2.4 }),
  );
}
