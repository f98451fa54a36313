const table = document.getElementById("shortcuts");
if (table) {
  const findings = [...table.tBodies];
  const search = document.getElementById("search");
  const more = document.getElementById("more");
  let most = 20;

  const show = () => {
    const wanted = search.value.trim().toLowerCase();
    const matches = findings.filter((body) => body.dataset.search.includes(wanted));
    const shown = new Set(matches.slice(0, most));
    for (const body of findings) body.hidden = !shown.has(body);
    more.hidden = matches.length <= most;
    more.textContent = `Show all ${matches.length}`;
  };
  search.addEventListener("input", show);
  more.addEventListener("click", () => { most = Infinity; show(); });

  const headers = [...table.tHead.rows[1].cells];
  headers.forEach((header, column) => header.firstElementChild.addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const cell = (body) => body.rows[0].cells[column];
    findings.sort((first, second) => {
      const [a, b] = [cell(first), cell(second)];
      if (a.dataset.value === undefined) return sign * a.textContent.localeCompare(b.textContent);
      const [x, y] = [Number(a.dataset.value), Number(b.dataset.value)];
      return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);  // unknown values last
    });
    table.append(...findings);
    show();
  }));

  for (const button of table.querySelectorAll(".feature button")) {
    button.addEventListener("click", () => {
      const row = button.closest("tbody").rows[1];
      row.hidden = !row.hidden;
      button.setAttribute("aria-expanded", !row.hidden);
    });
  }
  show();
}
