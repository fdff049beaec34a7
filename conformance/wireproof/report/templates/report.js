const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.getElementById("search");
const matches = document.getElementById("matches");
const QUERY = "#?q=";
const items = all("[data-status]");
const texts = new Map();

function textOf(item) {
  if (!texts.has(item)) texts.set(item, item.textContent.toLowerCase());
  return texts.get(item);
}

// Every word must be in the item. A word such as is:fail names a status.
function fits(item, words) {
  return words.every((word) => (word.startsWith("is:") ? item.dataset.status === word.slice(3) : textOf(item).includes(word)));
}

// A rule's own list of exchanges may be cut, so files whose names match bring in the rules that they break.
function rulesOfFiles(found, words) {
  const isNamed = (file) => words.every((word) => file.firstChild.textContent.toLowerCase().includes(word));
  const files = found.filter((item) => item.dataset.status === "file" && isNamed(item));
  return new Set(files.flatMap((file) => file.lastElementChild.textContent.split(" ")));
}

function filter(query) {
  const words = query.toLowerCase().replaceAll("`", "").split(/\s+/).filter(Boolean);
  const isSearching = words.length > 0;
  if (!isSearching && matches.hidden) return;
  const found = items.filter((item) => fits(item, words));
  const rules = rulesOfFiles(found, words);
  const shown = new Set([...found, ...items.filter((item) => rules.has(item.dataset.rule))]);
  for (const item of items) item.hidden = !shown.has(item);
  for (const part of all("main > :is(header, div, section), [data-group]")) {
    part.hidden = isSearching && !part.querySelector("[data-status]:not([hidden])");
  }
  for (const group of all("details[data-group]")) group.open = isSearching;
  matches.hidden = !isSearching;
  matches.textContent = shown.size ? `Results for “${query}”` : `Nothing on this page matches “${query}”.`;
}

function showMarks(within) {
  for (const pane of all(".scroll", within)) {
    const mark = pane.querySelector("mark");
    if (mark) pane.scrollTop += mark.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 2;
  }
}

function followAddress() {
  const { hash } = location;
  search.value = hash.startsWith(QUERY) ? new URLSearchParams(hash.slice(2)).get("q") : "";
  filter(search.value);
  const target = document.querySelector(":target");
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}

search.hidden = false;
search.addEventListener("input", () => {
  filter(search.value);
  const address = QUERY + encodeURIComponent(search.value);
  history[location.hash.startsWith(QUERY) ? "replaceState" : "pushState"](null, "", address);
  scrollTo(0, 0);
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.select();
});
for (const link of all("[data-query]")) link.href = QUERY + link.dataset.query;

addEventListener("hashchange", followAddress);
addEventListener("DOMContentLoaded", () => setTimeout(followAddress));
for (const exchange of all(".whole")) {
  exchange.addEventListener("toggle", () => exchange.querySelector(":target") || showMarks(exchange));
}

for (const button of all(".curl button")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command); // so that Ctrl-C works where the clipboard is refused
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  });
}

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all(":is(.whole, .curl, .sources, #untested details, #files details):not([open])");
  for (const fold of openedForPrint) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of openedForPrint) fold.open = false;
});
