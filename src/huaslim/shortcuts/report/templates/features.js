
const PAGE = 50;
let limit = PAGE;
let order = null;

const percent = (share) => `${Math.round(100 * share)}%`;
// Chinese phrases are stored with spaces between their words, and typed without.
const plain = (text) => text.toLowerCase().replace(/\s+/g, "");
for (const each of data.features) each.keys = [each.name.replace(/ in text_[ab]$/, ""), each.group].map(plain);

function closeness({keys: [name, group]}, wanted) {
  return [name === wanted, name.startsWith(wanted), name.includes(wanted), group.includes(wanted)].indexOf(true);
}

function compare(a, b) {
  const [x, y] = [a[order.key], b[order.key]];
  if (x === null || y === null) return (x === null) - (y === null);
  return order.sign * (typeof x === "string" ? x.localeCompare(y) : y - x);
}

function examplesOf(each) {
  const quotes = each.examples.map(([label, before, feature, after]) => make("blockquote", {},
    make("small", {}, make("bdi", {}, label)),
    make("p", {className: "text", dir: "auto"}, before, make("mark", {}, feature), after)));
  const why = make("p", {className: "soft"}, `Why this verdict: ${each.reason}.`);
  return make("tr", {className: "examples"}, make("td", {colSpan: 7}, why, ...quotes));
}

function rowOf(each) {
  const open = make("button", {className: "link", ariaExpanded: "false"}, make("bdi", {}, each.name));
  const group = each.group === each.name ? "" : make("small", {}, make("bdi", {}, each.group));
  const cells = [
    [open, group], [make("bdi", {}, each.label)], [each.rows.toLocaleString("en")],
    [percent(each.share), make("small", {}, `${percent(each.prior)} of all rows`)],
    [each.cost ?? "not tested"], [each.verdict], [marker(each.mark)],
  ];
  const titles = ["", "points to", "rows", "with that label", "cost", "", ""];
  const row = make("tr", {}, ...cells.map((parts, place) => make("td", {title: titles[place]}, ...parts)));
  open.onclick = () => {
    open.ariaExpanded = open.ariaExpanded === "false";
    if (open.ariaExpanded === "true") row.after(examplesOf(each));
    else row.nextSibling.remove();
  };
  return row;
}

function showFeatures() {
  const wanted = plain(byId("search").value);
  const found = data.features.filter((each) => closeness(each, wanted) >= 0);
  if (order) found.sort(compare);
  // Sorting is stable, so the chosen order holds among matches that are as close.
  if (wanted) found.sort((a, b) => closeness(a, wanted) - closeness(b, wanted));
  byId("rows").replaceChildren(...found.slice(0, limit).map(rowOf));
  byId("found").textContent = `${Math.min(limit, found.length)} of ${found.length.toLocaleString("en")} shown.`;
  byId("more").hidden = found.length <= limit;
  showMarks();
}

byId("search").oninput = () => { limit = PAGE; showFeatures(); };
byId("more").onclick = () => { limit += 4 * PAGE; showFeatures(); };
for (const button of document.querySelectorAll("[data-sort]")) {
  button.onclick = () => {
    order = {key: button.dataset.sort, sign: order?.key === button.dataset.sort ? -order.sign : 1};
    showFeatures();
  };
}
showFeatures();
loadMarks();
