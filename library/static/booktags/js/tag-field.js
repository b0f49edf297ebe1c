// Shows a form's one-tag-a-line textarea as chips. The textarea stays, hidden, and is what gets sent.
import { element } from "./dom.js";
import { fill, tagInput } from "./tag-input.js";

const lines = (field) => field.value.split(/\r?\n/).filter((line) => line.trim());

function enhance(textarea) {
  const tags = () => lines(textarea);
  const chips = element("ul", { class: "chips" });
  const input = element("input", { type: "text", id: textarea.id, autocomplete: "off", autocapitalize: "off" });

  function update(wanted) {
    textarea.value = [...new Set(wanted)].join("\n");
    showChips();
  }

  function showChips() {
    chips.replaceChildren(...tags().map(chip));
  }

  function chip(tag) {
    const remove = element("button", { type: "button", "aria-label": `Remove ${tag}` }, "×");
    remove.addEventListener("click", () => {
      update(tags().filter((other) => other !== tag));
      input.focus();
    });
    return element("li", { class: "chip" }, element("span", {}, tag), remove);
  }

  function add(typed) {
    update([...tags(), ...typed.map((tag) => tag.trim()).filter(Boolean)]);
    fill(input, "");
  }

  input.setAttribute("aria-describedby", textarea.getAttribute("aria-describedby") ?? "");
  textarea.removeAttribute("id");
  textarea.style.display = "none";
  textarea.after(element("div", { class: "tag-field" }, chips, element("div", { class: "completing" }, input)));
  tagInput(input, textarea.dataset.tagField, add, textarea.name === "remove" ? "remove" : "add");
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing && input.value.trim()) {
      event.preventDefault();
      add([input.value]);
    }
  });
  const suggestions = document.querySelector(`[data-suggestions-for="${input.id}"]`);
  if (suggestions) {
    input.parentElement.after(suggestions);
    suggestions.hidden = false;
    suggestions.addEventListener("click", ({ target }) => {
      if (!target.value) return;
      update([...tags(), target.value]);
      target.remove();
      input.focus();
    });
  }
  textarea.form.addEventListener("submit", () => add([input.value]));
  // After Back, the browser refills the textarea only once this script has run.
  addEventListener("pageshow", showChips);
  showChips();
}

document.querySelectorAll("[data-tag-field]").forEach(enhance);
