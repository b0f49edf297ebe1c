// A button that copies the box named by data-copy, and then moves on to the one named by data-then.
for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    document.getElementById(button.dataset.copy).select();
    // navigator.clipboard is missing on a home network without HTTPS.
    const isCopied = document.execCommand("copy");
    button.textContent = isCopied ? "Copied" : "Selected: now copy it";
    if (isCopied) document.getElementById(button.dataset.then).focus();
  });
}
