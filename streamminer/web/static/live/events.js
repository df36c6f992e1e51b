// Follows the server-sent events. `EventSource` cannot send the token, so this reads them itself.

import { call } from "./api.js";

// The service sends its status every second, so a silence this long means a dead connection.
const SILENCE_MS = 10000;
const RETRY_MS = { first: 250, longest: 3000 };

const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Calls `handlers.open`, `.lost` and one per kind of event. Returns if the token is refused. */
export async function followEvents(handlers) {
  let wait = RETRY_MS.first;
  for (;;) {
    await visible();
    const line = new AbortController();
    // A browser allows six connections to a server; tabs in the background must not hold them.
    document.onvisibilitychange = () => document.hidden && line.abort("hidden");
    const failure = await listen(line, handlers, () => (wait = RETRY_MS.first)).catch((e) => e);
    if (failure?.status === 401) return;
    if (line.signal.reason === "hidden") continue;
    handlers.lost(failure);
    await pause(wait);
    wait = Math.min(2 * wait, RETRY_MS.longest);
  }
}

function visible() {
  return new Promise((resume) => {
    document.onvisibilitychange = () => document.hidden || resume();
    document.onvisibilitychange();
  });
}

async function listen(line, handlers, onHeard) {
  const watch = () => setTimeout(() => line.abort(), SILENCE_MS);
  let watchdog = watch();
  try {
    const response = await call("events", { signal: line.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    queueMicrotask(handlers.open);
    let unread = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(watchdog);
      watchdog = watch();
      onHeard();
      const events = (unread + chunk.value).split("\n\n");
      unread = events.pop();
      for (const event of events) {
        const [, kind, data] = event.match(/^event: (\w+)\ndata: (.*)$/s);
        // Outside this loop, so that a fault in a view is not taken for a lost connection.
        queueMicrotask(() => handlers[kind]?.(JSON.parse(data)));
      }
    }
  } finally {
    clearTimeout(watchdog);
  }
}
