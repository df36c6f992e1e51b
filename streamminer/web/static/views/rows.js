// A ranked list of itemsets. A row keeps its element between updates, and so its focus.

import { el, fill } from "./dom.js";
import { counted, inFull, money, percent, ratio } from "./format.js";
import { icon } from "./icons.js";
import { itemChips, shareBar, sharesOf } from "./shares.js";
import { sparkline } from "./sparkline.js";

// A smaller move than this is noise from the window's edge, and gets no arrow.
const STEADY = 0.005;

export function rankedList(onOpen) {
  const list = el("ol", { class: "ranking" });
  let shown = new Map();

  function show(page, search) {
    const places = new Map([...shown.values()].map((entry) => [entry, entry.offsetTop]));
    const focused = list.contains(document.activeElement) && document.activeElement;
    const amounts = page.itemsets.map((itemset) => itemset.utility);
    const entries = page.itemsets.map((itemset, at) => {
      const key = JSON.stringify(itemset.items);
      const entry = shown.get(key) ?? el("li", {}, el("button", { class: "row" }));
      entry.firstChild.onclick = () => onOpen(itemset, page);
      fill(entry.firstChild, rowCells(itemset, at + 1, page, amounts, search));
      return [key, entry];
    });
    shown = new Map(entries);
    arrange(list, [...shown.values()]);
    if (focused?.isConnected) focused.focus({ preventScroll: true });
    glide(places);
  }

  return { element: list, show };
}

function arrange(list, entries) {
  entries.forEach((entry, at) => {
    if (list.children[at] !== entry) list.insertBefore(entry, list.children[at] ?? null);
  });
  while (list.children.length > entries.length) list.lastChild.remove();
}

function glide(places) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const moves = [...places].map(([entry, top]) => [entry, top - entry.offsetTop]);
  for (const [entry, distance] of moves) {
    if (!distance || !entry.isConnected) continue;
    const path = { transform: [`translateY(${distance}px)`, "none"] };
    entry.animate(path, { duration: 350, easing: "ease-out" });
  }
}

function rowCells(itemset, rank, page, amounts, search) {
  const parts = sharesOf(itemset, page.labels);
  const hasLift = parts.length > 1 && itemset.lift !== null;
  return [
    el("span", { class: "rank" }, String(rank)),
    el(
      "span",
      { class: "what" },
      itemChips(parts, search),
      shareBar(parts, itemset.utility / amounts[0]),
    ),
    page.sequence !== null &&
      el("span", { class: "course" }, sparkline(itemset.recent), changeMark(itemset)),
    el("strong", { class: "utility" }, money(itemset.utility, amounts)),
    el(
      "span",
      { class: "support" },
      counted(itemset.support, "basket"),
      hasLift && el("span", { class: "lift" }, ` · lift ${ratio(itemset.lift)}`),
    ),
  ];
}

function changeMark({ utility, previous_utility: before }) {
  const mark = (kind, ...words) => el("span", { class: `mark ${kind}` }, words);
  if (before === null) return mark("steady");
  if (before === 0) return mark("new", "New");
  const change = (utility - before) / before;
  if (Math.abs(change) < STEADY) return mark("steady", "steady");
  const [kind, arrow] = change > 0 ? ["rising", "up"] : ["falling", "down"];
  const spoken = el("span", { class: "unseen" }, `${kind} from ${inFull(before)}, by`);
  return mark(
    kind,
    icon(arrow),
    spoken,
    change >= 9 ? `${ratio(change + 1)}×` : percent(Math.abs(change)),
  );
}
