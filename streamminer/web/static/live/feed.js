// What changed: itemsets that entered or left, newest snapshot first.

import { byId, el, refill } from "../views/dom.js";
import { joinedLabels } from "../views/drawer.js";
import { clockTime, count, labelOf, money } from "../views/format.js";
import { icon } from "../views/icons.js";

export function startFeed(onOpen) {
  const feed = byId("feed");
  // One listener on the feed, as `refill` may keep entries from an earlier update.
  feed.onclick = ({ target }) => target.dataset.named && onOpen(JSON.parse(target.dataset.named));

  return function show(changes) {
    const focused = feed.contains(document.activeElement) && document.activeElement.dataset.named;
    const quiet = el("p", { class: "quiet" }, "Nothing has entered or left lately.");
    refill(feed, changes.length ? changes.map(section) : quiet);
    if (!focused || feed.contains(document.activeElement)) return;
    const same = [...feed.querySelectorAll("button")].find((b) => b.dataset.named === focused);
    (same ?? feed).focus({ preventScroll: true });
  };
}

function section({ sequence, published_at, entered, left, entered_count, left_count, labels }) {
  const context = { labels, amounts: [...entered, ...left].map((one) => one.utility) };
  const more = [
    [entered_count - entered.length, "entered"],
    [left_count - left.length, "left"],
  ].flatMap(([size, verb]) => (size > 0 ? `${count(size)} more ${verb}` : []));
  return [
    el("h3", {}, `Snapshot ${count(sequence)}`, el("time", {}, clockTime(published_at))),
    el(
      "ul",
      {},
      entered.map((itemset) => entry(itemset, context, "good", "plus", "Entered at")),
      left.map((itemset) => entry(itemset, context, "gone", "minus", "Left the list, was")),
      more.length > 0 && el("li", { class: "others" }, more.join(", ")),
    ),
  ];
}

function entry({ items, utility }, { labels, amounts }, tone, iconName, words) {
  const worth = money(utility, amounts);
  const named = items.map((item) => [item, labelOf(item, labels)]);
  return el(
    "li",
    {},
    el(
      "button",
      { class: `change ${tone}`, title: `${words} ${worth}`, "data-named": JSON.stringify(named) },
      icon(iconName),
      el("span", { class: "names" }, joinedLabels(named.map(([, label]) => label))),
      el("small", {}, el("span", { class: "unseen" }, words), worth),
    ),
  );
}
