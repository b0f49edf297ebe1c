// Brings the parts of the page marked data-live, and the list of books, up to date.
// It never touches what is being typed in, focused or selected, and keeps the page where it is scrolled to.
import { fetchHtml } from "./dom.js";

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
  if (part && fresh && part.innerHTML !== fresh.innerHTML && !isInUse(part)) part.replaceChildren(...fresh.childNodes);
}

function updateRows(list, fresh) {
  const freshIds = new Set([...fresh.children].map((row) => row.id));
  for (const row of [...list.children]) {
    if (!freshIds.has(row.id) && !row.querySelector(":checked, .outcome") && !isInUse(row)) row.remove();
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
function updateChips(list, fresh) {
  const [chips, freshChips] = [list, fresh].map((each) => [...(each?.querySelectorAll(".chip") ?? [])]);
  const text = (each) => each.map((chip) => chip.textContent).join("\n");
  if (!list || text(chips) === text(freshChips) || chips.some(isInUse)) return;
  chips.forEach((chip) => chip.remove());
  list.prepend(...freshChips);
}

function apply(fresh) {
  const onScreen = [...document.querySelectorAll(".books > li, .add-tag, .changes, #similar")]
    .map((part) => [part, part.getBoundingClientRect().top])
    .filter(([, top]) => top >= 0 && top < innerHeight);
  if (document.querySelector(".welcome") && fresh.querySelector(".books")) return location.reload();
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
    const editors = [...document.querySelectorAll(".books .add-tag")].map((form) => form.action);
    try {
      for (const url of [document.body.dataset.address, ...editors].filter(Boolean)) apply(await fetchHtml(url));
    } catch (error) {
      wanted = !error.status || error.status >= 500;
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
