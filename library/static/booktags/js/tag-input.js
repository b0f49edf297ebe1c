// A box for one tag's name. Tab fills in a completion, and a note says what Enter will do.
import { complete, plain } from "./completion.js";
import { element } from "./dom.js";

const COMMA = /(?<!\d),|,(?!\d)|[，、،]/; // but not that of 20,000
// What a reader adds or removes is a status or a private tag, with or without "my:".
const isOwnOnly = "ownTagsOnly" in document.body.dataset;
const kindOf = (text) => (isOwnOnly || /^my:/i.test(text) ? "private tag" : "tag");
const IF_NEW = { add: (kind) => `Enter creates a new ${kind}.`, remove: (kind) => `No book has this ${kind}.` };
const partsOf = (text) => [...new Set(text.split(COMMA).map((part) => part.trim()).filter(Boolean))];

// The tag that starts with the text, or else has a word that does. The name of a tag is complete already.
function completionOf(text, tags) {
  const start = plain(text);
  if (tags.some((tag) => tag.toLowerCase() === text.toLowerCase())) return undefined;
  return tags.find((tag) => plain(tag).startsWith(start)) ?? tags.find((tag) => plain(tag).replaceAll(/[-:]/g, " ").includes(` ${start}`));
}

// Sets the text as if it had been typed.
export function fill(input, text) {
  input.value = text;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

// `take(tags)` gets a chosen completion, or the parts of a split. `action` is add or remove; without one there is no note.
export function tagInput(input, url, take, action) {
  const typed = () => input.value.trim();
  const verdict = element("span", { "aria-live": "polite" });
  const byTab = element("span", { class: "by-tab" });
  const split = element("button", { type: "button" });
  const note = element("div", { class: "tag-note" }, verdict, byTab, split);
  let answer; // the last one, which may be for fewer letters than there are now

  const isKnown = () => answer?.text === typed() && answer.exact;
  const completion = () => (answer && !isKnown() ? completionOf(typed(), answer.tags) : undefined);

  function showNote() {
    if (!typed()) answer = undefined;
    const parts = partsOf(typed());
    const sentence = isKnown() ? `Enter ${action}s “${answer.exact}”.` : answer && !answer.exact ? IF_NEW[action]?.(kindOf(typed())) : "";
    if (action && verdict.textContent !== sentence) verdict.textContent = sentence;
    verdict.classList.toggle("new", !isKnown());
    byTab.textContent = completion() ? `Tab completes “${completion()}”.` : "";
    split.textContent = `Split into ${new Intl.ListFormat("en").format(parts.map((part) => `“${part}”`))}`;
    split.hidden = parts.length < 2 || isKnown();
    note.hidden = !typed();
  }

  // Tab only changes the text, and only to what is on show. With nothing to complete, it moves on as ever.
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Tab" || event.shiftKey || event.isComposing || input.getAttribute("aria-expanded") !== "true") return;
    const reached = document.getElementById(input.getAttribute("aria-activedescendant"))?.firstChild.textContent;
    const tag = reached ?? completion();
    event.stopImmediatePropagation();
    if (!tag || tag === input.value) return;
    event.preventDefault();
    fill(input, tag);
  });
  input.addEventListener("input", showNote);
  input.addEventListener("completed", ({ detail }) => {
    answer = { text: typed(), tags: detail.map(({ tag }) => tag), exact: detail.find(({ exact }) => exact)?.tag };
    showNote();
  });
  split.addEventListener("click", () => {
    input.focus();
    take(partsOf(typed()));
  });
  if (action) input.after(note);
  const only = isOwnOnly && action ? "&own" : "";
  const ask = async (texts, signal) => (await (await fetch(`${url}?${new URLSearchParams(texts)}${only}`, { signal })).json()).tags;
  complete(input, "Tags", ask, () => [typed()], ({ tag }) => take([tag]));
  showNote();
}
