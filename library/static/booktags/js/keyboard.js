// Single-key shortcuts. Each one presses a control that is on the page anyway.
import { addMarks } from "./marks.js";
import { afterSaving } from "./tag-editor.js";

const find = (selector) => document.querySelector(selector);
const ROWS = ".books > li, [data-row]";
const currentRow = () => document.activeElement.closest(ROWS);

function move(step) {
  const rows = [...document.querySelectorAll(ROWS)];
  const next = rows[currentRow() ? rows.indexOf(currentRow()) + step : 0];
  next?.querySelector("[data-row] input, a.title").focus();
  next?.scrollIntoView({ block: "nearest" });
}

function search() {
  const box = find('[type="search"]');
  if (box) box.select();
  else location.assign("/#search");
}

function tag() {
  if (find(".inbox")) return find(".inbox .tag-field input").focus();
  const place = currentRow() ?? find(".book");
  place?.querySelector("[data-tag-input]")?.focus();
  place?.querySelector(".edit-tags")?.click();
}

const mark = (value) => (event) => {
  addMarks(document.activeElement); // Back may have put the focus in a row before any script ran.
  if (!event.repeat) (currentRow() ?? find(".book"))?.querySelector(`.marks [value$=":${value}"]`)?.click();
};

const press = ({ key, repeat }) => repeat || find(`[data-key="${key}"]`)?.click();
const tickAll = () => find(`[data-tick="${find("[data-row] input:not(:checked)") ? "all" : "none"}"]`)?.click();

const SHORTCUTS = {
  ...Object.fromEntries([1, 2, 3, 4, 5].map((stars) => [stars, mark(stars)])),
  w: mark("to-read"),
  c: mark("currently-reading"),
  f: mark("read"),
  p: mark("paused"),
  g: mark("did-not-finish"),
  "/": search,
  j: () => move(1),
  k: () => move(-1),
  x: () => currentRow()?.querySelector('[type="checkbox"]')?.click(),
  X: tickAll,
  a: press,
  A: press,
  s: press,
  n: press,
  t: tag,
  b: () => find("#picked:not([hidden]) [formaction]")?.click(),
  r: () => (find("main [data-random]") ?? find("[data-random]"))?.click(),
  u: () => afterSaving(() => (find(".outcome .undo button") ?? find("#messages .undo button"))?.click()),
  "?": () => find("#keys").togglePopover(),
};

document.addEventListener("keydown", (event) => {
  if (event.target.matches('textarea, select, input:not([type="checkbox"])')) {
    if (event.key === "Escape" && !event.target.closest(".books")) event.target.blur();
  } else if (SHORTCUTS[event.key] && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    SHORTCUTS[event.key](event);
  }
});

if (location.hash === "#search") find('[type="search"]')?.focus();
