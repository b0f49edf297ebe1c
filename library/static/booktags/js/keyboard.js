// Single-key shortcuts. Each one presses a control that is on the page anyway.
import { afterSaving } from "./tag-editor.js";

const find = (selector) => document.querySelector(selector);
const currentRow = () => document.activeElement.closest(".books > li");

function move(step) {
  const rows = [...document.querySelectorAll(".books > li")];
  const next = rows[currentRow() ? rows.indexOf(currentRow()) + step : 0];
  next?.querySelector(".title").focus();
  next?.scrollIntoView({ block: "nearest" });
}

function search() {
  const box = find('[type="search"]');
  if (box) box.select();
  else location.assign("/#search");
}

function tag() {
  const place = currentRow() ?? find(".book");
  place?.querySelector("[data-tag-input]")?.focus();
  place?.querySelector(".edit-tags")?.click();
}

const mark = (value) => (event) => event.repeat || (currentRow() ?? find(".book"))?.querySelector(`.marks [value$=":${value}"]`)?.click();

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
  x: () => currentRow()?.querySelector('[name="book"]').click(),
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
