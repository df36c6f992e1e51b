// One verdict on the service, shown in the header and, if it is not good, in a banner.

import { byId, refill } from "../views/dom.js";
import { age, clockTime, counted } from "../views/format.js";
import { notice } from "../views/notices.js";

const LEAST_STALE_SECONDS = 60;
const UNIT_SECONDS = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86400, w: 604800 };

/** `history` lists the recent snapshots of the series on show, newest first. */
export function showCondition({ now, status }, history) {
  const [tone, word, iconName, title, text] = judge(new Date(now), status, history);
  show(tone, word, iconName && notice(tone, iconName, title, text), `${title} ${text}`);
  document.body.classList.remove("frozen");
}

export function showLost(lastHeard, reason) {
  const since = lastHeard ? `What you see is from ${clockTime(lastHeard)}. ` : "";
  const text = `${reason ? `${reason}. ` : ""}${since}This page reconnects by itself.`;
  show(
    "bad",
    "Offline",
    notice("bad", "unplugged", "Connection lost.", text),
    "Not known: no connection.",
  );
  document.body.classList.add("frozen");
}

function show(tone, word, banner, verdict) {
  byId("pill").className = `pill ${tone}`;
  refill(byId("pill"), word);
  refill(byId("banners"), banner);
  refill(byId("verdict"), verdict);
}

function judge(now, status, history) {
  const { state, problem } = status;
  if (state === "failed")
    return ["bad", "Failed", "warning", "The service has failed.", problem ?? ""];
  if (problem) return ["warn", "Delayed", "warning", "Work is delayed.", problem];
  if (state === "starting")
    return [
      "info",
      "Starting",
      "clock",
      "Starting.",
      "It is rebuilding the window from its store.",
    ];
  if (state !== "running")
    return ["warn", "Stopped", "clock", "The service has stopped.", "No new snapshot will come."];
  if (history.length === 0)
    return ["info", "Waiting", null, "Yes.", "It is waiting for its first window."];
  const newest = Math.max(...history.map((entry) => new Date(entry.published_at)));
  if ((now - newest) / 1000 < patience(status.every, history))
    return ["good", "Live", null, "Yes.", "Snapshots are coming as usual."];
  return [
    "warn",
    "Stale",
    "clock",
    "Stale data.",
    `No snapshot since ${sinceWhen(now, newest)}. ${whyStale(status)}`,
  ];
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

const sinceWhen = (now, time) =>
  now - time < 72e6 ? clockTime(time) : `${age((now - time) / 1000)} ago`;

function whyStale({ triggers_waiting: waiting, throughput }) {
  if (waiting > 0) return `Mining is behind by ${counted(waiting, "trigger")}.`;
  return throughput > 0
    ? "Transactions are arriving, but have made no new snapshot."
    : "No transactions are arriving.";
}
