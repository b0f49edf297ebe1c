// Swaps in a cover from Open Library once the server has fetched it. Until then, its address gives a blank one.
const BLANK_WIDTH = 2;
const MOST_TRIES = 15;
const awaited = new WeakSet();

async function awaitCover(image) {
  if (image.naturalWidth !== BLANK_WIDTH || awaited.has(image)) return;
  awaited.add(image);
  for (let tries = 1; tries <= MOST_TRIES && image.isConnected; tries++) {
    await new Promise((resume) => setTimeout(resume, 400 * tries));
    const response = await fetch(image.src, { method: "HEAD" }).catch(() => null);
    if (response?.status === 202) continue;
    // Browsers keep an image by its address for as long as the page lasts.
    if (response?.headers.get("Content-Type") === "image/jpeg") image.src += "?fetched";
    return;
  }
}

document.addEventListener("load", ({ target }) => target.matches?.("img[data-cover]") && awaitCover(target), true);
document.querySelectorAll("img[data-cover]").forEach(awaitCover);
