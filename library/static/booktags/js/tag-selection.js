// Remembers ticked tags across pages, searches and live refreshes, for as long as the tab is open.
import { element, selectedText } from "./dom.js";

// They travel in a URL, which has room for about this many.
const MOST = 400;
const form = document.getElementById("ticked-tags");
const keyOf = (list) => `ticked ${list}`;
const remembered = () => new Set(JSON.parse(sessionStorage.getItem(keyOf(form.dataset.list)) ?? "[]"));

function show(ticked = remembered()) {
  const boxes = [...document.querySelectorAll(".tag-tick input")];
  const here = new Set(boxes.map((box) => box.value));
  const isAll = form.elements.all.checked;
  const elsewhere = isAll ? [] : [...ticked].filter((name) => !here.has(name));
  for (const box of boxes) Object.assign(box, { checked: isAll || ticked.has(box.value), disabled: isAll });
  form.querySelectorAll('[name="tag"]').forEach((input) => input.remove());
  form.append(...elsewhere.map((value) => element("input", { type: "hidden", name: "tag", value })));
  for (const button of form.querySelectorAll("button")) button.disabled = !isAll && !ticked.size;
  const count = selectedText(ticked.size, MOST, elsewhere.length);
  form.querySelector("[data-ticked-count]").textContent = isAll ? "All pages selected" : count;
  sessionStorage.setItem(keyOf(form.dataset.list), JSON.stringify([...ticked]));
}

if (form) {
  document.addEventListener("change", ({ target }) => {
    if (target.form !== form) return;
    const ticked = remembered();
    if (target.name === "tag") ticked[target.checked && ticked.size < MOST ? "add" : "delete"](target.value);
    show(ticked);
  });
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    form.elements.all.checked = false;
    show(new Set());
  });
  document.addEventListener("refreshed", () => show());
  addEventListener("pageshow", () => show());
  // Ticks that were made before this script ran count too.
  show(new Set([...remembered(), ...[...document.querySelectorAll(".tag-tick :checked")].map((box) => box.value)]));
}

// A selection that has been used must not linger into the next change.
document.querySelector("[data-ends-tag-selection]")?.addEventListener("click", () => {
  for (const list of ["tags", "blocked"]) sessionStorage.removeItem(keyOf(list));
});
