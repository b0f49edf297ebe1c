// Saves a book's tags as they are added and removed, on its page and in the list.
// An editor opens and closes without asking the server, so where a key goes never depends on when an answer arrives.
import { dropEarlierUndos, element, fetchHtml } from "./dom.js";
import { morph, refresh } from "./refresh.js";
import { fill, tagInput } from "./tag-input.js";

// Requests go one after another, so that fast typing is saved in order.
let queue = Promise.resolve();
let unsaved = 0;

export const afterSaving = (work) => queue.then(work);

// Runs a save, which shows its own failure, after those before it.
export function inTurn(save) {
  unsaved += 1;
  queue = queue.then(save).finally(() => (unsaved -= 1));
}

const chipsOf = (row) => [...row.querySelectorAll("p.chips > .chip")];

function show(editor, answer, selectors) {
  for (const selector of selectors) {
    const part = editor.querySelector(selector);
    const focused = part.contains(document.activeElement) && document.activeElement;
    part.replaceChildren(...answer.querySelector(selector).cloneNode(true).childNodes);
    const successor = focused && [...part.querySelectorAll("a, button")].find((each) => each.isEqualNode(focused));
    if (focused) (successor ?? editor.querySelector("[data-tag-input]")).focus();
  }
  const inRow = editor.parentElement.querySelector(":scope > .chips");
  if (!inRow) return;
  const links = [...answer.querySelectorAll(".chip")].map((chip) => Object.assign(chip.querySelector("a"), { className: chip.className }));
  morph(inRow, element("p", {}, ...links));
}

// Stays until it is dismissed or the same edit is sent again, even if the editor is closed.
function failure(action, tags, reason) {
  return element("form", { class: "failure", role: "alert", "data-tags": tags.join("\n") },
    element("span", {}, `${action === "add" ? "Adding" : "Removing"} “${tags.join("” and “")}” is not confirmed. ${reason}`),
    ...tags.map((tag) => element("input", { type: "hidden", name: action, value: tag })),
    element("button", {}, "Try again"),
    element("button", { type: "reset", class: "quiet" }, "Dismiss"));
}

function enhance(editor, url) {
  const input = editor.querySelector("[data-tag-input]");
  const outcome = editor.querySelector(".outcome");

  async function save(action, tags) {
    dropEarlierUndos();
    const body = new URLSearchParams([...tags.map((tag) => [action, tag]), ["csrfmiddlewaretoken", input.form.csrfmiddlewaretoken.value]]);
    try {
      show(editor, await fetchHtml(url, { method: "POST", body }), [".chips", ".guesses", ".suggestions", ".outcome"]);
      outcome.querySelector('[name="next"]')?.setAttribute("value", location.pathname + location.search);
      refresh();
    } catch (error) {
      outcome.replaceChildren();
      editor.append(failure(action, tags, error.message));
      if (action === "add" && input.matches(":focus") && !input.value) {
        input.value = tags.join(", ");
        input.select(); // So that the next tag replaces it.
      }
    }
  }

  function send(action, tags) {
    for (const retry of editor.querySelectorAll(".failure")) if (retry.dataset.tags === tags.join("\n")) retry.reset();
    if (editor.contains(document.activeElement)) input.focus();
    outcome.replaceChildren("Saving…");
    inTurn(() => save(action, tags));
  }

  editor.addEventListener("submit", (event) => {
    if (outcome.contains(event.target)) return;
    event.preventDefault();
    const fields = new FormData(event.target, event.submitter);
    const action = fields.has("add") ? "add" : "remove";
    if (event.target === input.form) fill(input, "");
    send(action, fields.getAll(action));
  });

  editor.addEventListener("reset", ({ target }) => {
    if (!target.matches(".failure")) return;
    if (target.contains(document.activeElement)) (input.offsetParent ? input : editor.parentElement.querySelector(".edit-tags")).focus();
    target.remove();
  });

  function add(tags) {
    fill(input, "");
    send("add", tags);
  }

  tagInput(input, document.body.dataset.completeUrl, add, "add");
}

// Once closed, it stays in its row to show how its saves turn out.
function addEditor(row, link) {
  const editor = document.getElementById("blank-editor").content.firstElementChild.cloneNode(true);
  const input = editor.querySelector("[data-tag-input]");

  function close() {
    fill(input, "");
    row.classList.remove("editing");
    link.focus();
  }

  editor.toggleAttribute("data-kept");
  editor.querySelector(".chips").id = row.id.replace("book", "tags");
  editor.querySelector("[data-done]").addEventListener("click", () => {
    if (input.value.trim()) input.form.requestSubmit();
    close();
  });
  // Ahead of the completions, which may or may not have arrived, unless one of them has been chosen.
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.isComposing && !input.hasAttribute("aria-activedescendant")) close();
  }, { capture: true });
  link.after(editor);
  enhance(editor, link.href);
  return editor;
}

function openInList(link) {
  const row = link.closest(".books > li");
  const editor = row.querySelector(".tag-editor") ?? addEditor(row, link);
  editor.querySelector(".chips").replaceChildren(...chipsOf(row).map((chip) => element("li", {}, chip.cloneNode(true))));
  row.classList.add("editing");
  editor.querySelector("[data-tag-input]").focus();
  // Tags can be added while the × buttons and the suggestions load.
  queue = queue
    .then(async () => row.matches(".editing") && show(editor, await fetchHtml(link.href), [".chips", ".guesses", ".suggestions"]))
    .catch((error) => editor.querySelector(".suggestions").replaceChildren(element("span", { class: "hint" }, error.message)));
}

for (const editor of document.querySelectorAll(".tag-editor")) enhance(editor, editor.querySelector("form").action);
document.addEventListener("click", (event) => {
  const link = event.target.closest(".edit-tags");
  if (!link || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  openInList(link);
});
// A row that has been edited goes on showing the tags that a fresh page folds away, so that none seems lost.
document.addEventListener("refreshing", ({ detail: { fresh } }) => {
  for (const row of document.querySelectorAll(".books > li:has(.tag-editor)")) {
    const shown = new Map(chipsOf(row).map((chip) => [(chip.querySelector(".private") ? "my:" : "") + chip.textContent, chip]));
    const more = fresh.querySelector(`#${row.id} .more`);
    const rest = more?.title.split("\n").map((tag) => shown.get(tag)?.cloneNode(true));
    if (rest?.every(Boolean)) more.replaceWith(...rest);
  }
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

for (const input of document.querySelectorAll("[data-one-tag]")) {
  tagInput(input, document.body.dataset.completeUrl, ([tag]) => (input.value = tag));
}
