// What makes the money now: a standing query's snapshots, live or from the slider.

import { itemsetBrowser } from "../views/browser.js";
import { byId, fill, refill } from "../views/dom.js";
import { clockTime, count } from "../views/format.js";
import { describeQuery, describeWindow, emptyState, notice } from "../views/notices.js";
import { coalesced, get, reasonOf } from "./api.js";
import { startFeed } from "./feed.js";

/** `place` holds the chosen `name` and `key`. `onHistory` hears of the stored snapshots. */
export function startStanding(place, { onOpen, onOpenNamed, onHistory, findBundles }) {
  const slider = byId("slider");
  const showFeed = startFeed(onOpenNamed);
  let pinned = null;
  let hasFailed = false;

  async function load() {
    const where = { ...place };
    const history = await get("snapshots", where);
    onHistory(history);
    if (history.last === null) return showWaiting(showFeed);
    if (pinned !== null) pinned = Math.min(Math.max(pinned, history.first), history.last);
    const wasLive = pinned === null;
    const wish = { ...where, sequence: pinned ?? history.last, bundles: browser.view.bundles };
    const [page, changes] = await Promise.all([
      get("itemsets", { ...wish, ...browser.view }),
      get("changes", wish),
    ]);
    byId("waiting").hidden = true;
    byId("standing").hidden = false;
    Object.assign(slider, { min: history.first, max: history.last });
    slider.disabled = history.first === history.last;
    slider.value = pinned ?? history.last;
    showHeading(page, history, wasLive);
    browser.show(page);
    showFeed(changes);
  }

  const refresh = coalesced(async () => {
    const problem = await load().then(() => null, reasonOf);
    hasFailed = problem !== null;
    refill(
      byId("standing-problem"),
      hasFailed && notice("bad", "warning", "Could not update.", problem),
    );
  });
  const goTo = (sequence) => {
    pinned = sequence;
    refresh();
  };
  const browser = itemsetBrowser({ bundles: true, onChange: refresh, onOpen, findBundles });
  byId("standing").append(browser.element);
  slider.oninput = () => goTo(slider.value === slider.max ? null : slider.valueAsNumber);
  byId("back-to-live").onclick = () => {
    slider.focus();
    goTo(null);
  };

  return { refresh, goLive: () => goTo(null), retry: () => hasFailed && refresh() };
}

function showHeading(page, history, isLive) {
  const position = `Snapshot ${count(page.sequence)}${isLive ? "" : ` of ${count(history.last)}`}`;
  const about = [
    describeQuery(page.query),
    describeWindow(page.window),
    page.revision > 0 && "revised with late data",
    !isLive && `mined at ${clockTime(page.published_at)}`,
  ];
  refill(byId("standing-title"), isLive ? "What makes the money now" : "What made the money then");
  refill(byId("standing-about"), about.filter(Boolean).join(" · "));
  refill(byId("position"), position);
  byId("slider").setAttribute("aria-valuetext", position);
  byId("back-to-live").hidden = isLive;
  byId("is-latest").hidden = !isLive;
}

function showWaiting(showFeed) {
  const text =
    "The first snapshot appears here as soon as its trigger fires. “Ask now” already works on what has arrived.";
  fill(byId("waiting"), emptyState("clock", "Waiting for the first window", text)).hidden = false;
  fill(byId("standing-about"));
  byId("standing").hidden = true;
  showFeed([]);
}
