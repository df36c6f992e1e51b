// Ask now: any query against the live window, and its answer to browse or download.

import { itemsetBrowser } from "../views/browser.js";
import { byId, el, fill } from "../views/dom.js";
import { counted, duration } from "../views/format.js";
import { describeQuery, describeWindow, notice } from "../views/notices.js";
import { call, coalesced, get, post, reasonOf } from "./api.js";

/** `chosenKey` gives the key to ask about. Returns a function that fills in a query and runs it. */
export function startAsking(chosenKey, onOpen) {
  const form = byId("ask-form");
  let answer = null;
  let asking = null;

  const turnPage = coalesced(() =>
    reporting(async () => browser.show(await get("itemsets", { answer, ...browser.view }))),
  );
  const browser = itemsetBrowser({ bundles: false, onChange: turnPage, onOpen });
  byId("answer").append(browser.element);

  async function ask() {
    asking?.abort();
    const own = (asking = new AbortController());
    const began = performance.now();
    showBusy(true);
    byId("answer").hidden = true;
    await reporting(async () => {
      const page = await post("answers", { ...readForm(form), key: chosenKey() }, own.signal);
      answer = page.id;
      describe(page, (performance.now() - began) / 1000);
      await turnPage();
      byId("answer").hidden = false;
    });
    if (asking === own) showBusy(false);
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    ask();
  };
  byId("ask-cancel").onclick = () => asking.abort();
  for (const format of ["csv", "json"]) {
    byId(`download-${format}`).onclick = () => reporting(() => download(answer, format));
  }

  return async (query) => {
    form.reset();
    for (const [name, value] of Object.entries(query)) {
      form.elements[name].value = value;
      form.elements[name].closest("details")?.setAttribute("open", "");
    }
    byId("ask-card").scrollIntoView();
    byId("ask-submit").focus({ preventScroll: true });
    await ask();
    // Only now is the page long enough to bring the answer into view.
    if (document.activeElement === byId("ask-submit")) byId("ask-card").scrollIntoView();
  };
}

function showBusy(isBusy) {
  fill(byId("ask-submit"), isBusy ? "Mining…" : "Run query");
  byId("ask-cancel").hidden = !isBusy;
}

async function reporting(work) {
  fill(byId("ask-problem"));
  try {
    await work();
  } catch (error) {
    if (error.name === "AbortError") return;
    fill(byId("ask-problem"), notice("bad", "warning", "No answer.", reasonOf(error)));
  }
}

function readForm(form) {
  const filled = [...new FormData(form)].filter(([, text]) => text.trim());
  const read = (name, text) => (name.endsWith("_items") ? splitItems(text) : text.trim());
  return Object.fromEntries(filled.map(([name, text]) => [name, read(name, text)]));
}

/** Names are split at commas, as in a CSV line: quotes keep one that has a comma whole. */
const splitItems = (text) =>
  [...text.matchAll(/\s*(?:"((?:[^"]|"")*)"\s*(?=,|$)|([^,]+))/g)]
    .map(([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain.trim())
    .filter(Boolean);

function describe(page, seconds) {
  const place = page.key === null ? "" : `${page.key} · `;
  fill(
    byId("answer-about"),
    el("strong", {}, `${counted(page.total, "itemset")} in ${duration(seconds)}`),
    el("br", {}),
    el("small", {}, `${place}${describeQuery(page.query)} · ${describeWindow(page.window)}`),
  );
}

async function download(answer, format) {
  const response = await call("snapshot", { parameters: { answer, format } });
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: `itemsets.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
