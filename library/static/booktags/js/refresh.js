// Brings the parts of the page marked data-live, and the list of books, up to date.
// It never touches what is being typed in, focused or selected, and keeps the page where it is scrolled to.
import { element, fetchHtml } from "./dom.js";

let running = false;
let wanted = false;
let postponed = false;

function isInUse(part) {
  const selection = getSelection();
  const inUse = part.contains(document.activeElement) || (!selection.isCollapsed && selection.containsNode(part, true));
  postponed ||= inUse;
  return inUse;
}

function update(part, fresh) {
  if (!part || !fresh || part.innerHTML === fresh.innerHTML) return;
  // A link keeps the focus after Back, which is no reason to go on showing a book that has gone.
  const lostABook = [...part.querySelectorAll("a.title")].some((link) => !fresh.querySelector(`[href="${link.pathname}"]`));
  if (lostABook || !isInUse(part)) part.replaceChildren(...fresh.childNodes);
}

function updateRows(list, fresh) {
  const freshIds = new Set([...fresh.children].map((row) => row.id));
  for (const row of [...list.children]) {
    row.classList.toggle("unmatched", !freshIds.has(row.id));
    if (freshIds.has(row.id)) row.classList.remove("deleted");
    else if (!row.matches(".editing, :has(:checked, .outcome:not(:empty), .failure)") && !isInUse(row)) row.remove();
  }
  let previous = null;
  for (const freshRow of [...fresh.children]) {
    const row = document.getElementById(freshRow.id);
    if (!row) {
      previous ? previous.after(freshRow) : list.prepend(freshRow);
    } else {
      for (const part of [".title", ".byline"]) update(row.querySelector(part), freshRow.querySelector(part));
      updateChips(row.querySelector("div > .chips"), freshRow.querySelector(".chips"));
    }
    previous = row ?? freshRow;
  }
}

// Chip by chip, since the focus often rests on the "Edit tags" link among them.
export function updateChips(list, fresh) {
  const [chips, freshChips] = [list, fresh].map((each) => [...(each?.querySelectorAll(".chip") ?? [])]);
  const text = (each) => each.map((chip) => chip.textContent).join("\n");
  if (!list || text(chips) === text(freshChips) || chips.some(isInUse)) return;
  chips.forEach((chip) => chip.remove());
  list.prepend(...freshChips);
}

// Rows that were kept although they no longer match, and books ticked on other pages, may have been deleted.
export async function dropDeletedBooks() {
  const held = [...document.querySelectorAll('.unmatched [name="book"], #picked [name="book"]')].map(({ value }) => value);
  if (!held.length) return;
  const response = await fetch(`/books/deleted/?among=${held.join("+")}`);
  if (!response.ok) return;
  const deleted = (await response.json()).deleted.map(String);
  for (const id of held) {
    const row = document.getElementById(`book-${id}`);
    row?.classList.toggle("deleted", deleted.includes(id));
    // Were the focus to leave with the row, the next keys would go to another book or run as shortcuts.
    if (row?.matches(".deleted:not(:has(.failure))") && !isInUse(row)) row.remove();
  }
  document.dispatchEvent(new CustomEvent("deleted", { detail: deleted }));
}

// Hides what the page is about, until an undo brings it back.
function showGone(error) {
  if (error.status !== 404) throw error;
  if (document.getElementById("gone")) return;
  const notice = element("div", { id: "gone", class: "notice warning", role: "alert" }, element("p", {}, error.message));
  document.querySelector("main").prepend(notice);
}

function apply(fresh) {
  document.getElementById("gone")?.remove();
  const onScreen = [...document.querySelectorAll(".books > li, .add-tag, .changes, #similar")]
    .map((part) => [part, part.getBoundingClientRect().top])
    .filter(([, top]) => top >= 0 && top < innerHeight);
  const became = (before, after) => document.querySelector(before) && fresh.querySelector(after);
  if (became(".welcome", ".books") || became(".books", ".welcome")) return location.reload();
  for (const part of fresh.querySelectorAll("[data-live]")) update(document.getElementById(part.id), part);
  const [list, freshList] = [document, fresh].map((page) => page.querySelector(".books"));
  if (list && freshList) updateRows(list, freshList);
  const [anchor, top] = onScreen.find(([part]) => part.isConnected) ?? [];
  if (anchor && scrollY > 0) scrollBy(0, anchor.getBoundingClientRect().top - top);
  document.dispatchEvent(new Event("refreshed"));
}

export async function refresh() {
  wanted = true;
  if (running) return;
  running = true;
  while (wanted) {
    wanted = postponed = false;
    const started = performance.now();
    try {
      if (document.body.dataset.address) await fetchHtml(document.body.dataset.address).then(apply, showGone);
      await dropDeletedBooks();
      for (const link of document.querySelectorAll(".editing:not(.deleted) .edit-tags")) apply(await fetchHtml(link.href));
    } catch (error) {
      wanted ||= !error.status || error.status >= 500;
      await new Promise((resume) => setTimeout(resume, 2000));
    }
    // A busy server is asked less often.
    await new Promise((resume) => setTimeout(resume, Math.min(2 * (performance.now() - started), 5000)));
  }
  running = false;
}

for (const moment of ["focusout", "selectionchange"]) {
  document.addEventListener(moment, () => postponed && setTimeout(refresh));
}
