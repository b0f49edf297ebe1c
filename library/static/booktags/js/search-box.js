// Completes the text before the caret to a tag, a group, an author, a series or a book.
import { complete } from "./completion.js";

const TERM = /(?:(?:@[^\s()":]+:)?\w+:=?)?"(?:\\.|[^"\\])*"?|[^\s()"-][^\s()"]*/g;
const NAMED = /^(title|author|series):=?"?([^"]+)"?$/i;

const beforeCaret = (input) => input.value.slice(0, input.selectionStart);
const isNotATag = (input, term) => new RegExp(`^(AND|OR|NOT)$|^(${input.dataset.terms}|@[^:]+):`).test(term);

// The last three terms, the last two, and the last one: "science fi" may be one tag or a word and a tag.
function endings(input) {
  const before = beforeCaret(input);
  const found = [];
  for (const term of [...before.matchAll(TERM)].slice(-3).reverse()) {
    const text = before.slice(term.index).replace(/^tag:/i, "");
    if (isNotATag(input, term[0]) || (found.length && /["():]/.test(text))) break;
    found.unshift({ start: term.index, text: text.replace(/^(\w+:)?"|"$/g, "$1") });
  }
  return /[\s)]$/.test(before) ? [] : found;
}

// What may be the start of a title or a name: the plain words at the end, or a last term such as author:"le gu
function lastName(input) {
  const before = beforeCaret(input);
  let found;
  if (/\)\s*$/.test(before)) return found;
  for (const term of [...before.matchAll(TERM)].reverse()) {
    const text = before.slice(term.index);
    const [, field, value] = text.match(NAMED) ?? [];
    if (field && !found) return { start: term.index, text: value, field: field.toLowerCase() };
    if (isNotATag(input, term[0]) || /^(tag|my|group):/i.test(term[0]) || /[()]/.test(text)) break;
    if (found && (before[term.index - 1] === "-" || term[0].includes('"'))) break;
    found = { start: term.index, text: text.replaceAll('"', "").trim(), field: "" };
  }
  return found;
}

// The part of the search that a completion replaces.
function replacedBy(input, match) {
  if (!match.tag) return lastName(input);
  const all = endings(input);
  return all.find(({ text }) => match.tag.toLowerCase().includes(text.toLowerCase())) ?? all.at(-1);
}

for (const input of document.querySelectorAll("[data-query-input]")) {
  const typed = () => [...endings(input), lastName(input)].map((part) => part?.text);

  async function ask(_, signal) {
    const { text = "", field = "" } = lastName(input) ?? {};
    const asked = new URLSearchParams([...endings(input).map((ending) => ["q", ending.text]), ["name", text], ["field", field]]);
    const { offers } = await (await fetch(`${input.dataset.offersUrl}?${asked}`, { signal })).json();
    // Beside other terms, a tag's count is not what choosing it gives.
    const rest = (match) => input.value.slice(0, replacedBy(input, match)?.start) + input.value.slice(input.selectionStart);
    return offers.map((match) => (rest(match).trim() ? { ...match, count: undefined } : match));
  }

  complete(input, "Suggestions", ask, typed, (match) => {
    if (match.address) return location.assign(match.address);
    const replaced = replacedBy(input, match);
    if (replaced) input.setRangeText(match.query, replaced.start, input.selectionStart, "end");
    input.form.requestSubmit();
  });
}
