// Numbers and times for people, in the browser's locale.

const numberFormat = (options) => new Intl.NumberFormat(undefined, options).format;
const grouped = numberFormat({ maximumFractionDigits: 0 });
const cents = numberFormat({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const threeDigits = numberFormat({ maximumSignificantDigits: 3 });
const compact = numberFormat({ notation: "compact", maximumSignificantDigits: 3 });
const wholePercent = numberFormat({ style: "percent" });
const smallPercent = numberFormat({ style: "percent", maximumSignificantDigits: 1 });
const timeFormat = (options) => new Intl.DateTimeFormat(undefined, { timeZone: "UTC", ...options });
const days = timeFormat({ dateStyle: "medium" });
const minutes = timeFormat({ dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });
const seconds = timeFormat({ dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export const inFull = numberFormat({ maximumSignificantDigits: 15 });

export const count = (value) => (Math.abs(value) >= 1e7 ? compact : grouped)(value);

export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** A long itemset's lift can have hundreds of digits, which say no more than that it is huge. */
export function ratio(value) {
  if (value > 1e6) return `>${compact(1e6)}`;
  return (value >= 1e4 ? compact : threeDigits)(value);
}

/** Never rounded to all or nothing. */
export function percent(share) {
  if (share >= 0.995 && share < 1) return `>${wholePercent(0.99)}`;
  if (share > 0 && share < 0.0001) return `<${smallPercent(0.0001)}`;
  return (Math.abs(share) < 0.01 ? smallPercent : wholePercent)(share);
}

/** Amounts that are shown together take their form from `beside`, so that they line up. */
export function money(value, beside = [value]) {
  const size = Math.abs(value);
  if (size >= 1e7) return compact(value);
  if (size && size < 0.1) return threeDigits(value);
  const isWhole = beside.every(Number.isInteger) || beside.every((v) => Math.abs(v) >= 1e4);
  return (isWhole ? grouped : cents)(value);
}

export function duration(time) {
  if (time < 0.001) return "<1 ms";
  if (time < 0.9995) return `${grouped(time * 1000)} ms`;
  return time < 10 ? `${threeDigits(Math.round(time * 10) / 10)} s` : age(time);
}

export function age(time) {
  if (time < 100) return `${grouped(Math.max(time, 0))} s`;
  if (time < 6000) return `${grouped(time / 60)} min`;
  return time < 172800 ? `${grouped(time / 3600)} h` : `${grouped(time / 86400)} days`;
}

/** Event time is shown in UTC, as snapshots state it, and only as finely as it is given. */
export function period(start, end = start) {
  const [from, to] = [new Date(start), new Date(end)];
  const onEvery = (milliseconds) => from % milliseconds === 0 && to % milliseconds === 0;
  if (onEvery(86400000)) return days.formatRange(from, to);
  const isRough = onEvery(60000) || to - from > 3600000;
  return `${(isRough ? minutes : seconds).formatRange(from, to)} UTC`;
}

/** A moment on the reader's clock, with its date unless that is today. */
export function clockTime(time) {
  const moment = new Date(time);
  const isToday = moment.toDateString() === new Date().toDateString();
  const parts = { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" };
  return moment.toLocaleString(undefined, { ...parts, hourCycle: "h23" });
}

export const labelOf = (item, labels) => (Object.hasOwn(labels, item) ? labels[item] : item);
