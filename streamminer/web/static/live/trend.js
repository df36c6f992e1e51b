// An itemset's utility over the stored history, as columns.

import { el } from "../views/dom.js";
import { count, counted, money, period } from "../views/format.js";

export function trendChart(trend) {
  const amounts = trend.map((point) => point.utility);
  const [low, high] = [Math.min(0, ...amounts), Math.max(0, ...amounts)];
  const height = (amount) => `${(100 * amount) / (high - low || 1)}%`;
  const column = (point) =>
    el(
      "span",
      { title: `${span(point)}: ${money(point.utility)} in ${counted(point.support, "basket")}` },
      el("i", {
        class: point.utility < 0 ? "loss" : "part-0",
        style: {
          bottom: height(Math.min(point.utility, 0) - low),
          height: height(Math.abs(point.utility)),
        },
      }),
    );
  const [from, to] = ends(trend[0], trend.at(-1));
  const spoken = `Utility from ${from} to ${to}: ${amounts.map((amount) => money(amount)).join("; ")}`;
  return el(
    "div",
    { class: "chart", role: "img", "aria-label": spoken },
    el("div", { class: "scale" }, el("span", {}, money(high)), el("span", {}, money(low))),
    el("div", { class: "plot" }, trend.map(column)),
    el("div", { class: "ends" }, el("span", {}, from), el("span", {}, to)),
  );
}

function ends(first, last) {
  if (first.start) return [period(first.start), period(last.end)];
  return [`Transaction ${count(first.first + 1)}`, count(last.first + last.transactions)];
}

const span = (point) =>
  point.start ? period(point.start, point.end) : ends(point, point).join(" to ");
