// Remembers ticked books across pages and searches, for as long as the tab is open.
import { element, fetchHtml, selectedText } from "./dom.js";
import { dropDeletedBooks } from "./refresh.js";

// They travel in a URL, which has room for about this many.
const MOST = 400;
const form = document.getElementById("picked");
const remembered = () => new Set(JSON.parse(sessionStorage.getItem("picked") ?? "[]"));
let picked = remembered();
const boxes = () => [...document.querySelectorAll('.books [name="book"]')];
const list = document.getElementById("picked-books");
const toggle = form?.querySelector("[data-list-url]");
let listing = false;

// Keeps the open list of selected books in step, and asks for titles only when it lacks one.
async function showList() {
  const listed = () => [...list.querySelectorAll("button")];
  for (const button of listed()) if (!picked.has(button.value)) button.closest("li").remove();
  if (list.hidden || listing || listed().length === picked.size) return;
  const asked = [...picked];
  listing = true;
  try {
    list.replaceChildren((await fetchHtml(`${toggle.dataset.listUrl}?books=${asked.join("+")}`)).querySelector("ol"));
  } catch (error) {
    return list.replaceChildren(element("p", { class: "failure" }, error.message));
  } finally {
    listing = false;
  }
  const existing = new Set(listed().map((button) => button.value));
  for (const id of asked) if (!existing.has(id)) picked.delete(id);
  showSelection();
}

function openList(isOpen) {
  list.hidden = !isOpen;
  toggle.textContent = isOpen ? "Hide" : "Show";
  toggle.setAttribute("aria-expanded", isOpen);
  showList();
}

function showSelection() {
  if (!form) return;
  const here = new Set(boxes().map((box) => box.value));
  const elsewhere = [...picked].filter((id) => !here.has(id));
  for (const box of boxes()) box.checked = picked.has(box.value);
  form.querySelectorAll('[name="book"]').forEach((input) => input.remove());
  form.append(...elsewhere.map((id) => element("input", { type: "hidden", name: "book", value: id })));
  for (const button of form.querySelectorAll("[data-needs]")) {
    const isTooMany = picked.size > button.dataset.most;
    button.disabled = isTooMany || picked.size < button.dataset.needs;
    button.textContent = isTooMany ? `Compare up to ${button.dataset.most}` : "Compare";
  }
  form.querySelector("[data-picked-count]").textContent = selectedText(picked.size, MOST, elsewhere.length);
  form.hidden = !picked.size;
  form.classList.add("active");
  sessionStorage.setItem("picked", JSON.stringify([...picked]));
  toggle.hidden = false;
  openList(!list.hidden && picked.size > 0);
}

toggle?.addEventListener("click", () => openList(list.hidden));
list?.addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  const row = target.closest("li");
  (row.nextElementSibling ?? row.previousElementSibling)?.querySelector("button").focus();
  picked.delete(target.value);
  showSelection();
});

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
// Nor must one that has been compared. A comparison of other books, from a link, leaves it alone.
const compared = document.getElementById("comparison") ? new URLSearchParams(location.search).getAll("book") : [];
if (compared.length === picked.size && compared.every((id) => picked.has(id))) sessionStorage.removeItem("picked");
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
