// Which named query and key are shown. The address holds the choice, so it can be shared.

import { byId, el, fill } from "../views/dom.js";

const WHOLE = { name: "Default", key: "Whole stream" };

export function startPickers(onChange) {
  const linked = new URLSearchParams(location.hash.slice(1));
  const place = { name: linked.get("name"), key: linked.get("key") };
  const offered = { name: "", key: "" };

  function choose(field, value) {
    place[field] = value;
    const given = new URLSearchParams(Object.entries(place).filter(([, text]) => text !== null));
    history.replaceState(null, "", given.size ? `#${given}` : location.pathname);
    onChange();
  }

  /** `values` may hold null, for the unnamed query or the whole stream. */
  function offer(field, values) {
    if (offered[field] === JSON.stringify(values)) return;
    offered[field] = JSON.stringify(values);
    const select = byId(`pick-${field}`);
    fill(
      select,
      values.map((value) => el("option", {}, value ?? WHOLE[field])),
    );
    if (!values.includes(place[field])) choose(field, values[0] ?? null);
    select.selectedIndex = values.indexOf(place[field]);
    select.onchange = () => choose(field, values[select.selectedIndex]);
    select.parentElement.hidden = values.length < 2 && (values[0] ?? null) === null;
  }

  return { place, offer };
}
