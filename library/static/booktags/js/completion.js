// A list of matches under an input, following the ARIA combobox pattern.
import { element } from "./dom.js";

let lists = 0;
const nameOf = (match) => match.name ?? match.tag;
const keyOf = (match) => match?.address ?? match?.query;
export const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// `typed()` gives the texts to try completing, best first; `choose(match)` takes the one that was picked.
// `ask` resolves to the matches. Each has a `tag` or a `name`, and may have a `count`, a `detail` and a `group`.
export function complete(input, label, ask, typed, choose) {
  const list = element("div", { id: `completions-${++lists}`, class: "completions", role: "listbox", "aria-label": label });
  let matches = [];
  let active = -1;
  let request;

  // A slow answer keeps the option that the arrow keys have reached meanwhile.
  function show(found) {
    const reached = keyOf(matches[active]);
    matches = found;
    list.replaceChildren(...grouped(found.map(option)));
    list.hidden = !found.length;
    input.setAttribute("aria-expanded", !list.hidden);
    highlight(found.findIndex((match) => keyOf(match) === reached));
  }

  function grouped(rows) {
    return [...new Set(matches.map((match) => match.group))].flatMap((group) => {
      const own = rows.filter((_, index) => matches[index].group === group);
      const heading = element("div", { class: "group-name", "aria-hidden": true }, group);
      return group ? element("div", { role: "group", "aria-label": group }, heading, ...own) : own;
    });
  }

  function option(match, index) {
    const aside = element("span", { class: match.detail ? "detail" : "count" }, match.detail ?? match.count?.toLocaleString("en") ?? "");
    const row = element("div", { id: `${list.id}-${index}`, role: "option" }, element("span", {}, nameOf(match)), aside);
    row.addEventListener("click", () => pick(match));
    return row;
  }

  function highlight(index) {
    active = index;
    const rows = list.querySelectorAll('[role="option"]');
    rows[index]?.scrollIntoView({ block: "nearest" });
    rows.forEach((row, position) => row.setAttribute("aria-selected", position === index));
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", rows[index].id);
  }

  function close() {
    request?.abort();
    show([]);
  }

  function pick(match) {
    close();
    choose(match);
  }

  input.addEventListener("input", async () => {
    const texts = typed().filter(Boolean).map((text) => ["q", text]);
    if (!texts.length) return close();
    request?.abort();
    request = new AbortController();
    highlight(-1);
    // Until the answer comes, the options for earlier letters stay only if they still fit.
    show(matches.filter((match) => texts.some(([, text]) => plain(nameOf(match)).includes(plain(text)))));
    try {
      show(await ask(texts, request.signal));
    } catch {
      // Overtaken by more typing, or the server is away: typing works without the list.
      return;
    }
    input.dispatchEvent(new CustomEvent("completed", { detail: matches }));
  });

  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && matches.length) {
      highlight(((active + 1 + step + matches.length + 1) % (matches.length + 1)) - 1);
    } else if ((event.key === "Enter" || (event.key === "Tab" && !event.shiftKey)) && active >= 0) {
      pick(matches[active]);
    } else if (event.key === "Escape" && matches.length) {
      close();
    } else {
      if (event.key === "Enter") close();
      return;
    }
    event.preventDefault();
    event.stopImmediatePropagation();
  });

  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault());
  input.setAttribute("role", "combobox");
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  input.after(list);
  show([]);
}
