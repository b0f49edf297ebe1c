// Brings the parts of the page marked data-live, and the list of books, up to date.
// It never touches what is being typed in, focused or selected, and keeps the page where it is scrolled to.
import { element, fetchHtml } from "./dom.js";
import { isSendingAForm } from "./once.js";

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
  if (!part || part.innerHTML === fresh.innerHTML) return;
  // A link keeps the focus after Back, which is no reason to go on showing a book that has gone.
  const lostABook = [...part.querySelectorAll("a.title, a.caption")].some((link) => !fresh.querySelector(`[href="${link.pathname}"]`));
  if (lostABook || !isInUse(part)) part.replaceChildren(...fresh.childNodes);
}

// Gives an element the contents of its fresh copy, whatever their markup. A child with the same id, or else the same tag
// and attributes, stays in place with its focus and state. So does one marked data-kept, which the server did not send.
export function morph(part, fresh) {
  if (part.isEqualNode(fresh)) return;
  const sent = [...fresh.childNodes];
  const changed = [...part.children].filter((child) => !sent.some((node) => node.isEqualNode(child)));
  let later = [...part.children];
  const kept = sent.map((node) => {
    if (node.id) return part.children.namedItem(node.id);
    const isAlike = (child) => changed.includes(child) && child.cloneNode().isEqualNode(node.cloneNode());
    const match = later.find((child) => child.isEqualNode(node)) ?? later.find(isAlike);
    later = later.slice(later.indexOf(match) + 1);
    return match;
  });
  const stale = [...part.childNodes].filter((node) => !kept.includes(node) && !node.matches?.("[data-kept]"));
  if (stale.some((node) => node.data?.trim() !== "" && isInUse(node))) return;
  stale.forEach((node) => node.remove());
  sent.forEach((node, i) => (kept[i] ? morph(kept[i], node) : part.insertBefore(node, kept.slice(i).find(Boolean) ?? null)));
}

function updateRows(list, fresh) {
  list.className = fresh.className; // Another tab may have chosen another layout.
  for (const row of list.children) {
    const isUnmatched = row.classList.toggle("unmatched", !fresh.children.namedItem(row.id));
    if (!isUnmatched) row.classList.remove("deleted");
    row.toggleAttribute("data-kept", isUnmatched && (row.matches(".editing, :has(:checked, .outcome:not(:empty), .failure)") || isInUse(row)));
  }
  morph(list, fresh);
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

function apply(fresh, asked) {
  document.dispatchEvent(new CustomEvent("refreshing", { detail: { fresh, asked } }));
  document.getElementById("gone")?.remove();
  const onScreen = [...document.querySelectorAll(".books > li, .add-tag, .changes, #similar")]
    .map((part) => [part, part.getBoundingClientRect().top])
    .filter(([, top]) => top >= 0 && top < innerHeight);
  const became = (before, after) => document.querySelector(before) && fresh.querySelector(after);
  // Reloading would cancel a form's own answer, with its message and its Undo.
  if (became(".welcome", ".books") || became(".books", ".welcome")) return isSendingAForm() || location.reload();
  for (const part of fresh.querySelectorAll("[data-live]")) update(document.getElementById(part.id), part);
  const [list, freshList] = [document, fresh].map((page) => page.querySelector(".books"));
  if (list && freshList) updateRows(list, freshList);
  const [anchor, top] = onScreen.find(([part]) => part.isConnected) ?? [];
  // At the top of the page, what appears may push the rest down, unless that is being used.
  if (anchor && (scrollY > 0 || list?.matches(":hover, :focus-within"))) scrollBy(0, anchor.getBoundingClientRect().top - top);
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
      if (document.body.dataset.address) await fetchHtml(document.body.dataset.address).then((fresh) => apply(fresh, started), showGone);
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
