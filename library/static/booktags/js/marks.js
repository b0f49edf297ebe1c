// Saves a status or stars as they are pressed. The press shows at once, and is taken back if it cannot be saved.
// A list's row comes with one control, its status. It gets the buttons, as a popover, when it is pointed at or focused.
import { dropEarlierUndos, element, fetchHtml } from "./dom.js";
import { refresh } from "./refresh.js";
import { inTurn } from "./tag-editor.js";

const GROUPS = ".marks > [id]";
const form = document.getElementById("marks");
const blank = document.getElementById("blank-marks");
// By group's id: the state last known to be saved, the presses on their way, and when the last was answered.
const saving = new Map();

const stateOf = (group) => [...group.querySelectorAll("button")].map((button) => button.getAttribute("aria-pressed"));
const controlOf = (part) => part.closest(".books > li")?.querySelector(".status");

// The state of a group in a row that has this status control.
function stateFrom(control, group) {
  const rating = Number(control.dataset.rating);
  return [...group.querySelectorAll("button")].map(({ value }) => {
    const mark = value.split(":")[1];
    return mark - 1 < rating && rating < mark ? "mixed" : String(mark === control.value || Number(mark) === rating);
  });
}

function paint(group, state) {
  group.querySelectorAll("button").forEach((button, i) => {
    button.name = state[i] === "true" ? "clear" : "set";
    button.setAttribute("aria-pressed", state[i]);
  });
  const control = group.matches(".statuses") && controlOf(group);
  if (!control) return;
  const pressed = group.querySelector('[aria-pressed="true"]');
  control.value = pressed?.value.split(":")[1] ?? "";
  control.textContent = pressed?.textContent ?? blank.dataset.unset;
}

// Gives the row that this is in its buttons, unless it has them.
export function addMarks(part) {
  const control = controlOf(part);
  if (!control || control.popoverTargetElement) return;
  const book = control.closest("li").id.replace("book-", "");
  const marks = blank.content.firstElementChild.cloneNode(true);
  Object.assign(marks, { id: `marks-${book}`, popover: "auto" }).toggleAttribute("data-kept");
  for (const button of marks.querySelectorAll("button")) button.value = button.value.replace("0", book);
  for (const group of marks.children) {
    group.id = group.id.replace("0", book);
    paint(group, stateFrom(control, group));
  }
  control.type = "button";
  control.setAttribute("popovertarget", marks.id);
  control.after(marks);
}

function noteOf(group) {
  const marks = group.parentElement;
  if (!marks.parentElement.querySelector(":scope > .marked")) marks.after(element("div", { class: "marked", role: "status", "data-kept": "" }));
  return marks.parentElement.querySelector(":scope > .marked");
}

// Stays until it is dismissed, or until the same group is pressed again.
function failure(group, button, action, reason) {
  const what = `${action === "set" ? "Setting" : "Clearing"} “${button.getAttribute("aria-label") ?? button.textContent}”`;
  const [retry, dismiss] = [element("button", {}, "Try again"), element("button", { class: "quiet" }, "Dismiss")];
  const shown = element("div", { class: "failure", role: "alert", "data-group": group.id }, element("span", {}, `${what} is not confirmed. ${reason}`), retry, dismiss);
  shown.addEventListener("click", ({ target }) => {
    if (target !== retry && target !== dismiss) return;
    (button.offsetParent ? button : controlOf(button)).focus();
    shown.remove();
    if (target === retry) save(button, action);
  });
  return shown;
}

function save(button, action) {
  const group = button.parentElement;
  const note = noteOf(group);
  if (!saving.get(group.id)?.presses.length) saving.set(group.id, { saved: stateOf(group), presses: [] });
  const progress = saving.get(group.id);
  const wanted = [...group.querySelectorAll("button")].map((each) => String(each === button && action === "set"));
  const body = new URLSearchParams([...new FormData(form), [action, button.value]]);
  const outcome = element("div", { class: "outcome" }, "Saving…");
  progress.presses.push(button);
  paint(group, wanted);
  note.querySelector(".outcome")?.remove();
  note.append(outcome);

  inTurn(async () => {
    dropEarlierUndos();
    note.querySelector(`[data-group="${group.id}"]`)?.remove();
    try {
      const answer = await fetchHtml(form.action, { method: "POST", body });
      outcome.replaceChildren(...answer.querySelector(".outcome").childNodes);
      progress.saved = wanted;
    } catch (error) {
      outcome.remove();
      note.append(failure(group, button, action, error.message));
    }
    progress.presses.shift();
    progress.answered = performance.now();
    if (!progress.presses.length) paint(group, progress.saved);
    refresh();
  });
}

for (const moment of ["pointerover", "focusin", "click"]) document.addEventListener(moment, ({ target }) => addMarks(target));

// The second click of a double click must not clear the mark, shut the popover, or land on what was under it.
let wasMarking = false;
addEventListener("click", (event) => {
  if (event.detail < 2) wasMarking = event.target.matches(".status, .marks button");
  else if (wasMarking) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

document.addEventListener("click", (event) => {
  const button = event.target.closest(".marks button");
  if (!button) return;
  event.preventDefault();
  button.closest(":popover-open")?.hidePopover();
  // Nor must another press of what is still being saved clear it.
  if (saving.get(button.parentElement.id)?.presses.at(-1) !== button) save(button, button.name);
});

// The buttons follow a fresh page even while focused, unless that page may be older than the last press.
document.addEventListener("refreshing", ({ detail: { fresh, asked } }) => {
  const isAhead = ({ id }) => saving.get(id)?.presses.length || saving.get(id)?.answered > asked;
  for (const marks of document.querySelectorAll(".books .marks")) {
    const sent = fresh.querySelector(`#${marks.closest("li").id} .status`);
    if (!sent) continue;
    for (const group of marks.children) if (!isAhead(group)) paint(group, stateFrom(sent, group));
    sent.replaceWith(controlOf(marks).cloneNode(true)); // So that the refresh leaves the control alone.
  }
  for (const sent of fresh.querySelectorAll(GROUPS)) {
    const group = document.getElementById(sent.id);
    if (!group) continue;
    if (isAhead(group)) paint(sent, stateOf(group));
    else paint(group, stateOf(sent));
    group.querySelector("span")?.remove();
    group.append(...sent.cloneNode(true).querySelectorAll("span"));
  }
});
