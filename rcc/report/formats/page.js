// MLflow previews the page in a sandboxed frame, which may not follow even a link to one of its own parts.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link) return;
  event.preventDefault();
  const target = document.getElementById(link.getAttribute("href").slice(1));
  if (target.tagName === "DETAILS") target.open = true;
  target.scrollIntoView();
});

// A table that is wider than the screen says so.
const widths = new ResizeObserver((entries) => entries.forEach(({ target }) => {
  target.previousElementSibling.classList.toggle("wide", target.scrollWidth > target.clientWidth + 1);
}));
document.querySelectorAll(".scroll").forEach((frame) => widths.observe(frame));

window.addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => { each.open = true; }));
