// Adds books without leaving the page. A scanner types the next ISBN before the last is answered,
// so scans wait in a queue, which outlasts a reload, and are sent one at a time.
import { element, fetchHtml } from "./dom.js";
import { refresh } from "./refresh.js";

const STORED = "unsent-scans";
const LIKE_AN_ISBN = /^(97[89]\d{10}(\d{2}|\d{5})?|\d{9}[\dX])$/i;
const form = document.getElementById("scan");
const box = document.getElementById("typed");
const unsent = []; // { label, fields, row, hasFailed }
let sending = false;

function store() {
  const typed = unsent.filter(({ fields }) => fields.typed).map(({ label, fields }) => ({ label, fields }));
  sessionStorage.setItem(STORED, JSON.stringify(typed));
}

function drop(scan) {
  unsent.splice(unsent.indexOf(scan), 1);
  scan.row.remove();
  store();
}

function enqueue(label, fields) {
  const scan = { label, fields: { tags: form.elements.tags.value, ...fields }, row: element("li", {}, `${label}…`) };
  unsent.push(scan);
  document.getElementById("unsent-scans").prepend(scan.row);
  store();
  sendAll();
}

async function sendAll() {
  if (sending) return;
  sending = true;
  for (let scan; (scan = unsent.find(({ hasFailed }) => !hasFailed)); ) {
    const body = new FormData();
    body.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
    for (const [name, value] of Object.entries(scan.fields)) body.set(name, value);
    try {
      show(await fetchHtml(form.action, { method: "POST", body }), scan);
      drop(scan);
    } catch (error) {
      fail(scan, error);
    }
  }
  sending = false;
}

function show(answer, { fields }) {
  const run = answer.getElementById("run");
  const choices = document.getElementById("choices");
  // Choices stay through other scans, until one is taken or another search is made.
  if (choices && !fields.choice && !run.querySelector("#choices")) run.prepend(choices);
  document.getElementById("run").replaceWith(run);
  document.getElementById("scan-error")?.remove();
  const messages = answer.querySelectorAll("#messages > *");
  if (messages.length) document.getElementById("messages").replaceChildren(...messages);
  document.getElementById("scan-status").textContent = fields.give ? "Tagged." : run.querySelector("[data-said]")?.textContent;
  if (fields.photo) run.querySelector(".scanned")?.scrollIntoView({ block: "nearest" });
  form.action = document.body.dataset.address = run.dataset.address;
  history.replaceState(null, "", form.action);
  // A refresh that is under way has the old address, and would put back the cards as they were.
  if (run.querySelector(".scanned[data-live]")) refresh();
}

function fail(scan, error) {
  const button = (name, act) => {
    const made = element("button", { type: "button" }, name);
    made.addEventListener("click", () => {
      drop(scan);
      act?.();
      box.focus();
    });
    return made;
  };
  const { typed } = scan.fields;
  const isRefused = error.status === 400;
  const retry = isRefused ? typed && button("Edit", () => (box.value = typed)) : button("Try again", () => enqueue(scan.label, scan.fields));
  const said = element("span", { role: "alert" }, isRefused ? error.message : `${scan.label}: ${error.message}`);
  scan.hasFailed = true;
  scan.row.className = "failure";
  scan.row.replaceChildren(said, retry || "", button("Dismiss"));
}

function submit(event) {
  const { submitter } = event;
  if (submitter?.id === "add-list") return;
  event.preventDefault();
  if (submitter?.name) {
    enqueue("Saving", { [submitter.name]: submitter.value });
  } else if (box.value.trim()) {
    enqueue(box.value.trim(), { typed: box.value.trim() });
    box.value = "";
  }
  // On a phone, the keyboard would cover the book.
  if (matchMedia("(pointer: fine)").matches) box.focus({ preventScroll: true });
  else box.blur();
}

// A scanner types wherever the focus was left: on a button, or in the field for tags.
function catchStrayScan(event) {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (/^\d$/.test(key) && !target.matches('textarea, input:not([type="file"])')) {
    event.stopPropagation();
    box.focus();
  } else if (key === "Enter" && target.id === "id_tags" && LIKE_AN_ISBN.test(target.value)) {
    event.preventDefault();
    event.stopPropagation();
    enqueue(target.value, { typed: target.value });
    target.value = "";
    box.focus();
  }
}

if (form) {
  // On the document, so that the field for tags has taken in its last word first.
  document.addEventListener("submit", (event) => event.target === form && submit(event));
  addEventListener("keydown", catchStrayScan, true);
  form.elements.photo.addEventListener("change", ({ target }) => {
    form.requestSubmit();
    for (const photo of target.files) enqueue("Reading the photo", { photo });
    target.value = "";
  });
  for (const { label, fields } of JSON.parse(sessionStorage.getItem(STORED) ?? "[]")) enqueue(label, fields);
  // A look-up that fails changes no book, so no event tells of it.
  setInterval(() => !document.hidden && document.querySelector("#last-list [data-looking-up]") && refresh(), 2000);
  form.classList.add("scripted");
}
