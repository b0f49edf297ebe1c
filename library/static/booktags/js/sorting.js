// Sorts as soon as a choice is picked from the open list. Keys that step through the closed list change its value too,
// so those wait for Enter or the Sort button.
import { element } from "./dom.js";

const OPENING_KEYS = [" ", "Enter", "F4"];

for (const form of document.querySelectorAll("[data-sort]")) {
  const list = form.elements.sort;
  const button = element("button", { type: "submit", hidden: "" }, "Sort");
  let isStepping = false;
  form.append(button);

  list.addEventListener("keydown", (event) => {
    isStepping = !event.altKey && !OPENING_KEYS.includes(event.key);
    if (event.key !== "Enter" || button.hidden) return;
    event.preventDefault();
    form.requestSubmit();
  });
  for (const moment of ["keyup", "pointerdown", "blur"]) list.addEventListener(moment, () => (isStepping = false));
  list.addEventListener("change", () => {
    if (isStepping) button.hidden = list.selectedOptions[0].defaultSelected;
    else form.requestSubmit();
  });
  // After Back, the list must name the order that the page is in.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    form.reset();
    button.hidden = true;
  });
}
