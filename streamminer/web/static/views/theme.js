// Light or dark: the system's choice until the reader makes their own.

import { byId } from "./dom.js";

const THEME_KEY = "streamminer-theme";

export function startTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = remembered("localStorage", THEME_KEY);
  const apply = () => (root.dataset.theme = chosen ?? (system.matches ? "dark" : "light"));
  system.onchange = apply;
  byId("theme").onclick = () => {
    chosen = root.dataset.theme === "dark" ? "light" : "dark";
    remembered("localStorage", THEME_KEY, chosen);
    apply();
  };
  apply();
}

/** Read a stored value, after setting it if one is given. Browsers may forbid all storage. */
export function remembered(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(key, value);
    return window[storage].getItem(key);
  } catch {
    return null;
  }
}
