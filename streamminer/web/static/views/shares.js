// How an itemset's utility divides among its items.

import { el } from "./dom.js";
import { count, inFull, labelOf, money, percent } from "./format.js";

const COLOURS = 5;
const TABLE_ROWS = 12;

/** If not all fit, "+N more" takes the last one's place. */
const namedOf = (items) => (items.length > COLOURS ? COLOURS - 1 : COLOURS);

/** The items, largest earner first. The first few get a colour each; losses share one. */
export function sharesOf({ items, item_utilities, utility }, labels) {
  const named = namedOf(items);
  return items
    .map((item, at) => ({ item, label: labelOf(item, labels), utility: item_utilities[at] }))
    .sort((a, b) => b.utility - a.utility)
    .map((part, at) => ({
      ...part,
      share: utility > 0 ? part.utility / utility : null,
      colour: part.utility < 0 ? "loss" : at < named ? `part-${at}` : "rest",
    }));
}

const swatch = (part) => el("i", { class: `swatch ${part.colour}` });

/** A name that `search` matches is always among those shown, however little it earns. */
export function itemChips(parts, search = "") {
  const sought = search && parts.find((part) => mentions(part.item, part.label, search));
  const named = parts.filter((part, at) => at < namedOf(parts) || part === sought);
  const chip = (part) =>
    el(
      "span",
      { class: part === sought ? "chip sought" : "chip" },
      swatch(part),
      el("bdi", {}, part.label),
      parts.length > 1 && el("small", {}, percent(part.share)),
    );
  const others = parts.length - named.length;
  return el(
    "span",
    { class: "chips" },
    named.map(chip),
    others > 0 && el("span", { class: "chip others" }, `+${count(others)} more`),
  );
}

export const mentions = (item, label, search) =>
  [item, label].some((text) => text.toLowerCase().includes(search.toLowerCase()));

/** A bar that fills `length`, 0 to 1, of its track. */
export function shareBar(parts, length) {
  const sizes = new Map();
  for (const { colour, utility } of parts) {
    if (utility) sizes.set(colour, (sizes.get(colour) ?? 0) + Math.abs(utility));
  }
  const whole = [...sizes.values()].reduce((sum, size) => sum + size, 0);
  const segments = [...sizes].map(([colour, size]) =>
    el("i", { class: colour, style: { flexGrow: (100 * size) / whole } }),
  );
  const bar = el("span", { class: "bar", style: { width: `${100 * length}%` } }, segments);
  return el("span", { class: "track", "aria-hidden": "true" }, bar);
}

export function shareTable(parts) {
  const amounts = parts.map((part) => part.utility);
  const line = (part) =>
    el(
      "tr",
      {},
      el(
        "td",
        {},
        swatch(part),
        el("bdi", {}, part.label),
        part.label !== part.item && el("small", {}, el("bdi", {}, part.item)),
      ),
      el("td", { title: inFull(part.utility) }, money(part.utility, amounts)),
      el("td", {}, part.share === null ? "–" : percent(part.share)),
    );
  const body = el("tbody", {}, parts.slice(0, TABLE_ROWS).map(line));
  const showAll = (event) => {
    body.append(...parts.slice(TABLE_ROWS).map(line));
    body.rows[TABLE_ROWS].tabIndex = -1;
    body.rows[TABLE_ROWS].focus();
    event.currentTarget.remove();
  };
  return [
    table(["Item", "Utility", "Share"], body),
    parts.length > TABLE_ROWS &&
      el("button", { class: "link", onclick: showAll }, `Show all ${count(parts.length)} items`),
  ];
}

export function table(headings, body) {
  const cells = headings.map((heading) => el("th", { scope: "col" }, heading));
  return el("table", {}, el("thead", {}, el("tr", {}, cells)), body);
}
