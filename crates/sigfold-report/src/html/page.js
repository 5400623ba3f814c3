"use strict";

const collator = new Intl.Collator("en", { numeric: true });

function compare(a, b) {
  if (a.classList.contains("text")) return collator.compare(a.textContent, b.textContent);
  const [x, y] = [a, b].map((cell) => Number((cell.title || cell.textContent).replace("inf", "Infinity")));
  return (x > y) - (x < y);
}

// Missing values stay at the bottom in both directions.
function sortBy(header) {
  const table = header.closest("table");
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const cells = Array.from(table.tBodies[0].rows, (row) => row.cells[header.cellIndex]);
  const missing = (cell) => cell.classList.contains("missing");
  cells.sort((a, b) => (missing(a) || missing(b) ? missing(a) - missing(b) : sign * compare(a, b)));
  table.tBodies[0].append(...cells.map((cell) => cell.parentNode));
}

for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => sortBy(header));
}

for (const input of document.querySelectorAll(".table input")) {
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of input.closest("figure").querySelector("tbody").rows) {
      const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
}

// Figures are saved from the page itself, which then works without its folder.
for (const link of document.querySelectorAll("a.svg")) {
  const copy = link.closest("figure").querySelector("svg").cloneNode(true);
  const style = copy.appendChild(document.createElementNS(copy.namespaceURI, "style"));
  style.textContent = document.getElementById("embedded-font").textContent;
  const svg = new XMLSerializer().serializeToString(copy);
  link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
}
