import "./importing.js";
import "./keyboard.js";
import "./live.js";
import "./marks.js";
import "./once.js";
import "./search-box.js";
import "./selection.js";
import "./tag-editor.js";
import "./tag-field.js";

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit-on-change]")) target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  }
}

document.addEventListener("refreshed", showLocalTimes);
showLocalTimes();
