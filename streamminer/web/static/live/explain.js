// Fills the drawer with an itemset's explanation, from the live window.

import { byId, el, fill } from "../views/dom.js";
import { drawerSection, itemsetFigures, itemsetShares, openDrawer } from "../views/drawer.js";
import { counted, labelOf, money, percent, period } from "../views/format.js";
import { notice } from "../views/notices.js";
import { table } from "../views/shares.js";
import { post, reasonOf } from "./api.js";
import { trendChart } from "./trend.js";

const SUGGESTIONS = 5;
let asking = new AbortController();

/** `named` lists [item, label] pairs, in the order for the title. */
export async function explain(named, key) {
  asking.abort();
  const own = (asking = new AbortController());
  const [items, labels] = [0, 1].map((column) => named.map((pair) => pair[column]));
  openDrawer(labels, "Looking at the live window…");
  byId("drawer").onclose = () => byId("drawer").open || own.abort();
  const body = byId("drawer-body");
  try {
    const found = await post("explain", { items, key }, own.signal);
    const where = key === null ? "the live window" : `the live window of ${key}`;
    fill(
      byId("drawer-subtitle"),
      `Now, in ${where}: ${counted(found.transactions, "transaction")}`,
    );
    fill(body, explanation(found));
    if (!found.support) return;
    const offers = await post("suggest", { items, key, top: SUGGESTIONS }, own.signal);
    if (offers.suggestions.length) body.append(suggestions(offers));
  } catch (error) {
    if (own.signal.aborted) return;
    body.prepend(notice("bad", "warning", "Could not load this.", reasonOf(error)));
  }
}

function explanation(found) {
  const gone = notice(
    "info",
    "clock",
    "Not in the live window.",
    "No transaction in it has all these items.",
  );
  return [
    found.support ? [itemsetFigures(found, found), itemsetShares(found, found.labels ?? {})] : gone,
    found.trend.length > 0 &&
      drawerSection("Utility over the stored history", trendChart(found.trend)),
    found.largest.length > 0 && largest(found.largest),
  ];
}

const tableOf = (headings, lines) =>
  table(
    headings,
    el(
      "tbody",
      {},
      lines.map((cells) =>
        el(
          "tr",
          {},
          cells.map((cell) => el("td", {}, cell)),
        ),
      ),
    ),
  );

function largest(transactions) {
  const amounts = transactions.map((sale) => sale.utility);
  const lines = transactions.map(({ id, time, utility }) => [
    el("bdi", {}, id ?? "No id"),
    time ? period(time) : "–",
    money(utility, amounts),
  ]);
  return drawerSection("Largest transactions", tableOf(["Id", "Time", "Utility"], lines));
}

function suggestions({ suggestions: offers, labels = {} }) {
  const amounts = offers.map((offer) => offer.expected_utility);
  const lines = offers.map((offer) => [
    el("bdi", {}, labelOf(offer.item, labels)),
    percent(offer.confidence),
    money(offer.expected_utility, amounts),
  ]);
  return drawerSection("Offer next", tableOf(["Item", "Confidence", "Expected utility"], lines));
}
