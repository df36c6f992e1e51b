// The report: the dashboard's views over pages that are embedded in the file.

import { itemsetBrowser } from "./views/browser.js";
import { byId, el, fill } from "./views/dom.js";
import {
  figure,
  itemsetFigures,
  itemsetShares,
  labelsByShare,
  openDrawer,
} from "./views/drawer.js";
import { count, inFull, labelOf, money, period } from "./views/format.js";
import { describeQuery, describeWindow, notice } from "./views/notices.js";
import { mentions } from "./views/shares.js";
import { startTheme } from "./views/theme.js";

const report = JSON.parse(byId("report").textContent);

function embeddedPage({ bundles, search, limit }) {
  const page = bundles ? report.bundles : report.everything;
  const isMatch = ({ items }) =>
    items.some((item) => mentions(item, labelOf(item, page.labels), search));
  const matches = search ? page.itemsets.filter(isMatch) : page.itemsets;
  const sizes = { total: report.everything.total, bundles: report.bundles.bundles };
  return { ...page, ...sizes, matching: matches.length, itemsets: matches.slice(0, limit) };
}

function showView(view) {
  const { query, itemsets, matching } = view.bundles ? report.bundles : report.everything;
  const cut = `This report holds the best ${count(itemsets.length)} of ${count(matching)}.`;
  fill(byId("query"), describeQuery(query));
  fill(
    byId("cut"),
    itemsets.length < matching &&
      notice("info", "download", cut, "CSV or JSON output has them all."),
  );
  reportBrowser.show(embeddedPage(view));
}

function showItemset(itemset, page) {
  const content = [itemsetFigures(itemset, page.window), itemsetShares(itemset, page.labels)];
  openDrawer(labelsByShare(itemset, page.labels), describeWindow(page.window), content);
}

function showSummary({ window: mined, min_utility: least, total }) {
  fill(
    byId("summary"),
    figure(
      "Transactions",
      count(mined.transactions),
      mined.start && mined.end && period(mined.start, mined.end),
    ),
    figure("Total utility", money(mined.total_utility), null, inFull(mined.total_utility)),
    figure("Itemsets", count(total)),
    figure("Exact from a utility of", least === null ? "–" : money(least)),
  );
}

const reportBrowser = itemsetBrowser({
  bundles: report.bundles.bundles > 0,
  onChange: showView,
  onOpen: showItemset,
});
startTheme();
fill(byId("about"), el("bdi", {}, report.title));
byId("itemsets").append(reportBrowser.element);
showSummary(report.everything);
showView(reportBrowser.view);
