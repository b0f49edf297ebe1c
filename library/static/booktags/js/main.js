import "./copying.js";
import "./covers.js";
import "./importing.js";
import "./job-progress.js";
import "./keyboard.js";
import "./live.js";
import "./marks.js";
import "./model-status.js";
import "./once.js";
import "./proposals.js";
import "./ranges.js";
import "./scanning.js";
import "./search-box.js";
import "./selection.js";
import "./sorting.js";
import "./tag-editor.js";
import "./tag-field.js";
import "./tag-finder.js";
import "./tag-selection.js";
import "./unsaved.js";
import "./working.js";

const OPEN_MENUS = ".menu[open], .cover > [open]";

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit-on-change]")) target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(OPEN_MENUS)) menu.open = menu.contains(target);
});

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") for (const menu of document.querySelectorAll(OPEN_MENUS)) menu.open = false;
});

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  }
}

document.addEventListener("refreshed", showLocalTimes);
showLocalTimes();

// The server did not count this page as a visit when it was prefetched.
if (performance.getEntriesByType("navigation")[0]?.deliveryType === "navigational-prefetch") fetch(location.href);
