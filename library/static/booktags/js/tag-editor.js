// Saves a book's tags as they are added and removed, on its page and in the list.
import { completeTags } from "./completion.js";
import { element, fetchHtml } from "./dom.js";
import { refresh } from "./refresh.js";

// One after another, so that fast typing is saved in order.
let saving = Promise.resolve();

function enhance(editor) {
  const input = editor.querySelector("[data-tag-input]");
  const outcome = editor.querySelector(".outcome");
  // Failures stay on show while further tags that were typed ahead are being saved.
  let failures = [];
  let waiting = 0;

  async function save(url, body) {
    try {
      const answer = await fetchHtml(url, { method: "POST", body });
      // The Undo button of an earlier message no longer stands for what was done last.
      document.querySelectorAll(".outcome .undo, #messages > *").forEach((old) => old.remove());
      for (const selector of [".chips", ".suggestions", ".outcome"]) {
        const part = editor.querySelector(selector);
        if (part.contains(document.activeElement)) input.focus();
        part.replaceChildren(...answer.querySelector(selector).childNodes);
      }
      outcome.querySelector('[name="next"]')?.setAttribute("value", location.pathname + location.search);
      refresh();
    } catch (error) {
      const tag = body.get("add");
      const about = error.status === 400 && !input.value ? "" : `“${tag ?? body.get("remove")}” is not confirmed. `;
      failures.push(about + error.message);
      input.value ||= tag ?? "";
    }
    if (failures.length) outcome.replaceChildren(failures.join(" "), ...outcome.querySelectorAll(".undo"));
    outcome.classList.toggle("failed", failures.length > 0);
    waiting -= 1;
  }

  editor.addEventListener("submit", (event) => {
    const form = event.target;
    if (outcome.contains(form)) return;
    event.preventDefault();
    const body = new FormData(form, event.submitter);
    form.reset();
    if (!waiting) failures = [];
    waiting += 1;
    saving = saving.then(() => save(form.action, body));
  });

  completeTags(input, document.body.dataset.completeUrl, () => [input.value.trim()], (match) => {
    input.value = match.tag;
    input.form.requestSubmit();
  });
}

// Takes the keys that are pressed while the editor loads, which would otherwise run as shortcuts.
function standIn(chips) {
  const input = element("input", { "aria-label": "Add a tag", placeholder: "Add a tag", autocapitalize: "off" });
  const box = element("div", { class: "stand-in" }, input);
  const entered = [];
  input.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !entered.length) {
      chips.querySelector(".edit-tags").focus();
      box.remove();
    }
    if (event.key !== "Enter" || event.isComposing) return;
    entered.push(input.value);
    input.value = "";
  });
  chips.parentElement.querySelector(".stand-in")?.remove();
  chips.after(box);
  input.focus();
  return { box, typed: () => [...entered, input.value] };
}

async function openInList(link) {
  const chips = link.closest(".chips");
  const early = standIn(chips);
  const editor = await fetchHtml(link.href).then((page) => page.querySelector(".tag-editor"), () => null);
  if (!early.box.isConnected) return;
  if (!editor) {
    // The page behind the link says what is wrong, but going there would lose what was typed.
    const typed = early.typed().filter(Boolean).join(", ");
    if (!typed) return location.assign(link.href);
    return early.box.replaceChildren(element("p", { role: "alert" }, `The editor did not open, so this was not saved: ${typed}`));
  }
  const input = editor.querySelector("[data-tag-input]");
  const done = Object.assign(document.createElement("button"), { type: "button", textContent: "Done", className: "quiet" });

  async function close() {
    await saving;
    const current = [...editor.querySelector(".chips").children];
    current.forEach((chip) => chip.querySelector("button").remove());
    chips.replaceChildren(...current, link.parentElement);
    const outcome = editor.querySelector(".outcome");
    editor.replaceWith(chips, ...(outcome.querySelector(".undo") ? [outcome] : []));
    link.focus();
  }

  chips.parentElement.querySelector(".outcome")?.remove();
  chips.replaceWith(editor);
  enhance(editor);
  input.form.append(done);
  done.addEventListener("click", () => {
    if (input.value.trim()) input.form.requestSubmit();
    saving.then(() => input.value.trim() || close());
  });
  editor.addEventListener("keydown", (event) => event.key === "Escape" && close());
  const typed = early.typed();
  const unfinished = typed.pop();
  for (const tag of typed.filter((each) => each.trim())) {
    input.value = tag;
    input.form.requestSubmit();
  }
  input.value = unfinished;
  if (early.box.contains(document.activeElement)) input.focus();
  early.box.remove();
}

document.querySelectorAll(".tag-editor").forEach(enhance);
document.addEventListener("click", (event) => {
  const link = event.target.closest(".edit-tags");
  if (!link || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  openInList(link);
});

for (const input of document.querySelectorAll("[data-one-tag]")) {
  completeTags(input, document.body.dataset.completeUrl, () => [input.value.trim()], (match) => (input.value = match.tag));
}
