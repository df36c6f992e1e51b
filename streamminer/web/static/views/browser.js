// Pages through one snapshot: the bundles switch, the search box and the ranked list.

import { el, fill, refill } from "./dom.js";
import { count, counted, money } from "./format.js";
import { icon } from "./icons.js";
import { caveats, emptyState, notice } from "./notices.js";
import { rankedList } from "./rows.js";

const PAGE_SIZES = [10, 25, 50, 100, 250, 500, 1000];
const BUNDLES = { min_length: 2, min_support: 2 };
const CLOSE_BUNDLES = { min_length: 2, min_support: 5, min_bond: 0.2 };
const LARGE_ITEMSET = 10;

/**
 * `onChange` is called when the reader wants another `view`; answer it by calling `show`.
 * `findBundles`, if given, runs a query. It is offered when the snapshot shows few real bundles.
 */
export function itemsetBrowser({ bundles, onChange, onOpen, findBundles }) {
  const view = { bundles, search: "", limit: PAGE_SIZES[0] };
  const change = (wish) => onChange(Object.assign(view, wish));
  const list = rankedList(onOpen);
  const [notes, blank, tally] = ["notes", "blank", "tally"].map((name) =>
    el("div", { class: name }),
  );
  const tabs = [true, false].map((only) =>
    el("button", { onclick: () => change({ bundles: only, limit: PAGE_SIZES[0] }) }),
  );
  const showMore = () => change({ limit: PAGE_SIZES.find((size) => size > view.limit) });
  const more = el("button", { class: "button", onclick: showMore }, "Show more");
  const findAny = () => findBundles(BUNDLES);
  const find = el("button", { class: "button", onclick: findAny }, "Find the best bundles");
  const onSearch = (event) => change({ search: event.target.value.trim(), limit: PAGE_SIZES[0] });
  const element = el(
    "div",
    { class: "browser" },
    el(
      "div",
      { class: "toolbar" },
      el("div", { class: "switch", role: "group", "aria-label": "Show" }, tabs),
      searchBox(onSearch),
    ),
    notes,
    list.element,
    blank,
    el("div", { class: "pager" }, tally, find, more),
  );

  function show(page) {
    const shown = page.itemsets.length;
    labelTab(tabs[0], "Bundles", page.bundles, view.bundles);
    labelTab(tabs[1], "Everything", page.total, !view.bundles);
    refill(notes, caveats(page), isFromFewBaskets(page) && bundleAdvice(findBundles));
    list.show(page, view.search);
    refill(blank, shown === 0 && whyEmpty(page, view));
    const noun = view.bundles ? "bundle" : "itemset";
    const hint = view.bundles
      ? " · a bundle has two or more items and was seen more than once"
      : "";
    fill(tally, shown > 0 && `${count(shown)} of ${counted(page.matching, noun)}${hint}`);
    const hadFocus = document.activeElement === more;
    more.hidden = shown >= page.matching || view.limit === PAGE_SIZES.at(-1);
    if (hadFocus && more.hidden) list.element.lastChild?.firstChild.focus();
    const isSparse = view.bundles && page.bundles < Math.min(PAGE_SIZES[0], page.total);
    find.hidden = !(findBundles && isSparse);
  }

  return { element, view, show };
}

/** One wholesale order that is repeated makes many long itemsets that are nearly the same. */
function isFromFewBaskets({ itemsets }) {
  const rare = itemsets.filter(
    ({ items, support }) => items.length >= LARGE_ITEMSET && support < CLOSE_BUNDLES.min_support,
  );
  return itemsets.length >= PAGE_SIZES[0] && 2 * rare.length > itemsets.length;
}

function bundleAdvice(findBundles) {
  const { min_bond: bond, min_support: support } = CLOSE_BUNDLES;
  const onclick = () => findBundles(CLOSE_BUNDLES);
  return notice("info", "basket", "Most of these come from a few large baskets.", [
    `A bond from ${bond} and a support from ${support} show items that sell together. `,
    findBundles && el("button", { class: "link", onclick }, "Find those"),
  ]);
}

function searchBox(oninput) {
  const words = "Search by item";
  const input = el("input", {
    type: "search",
    placeholder: words,
    "aria-label": words,
    maxlength: 200,
    oninput,
  });
  return el("label", { class: "search" }, icon("search"), input);
}

function labelTab(tab, name, size, isChosen) {
  tab.setAttribute("aria-pressed", isChosen);
  refill(tab, name, " ", el("small", {}, count(size)));
}

function whyEmpty(page, view) {
  if (page.total === 0) {
    const best =
      page.best_utility === null ? "" : ` The best utility was ${money(page.best_utility)}.`;
    const cause = page.complete
      ? "Nothing in this window meets the query."
      : "There is no exact result to show.";
    return emptyState("basket", "No itemsets", cause + best);
  }
  if (view.search) {
    const noun = view.bundles ? "bundle" : "itemset";
    return emptyState("search", "No match", `No ${noun} here has an item like “${view.search}”.`);
  }
  return emptyState(
    "basket",
    "No bundles in this snapshot",
    "Each of its itemsets is a single item or was seen only once. “Everything” lists them.",
  );
}
