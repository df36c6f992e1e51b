// One verdict on the service, shown in the header and, if it is not good, in a banner.

import { byId, refill } from "../views/dom.js";
import { clockTime, counted } from "../views/format.js";
import { notice } from "../views/notices.js";

const LEAST_STALE_SECONDS = 60;
const UNIT_SECONDS = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86400, w: 604800 };

// By the word in the header. One with an icon also gets a banner.
const CONDITIONS = {
  Live: { tone: "good", title: "Yes." },
  Waiting: { tone: "info", title: "Yes." },
  Starting: { tone: "info", icon: "clock", title: "Starting." },
  Stale: { tone: "warn", icon: "clock", title: "Stale data." },
  Trouble: { tone: "warn", icon: "warning", title: "It needs attention." },
  Rejecting: { tone: "warn", icon: "warning", title: "Every message so far was rejected." },
  Stopped: { tone: "warn", icon: "clock", title: "The service has stopped." },
  Failed: { tone: "bad", icon: "warning", title: "The service has failed." },
  Offline: { tone: "bad", icon: "unplugged", title: "Connection lost." },
};

/** `history` lists the recent snapshots of the series on show, newest first. */
export function showCondition({ now, status }, history) {
  show(...judge(new Date(now), status, history));
}

export function showLost(lastHeard, reason) {
  const since = lastHeard ? `What you see is from ${clockTime(lastHeard)}. ` : "";
  show("Offline", `${reason ? `${reason}. ` : ""}${since}This page reconnects by itself.`);
}

function show(word, text) {
  const { tone, icon, title } = CONDITIONS[word];
  byId("pill").className = `pill ${tone}`;
  refill(byId("pill"), word);
  refill(byId("banners"), icon && notice(tone, icon, title, text));
  refill(byId("verdict"), icon ? title : `${title} ${text}`);
  document.body.classList.toggle("frozen", word === "Offline");
}

function judge(now, status, history) {
  const { state, problem, set_aside, transactions, open_baskets } = status;
  if (state === "failed") return ["Failed", problem];
  if (problem) return ["Trouble", problem];
  if (state === "starting") return ["Starting", "The service is rebuilding its window."];
  if (state !== "running") return ["Stopped", "No new snapshot will come."];
  if (set_aside && !transactions && !open_baskets) return ["Rejecting", "The reasons are below."];
  if (history.length === 0) return ["Waiting", "It is waiting for its first window."];
  const newest = Math.max(...history.map((entry) => new Date(entry.published_at)));
  const isFresh = (now - newest) / 1000 < patience(status.every, history);
  if (isFresh) return ["Live", "Snapshots are coming as usual."];
  return ["Stale", `No snapshot since ${clockTime(newest)}. ${whyStale(status)}`];
}

/** How long a wait is still usual, judging by the trigger and by the gaps so far. */
function patience(every, history) {
  const times = history.map((entry) => new Date(entry.published_at) / 1000);
  const gaps = times
    .slice(1)
    .map((time, at) => times[at] - time)
    .sort((a, b) => a - b);
  const [, amount, unit] = every?.match(/^(\d+)([a-z]+)$/) ?? [];
  const trigger = unit ? amount * UNIT_SECONDS[unit] : 0;
  return Math.max(LEAST_STALE_SECONDS + 2 * trigger, 3 * (gaps[gaps.length >> 1] ?? 0));
}

function whyStale({ triggers_waiting: waiting, throughput }) {
  if (waiting > 0) return `Mining is behind by ${counted(waiting, "trigger")}.`;
  return throughput > 0
    ? "Transactions are arriving, but have made no new snapshot."
    : "No transactions are arriving.";
}
