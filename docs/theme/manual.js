// The search engine reads a leading dash as "without", and so would never find an option like --ppo-steps.
const allWordsOf = (option) => option.replace(/-+/g, " +");
const post = Worker.prototype.postMessage;
Worker.prototype.postMessage = function (message, ...rest) {
  const isQuery = typeof message?.data === "string";
  return post.call(this, isQuery ? { ...message, data: message.data.replace(/--\w[\w-]*/g, allWordsOf) } : message, ...rest);
};

// A table that is wider than the page becomes a list of its rows, with each cell under its column's name.
const article = document.querySelector("article"), tables = [...article.querySelectorAll("table:not([class])")];
for (const table of tables) {
  const names = [...table.querySelectorAll("th")].map((cell) => cell.textContent);
  table.querySelectorAll("td").forEach((cell) => { cell.dataset.column = names[cell.cellIndex]; });
}
let width = 0;
new ResizeObserver(() => {
  if (width === article.clientWidth) return;
  width = article.clientWidth;
  for (const table of tables) {
    table.toggleAttribute("data-stacked", false);
    table.toggleAttribute("data-stacked", table.scrollWidth > width + 1);
  }
}).observe(article);
