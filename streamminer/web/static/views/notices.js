// Words in place of data, or about it.

import { el } from "./dom.js";
import { counted, inFull, money, period } from "./format.js";
import { icon } from "./icons.js";

/** `tone` is "info", "warn" or "bad". */
export const notice = (tone, iconName, title, text) =>
  el(
    "div",
    { class: `notice ${tone}` },
    icon(iconName),
    el("p", {}, el("strong", {}, title), " ", text),
  );

export const emptyState = (iconName, title, text, action) =>
  el("div", { class: "empty" }, icon(iconName), el("h3", {}, title), el("p", {}, text), action);

/** What a reader must know before trusting a snapshot. */
export function caveats(page) {
  return [
    !page.complete && notice("warn", "warning", "Incomplete snapshot.", whyIncomplete(page)),
    page.absent_items.length > 0 &&
      notice(
        "warn",
        "warning",
        `No transaction holds ${page.absent_items.map((item) => `“${item}”`).join(", ")}.`,
        "Give items as they are in the input.",
      ),
    page.hides_subsets &&
      notice(
        "info",
        "warning",
        "Some items make a loss.",
        "A closed itemset that holds one may hide a subset that earns more. Kind “all” shows those.",
      ),
  ];
}

function whyIncomplete({ min_utility: reached, query, window }) {
  if (reached !== null) {
    return `A limit stopped the search. It is exact from a utility of ${inFull(reached)} up.`;
  }
  return typeof query.min_utility === "string" && window.total_utility <= 0
    ? "The threshold is a share of the window's total, which is not positive."
    : "A limit stopped the search before it had any exact result.";
}

export function describeWindow({ transactions, start, end, total_utility }) {
  const span = start && end ? ` · ${period(start, end)}` : "";
  return `${counted(transactions, "transaction")} worth ${money(total_utility)}${span}`;
}

export function describeQuery(query) {
  const threshold = typeof query.min_utility === "number" ? inFull : String;
  return [
    `${query.top ? `Top ${inFull(query.top)} ` : "Every "}${query.kind === "all" ? "" : `${query.kind} `}itemset${query.top > 1 ? "s" : ""}`,
    query.min_utility && `utility from ${threshold(query.min_utility)}`,
    query.min_length && `at least ${counted(query.min_length, "item")}`,
    query.max_length && `at most ${counted(query.max_length, "item")}`,
    query.min_support && `support from ${inFull(query.min_support)}`,
    query.min_bond && `bond from ${inFull(query.min_bond)}`,
    query.with_items && `with ${query.with_items.join(", ")}`,
    query.without_items && `without ${query.without_items.join(", ")}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
