// Listens for changes while the page is in view. Every stream starts with the current revision,
// so a page that was hidden or cut off catches up as soon as it connects.
import { refresh } from "./refresh.js";

let version = document.body.dataset.version;
let events;

function listen() {
  events?.close();
  // Browsers allow only six connections to a server, so hidden tabs must not hold one.
  if (document.hidden) return;
  events = new EventSource("/events/");
  events.onmessage = ({ data }) => {
    if (data !== version) refresh();
    version = data;
  };
  // The browser reconnects by itself, except after an error status.
  events.onerror = ({ target }) => target.readyState === EventSource.CLOSED && setTimeout(listen, 5000);
}

if (document.body.dataset.address && document.querySelector("main [data-live], .welcome")) {
  document.addEventListener("visibilitychange", listen);
  addEventListener("online", listen);
  addEventListener("pagehide", () => events?.close());
  addEventListener("pageshow", ({ persisted }) => persisted && listen());
  listen();
}
