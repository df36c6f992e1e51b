// The live page: joins its parts to the event stream.

import { Refusal, coalesced, get, hasToken, reasonOf } from "./live/api.js";
import { startAsking } from "./live/ask.js";
import { showCondition, showLost } from "./live/condition.js";
import { followEvents } from "./live/events.js";
import { explain } from "./live/explain.js";
import { showRejects, showVitals } from "./live/health.js";
import { startPickers } from "./live/pickers.js";
import { signIn } from "./live/signin.js";
import { startStanding } from "./live/standing.js";
import { byId } from "./views/dom.js";
import { sharesOf } from "./views/shares.js";
import { startTheme } from "./views/theme.js";

const REJECTS_SHOWN = 5;

let pulse = null;
let history = null;
let isConnected = false;

function openItemset(itemset, page) {
  const named = sharesOf(itemset, page.labels).map((part) => [part.item, part.label]);
  explain(named, page.key);
}

/** Loads again whenever the count that it is given moves, or the last load failed. */
function reloadedOnChange(load) {
  let loadedAt = null;
  const run = coalesced(() => load().catch((error) => reasonOf(error) && (loadedAt = null)));
  return (mark) => {
    if (mark !== loadedAt) run();
    loadedAt = mark;
  };
}

startTheme();
const pickers = startPickers(() => standing.goLive());
const { place } = pickers;
const standing = startStanding(place, {
  onOpen: openItemset,
  onOpenNamed: (named) => explain(named, place.key),
  onHistory: ({ recent }) => {
    history = recent;
    if (isConnected) showCondition(pulse, history);
  },
  findBundles: startAsking(() => place.key, openItemset),
});
const updateKeys = reloadedOnChange(async () => {
  const keys = await get("keys");
  // An instance of a group has only its own keys, and no whole stream.
  pickers.offer("key", pulse.status.group && keys.length ? keys : [null, ...keys]);
});
const updateRejects = reloadedOnChange(async () =>
  showRejects(await get("rejects", { limit: REJECTS_SHOWN })),
);
byId("jump-to-ask").onclick = () => {
  byId("ask-card").scrollIntoView();
  byId("ask-form").elements[0].focus({ preventScroll: true });
};

const handlers = {
  // Whatever was published while the page was not listening is fetched, not replayed.
  open: () => (history = null),
  status(fresh) {
    const { status } = (pulse = fresh);
    isConnected = true;
    showVitals(pulse);
    pickers.offer("name", status.names);
    updateKeys(`${status.started_at} ${status.keys} ${status.group && status.snapshots}`);
    updateRejects(`${status.started_at} ${status.rejected} ${status.set_aside}`);
    if (history === null) return standing.refresh();
    showCondition(pulse, history);
    standing.retry();
  },
  snapshot: ({ name, key }) => name === place.name && key === place.key && standing.refresh(),
  lost(failure) {
    isConnected = false;
    showLost(pulse?.now, failure instanceof Refusal && failure.message);
  },
};

const needsToken = document.querySelector("meta[name=needs-token]").content === "True";
if (needsToken && !hasToken()) await signIn();
for (;;) {
  await followEvents(handlers);
  await signIn("The service refused that token.");
}
