// Asks for the token in place of the page.

import { byId, fill } from "../views/dom.js";
import { setToken } from "./api.js";

export function signIn(problem) {
  const [form, field] = [byId("sign-in"), byId("token")];
  const showForm = (isShown) => {
    form.hidden = !isShown;
    byId("live").hidden = byId("controls").hidden = isShown;
  };
  byId("drawer").close();
  fill(byId("sign-in-problem"), problem);
  showForm(true);
  field.focus();
  return new Promise((resume) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      setToken(field.value.trim());
      form.reset();
      showForm(false);
      resume();
    };
  });
}
