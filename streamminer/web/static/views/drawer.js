// The panel that opens on an itemset.

import { byId, el, fill } from "./dom.js";
import { count, inFull, money, percent, ratio } from "./format.js";
import { shareBar, shareTable, sharesOf } from "./shares.js";

const TITLE_ITEMS = 4;

/** "a + b + c + 9 more", for a title or a line of the feed. */
export function joinedLabels(labels) {
  const named = labels.length > TITLE_ITEMS ? labels.slice(0, TITLE_ITEMS - 2) : labels;
  const others = labels.length - named.length;
  const parts = named.map((label, at) => [at > 0 && " + ", el("bdi", {}, label)]);
  return [parts, others > 0 && ` + ${count(others)} more`];
}

export function openDrawer(labels, subtitle, ...content) {
  const drawer = byId("drawer");
  fill(byId("drawer-title"), joinedLabels(labels));
  fill(byId("drawer-subtitle"), subtitle);
  fill(byId("drawer-body"), content);
  drawer.onclick = (event) => event.target === drawer && drawer.close();
  byId("drawer-close").onclick = () => drawer.close();
  if (!drawer.open) drawer.showModal();
}

export const drawerSection = (title, ...content) => el("section", {}, el("h3", {}, title), content);

export const figure = (name, value, note, exact) =>
  el(
    "div",
    { class: "figure" },
    el("dt", {}, name),
    el("dd", { title: exact }, value),
    note && el("dd", { class: "note" }, note),
  );

export function itemsetFigures({ items, utility, support, bond, lift }, window) {
  const shareOf = (part, whole, what) => whole > 0 && `${percent(part / whole)} of ${what}`;
  const isSet = items.length > 1;
  return el(
    "dl",
    { class: "figures" },
    figure(
      "Utility",
      money(utility),
      shareOf(utility, window.total_utility, "the total"),
      inFull(utility),
    ),
    figure("Baskets", count(support), shareOf(support, window.transactions, "all")),
    isSet && bond !== null && figure("Bond", percent(bond), "of those with any"),
    isSet && lift !== null && figure("Lift", ratio(lift), "times chance"),
  );
}

export function itemsetShares(itemset, labels) {
  const parts = sharesOf(itemset, labels);
  return drawerSection("What each item earns", shareBar(parts, 1), shareTable(parts));
}

export const labelsByShare = (itemset, labels) =>
  sharesOf(itemset, labels).map((part) => part.label);
