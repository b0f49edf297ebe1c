// Remembers ticked books across pages and searches, for as long as the tab is open.
import { element } from "./dom.js";
import { dropDeletedBooks } from "./refresh.js";

// They travel in a URL, which has room for about this many.
const MOST = 400;
const form = document.getElementById("picked");
const remembered = () => new Set(JSON.parse(sessionStorage.getItem("picked") ?? "[]"));
let picked = remembered();
const boxes = () => [...document.querySelectorAll('.books [name="book"]')];

function showSelection() {
  if (!form) return;
  const here = new Set(boxes().map((box) => box.value));
  const elsewhere = [...picked].filter((id) => !here.has(id));
  for (const box of boxes()) box.checked = picked.has(box.value);
  form.querySelectorAll('[name="book"]').forEach((input) => input.remove());
  form.append(...elsewhere.map((id) => element("input", { type: "hidden", name: "book", value: id })));
  form.querySelectorAll("[data-needs]").forEach((button) => (button.disabled = picked.size < button.dataset.needs));
  form.querySelector("[data-picked-count]").textContent =
    `${picked.size} selected${picked.size < MOST ? "" : ", the most at once"}${elsewhere.length ? ` (${elsewhere.length} on other pages)` : ""}`;
  form.hidden = !picked.size;
  form.classList.add("active");
  sessionStorage.setItem("picked", JSON.stringify([...picked]));
}

document.addEventListener("change", ({ target }) => {
  if (target.form !== form || target.name !== "book") return;
  if (target.checked && picked.size < MOST && !target.closest(".deleted")) picked.add(target.value);
  else picked.delete(target.value);
  showSelection();
});

form?.addEventListener("reset", () => {
  picked.clear();
  showSelection();
});
// A selection that has been edited must not linger into the next edit.
document.querySelector("[data-ends-selection]")?.form.addEventListener("submit", () => sessionStorage.removeItem("picked"));
document.addEventListener("refreshed", showSelection);
document.addEventListener("deleted", ({ detail }) => {
  detail.forEach((id) => picked.delete(id));
  showSelection();
});
// Back can bring the page as it was left, while other pages have changed the selection.
addEventListener("pageshow", () => {
  picked = remembered();
  showSelection();
  dropDeletedBooks().catch(() => {}); // The next refresh asks again.
});
showSelection();
