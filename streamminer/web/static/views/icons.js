// Line icons on a 16 by 16 grid.

import { svg } from "./dom.js";

const ICON_PATHS = {
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  search: "M11 11l3 3M12 7A5 5 0 1 1 2 7a5 5 0 0 1 10 0",
  warning: "M8 6.5v2.5M8 11.3v.1M8 2l6.5 11.5h-13z",
  clock: "M8 4.5V8l2.3 1.5M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0",
  unplugged: "M3.8 3.8l8.4 8.4M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0",
  download: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  basket: "M2 6.5h12l-1.3 7H3.3zM5 6.5l2-4M11 6.5l-2-4",
};

export const icon = (name) =>
  svg(
    "svg",
    { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: ICON_PATHS[name] }),
  );
