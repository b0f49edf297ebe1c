export function element(name, attributes = {}, ...children) {
  const made = document.createElement(name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, value);
  made.append(...children);
  return made;
}

// Resolves to the page or fragment that came back, or fails with a sentence fit to show.
export async function fetchHtml(url, options = {}) {
  const response = await fetch(url, { headers: { "X-Requested-With": "fetch" }, ...options }).catch(() => {
    throw new Error("Booktags cannot be reached.");
  });
  if (response.redirected && new URL(response.url).pathname === "/accounts/login/") {
    throw Object.assign(new Error("You are signed out."), { status: 403 });
  }
  const text = await response.text();
  if (!response.ok) {
    const plain = response.headers.get("Content-Type")?.startsWith("text/plain");
    throw Object.assign(new Error(plain ? text : "Something went wrong."), { status: response.status });
  }
  return new DOMParser().parseFromString(text, "text/html");
}
