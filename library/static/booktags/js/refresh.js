// Brings the parts of the page marked data-live up to date, leaving alone whatever is in use.
import { fetchHtml } from "./dom.js";

export async function refresh() {
  const fresh = await fetchHtml(location.href).catch(() => null);
  for (const part of fresh?.querySelectorAll("[data-live]") ?? []) {
    const current = document.getElementById(part.id);
    if (current && !current.contains(document.activeElement)) current.replaceChildren(...part.childNodes);
  }
}
