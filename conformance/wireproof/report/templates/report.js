const all = (selector) => [...document.querySelectorAll(selector)];
const [search] = all("input[type=search]");

function filter() {
  const shown = all(".filters :checked").map((box) => box.value);
  const query = search.value.trim().toLowerCase();
  for (const rule of all(".rule")) {
    // A query that ends in a dot names a subject.
    const matches = query.endsWith(".") ? rule.id.startsWith(query) : rule.textContent.toLowerCase().includes(query);
    rule.hidden = !(matches && shown.includes(rule.dataset.status));
  }
  document.getElementById("none").hidden = all(".rule").some((rule) => !rule.hidden);
}
all(".filters")[0].addEventListener("input", filter);

for (const button of all("[data-subject]")) {
  button.addEventListener("click", () => {
    search.value = `${button.dataset.subject}.`;
    filter();
    search.focus();
  });
}

for (const finding of all(".finding")) {
  finding.addEventListener("toggle", () => {
    const mark = finding.querySelector("mark");
    if (mark) mark.parentElement.scrollTop = mark.offsetTop - 160;
  });
}

for (const button of all(".curl button")) {
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command); // so that Ctrl-C works where the clipboard is refused
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  });
}
