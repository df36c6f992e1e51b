// Is it healthy: the strip of vital signs, the counters and the rejected messages.

import { byId, el, refill } from "../views/dom.js";
import { figure } from "../views/drawer.js";
import { age, clockTime, count, counted, duration, ratio } from "../views/format.js";
import { sparkline } from "../views/sparkline.js";

const PULSES_KEPT = 40;
const throughputs = [];

export function showVitals({ now, status }) {
  throughputs.push(status.throughput);
  throughputs.splice(0, throughputs.length - PULSES_KEPT);
  const rate = status.throughput;
  const throughput = figure(
    "Throughput",
    (rate < 100 ? ratio : count)(rate),
    "transactions a second",
  );
  if (throughputs.length > 1 && throughputs.some(Boolean))
    throughput.lastChild.append(sparkline(throughputs, 1));
  const rejected = figure("Rejected", count(status.set_aside), "messages set aside");
  rejected.classList.toggle("warn", status.set_aside > 0);
  const last = status.last_snapshot_at;
  const search = status.last_search_seconds;
  refill(
    byId("vitals"),
    throughput,
    figure("Lag", status.lag === null ? "–" : count(status.lag), lagNote(status)),
    figure("Window size", count(status.window_transactions), windowNote(status)),
    figure(
      "Snapshot age",
      last ? age((new Date(now) - new Date(last)) / 1000) : "–",
      triggerNote(status),
    ),
    figure("Search time", search === null ? "–" : duration(search), methodNote(status)),
    rejected,
  );
  refill(
    byId("about"),
    [status.source === "-" ? "standard input" : status.source, status.sink !== "-" && status.sink]
      .filter(Boolean)
      .join(" → "),
  );
  refill(
    byId("counters"),
    counters(status).map(([name, value]) => [el("dt", {}, name), el("dd", {}, count(value))]),
  );
}

const isCount = (size) => /^\d+$/.test(size);

function lagNote({ lag, backlog }) {
  if (backlog > 0) return `${count(backlog)} stored, not indexed`;
  return lag === null ? "not known" : lag ? "unread in the source" : "caught up";
}

function windowNote({ window: size }) {
  if (size === null) return "transactions so far";
  return isCount(size) ? `of ${counted(Number(size), "transaction")}` : `transactions in ${size}`;
}

function triggerNote({ every }) {
  if (every === null) return "as transactions arrive";
  return `one every ${isCount(every) ? counted(Number(every), "transaction") : every}`;
}

const methodNote = ({ last_refreshed: wasRefreshed }) =>
  wasRefreshed === null ? "no search yet" : wasRefreshed ? "by refresh" : "by full search";

function counters(status) {
  const always = [
    ["Transactions taken in", status.transactions],
    ["Late", status.late],
    ["Duplicates", status.duplicates],
    ["Snapshots by refresh", status.refreshed],
    ["Snapshots by full search", status.searched],
    ["Triggers waiting", status.triggers_waiting],
    ["Snapshots not yet published", status.unpublished],
  ];
  const ifAny = [
    ["Incomplete snapshots", status.incomplete],
    ["Skipped triggers", status.skipped_triggers],
    ["Voided", status.voided],
    ["Voids with no match", status.unmatched_voids],
    ["Open baskets", status.open_baskets],
  ];
  return [...always, ...ifAny.filter(([, value]) => value > 0)];
}

export function showRejects(rejects) {
  const entry = ({ reason, position, received_at, excerpt }) =>
    el(
      "li",
      {},
      el("span", {}, reason),
      el("code", { title: excerpt }, excerpt),
      el("small", {}, `${position} · ${clockTime(received_at)}`),
    );
  refill(
    byId("rejects"),
    rejects.length > 0 && [
      el("h3", {}, "Latest rejected messages"),
      el("ul", { class: "rejects" }, rejects.map(entry)),
    ],
  );
}
