// Saves a status or stars as they are pressed. The press shows at once, and is taken back if it cannot be saved.
import { dropEarlierUndos, element, fetchHtml } from "./dom.js";
import { refresh } from "./refresh.js";
import { inTurn } from "./tag-editor.js";

const GROUPS = ".marks > [id]";
const form = document.getElementById("marks");
// By group's id: the state last known to be saved, the presses on their way, and when the last was answered.
const saving = new Map();

const stateOf = (group) => [...group.querySelectorAll("button")].map((button) => button.getAttribute("aria-pressed"));

function paint(group, state) {
  group?.querySelectorAll("button").forEach((button, i) => {
    button.name = state[i] === "true" ? "clear" : "set";
    button.setAttribute("aria-pressed", state[i]);
  });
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
    button.focus();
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

document.addEventListener("click", (event) => {
  const button = event.target.closest(".marks button");
  if (!button) return;
  event.preventDefault();
  // A double click, or another press of what is still being saved, must not clear it again.
  if (event.detail < 2 && saving.get(button.parentElement.id)?.presses.at(-1) !== button) save(button, button.name);
});

// The buttons follow a fresh page even while focused, unless that page may be older than the last press.
document.addEventListener("refreshing", ({ detail: { fresh, asked } }) => {
  for (const sent of fresh.querySelectorAll(GROUPS)) {
    const [group, progress] = [document.getElementById(sent.id), saving.get(sent.id)];
    if (!group) continue;
    if (progress?.presses.length || progress?.answered > asked) paint(sent, stateOf(group));
    else paint(group, stateOf(sent));
    group.querySelector("span")?.remove();
    group.append(...sent.cloneNode(true).querySelectorAll("span"));
  }
});
