
const PAGE = 50;
let limit = PAGE;
let order = null;

const headers = [...document.querySelectorAll("[data-sort]")];
// Chinese phrases are stored with spaces between their words, and typed without.
const plain = (text) => text.toLowerCase().replace(/\s+/g, "");
for (const each of data.features) each.keys = [each.name.replace(/ in text_[ab]$/, ""), each.group].map(plain);

function closeness({keys: [name, group]}, wanted) {
  return [name === wanted, name.startsWith(wanted), name.includes(wanted), group.includes(wanted)].indexOf(true);
}

function compare(a, b) {
  const [x, y] = [a, b].map((each) => order.key === "outcome" ? outcomeOf(each) : each[order.key]);
  if (!x && x !== 0 || !y && y !== 0) return !x - !y;
  return order.sign * (typeof x === "string" ? x.localeCompare(y) : y - x);
}

function examplesOf(each) {
  const quotes = each.examples.map(([label, before, feature, after]) => make("blockquote", {},
    make("small", {}, make("bdi", {}, label)),
    make("p", {className: "text", dir: "auto"}, before, make("mark", {}, feature), after)));
  const why = make("p", {className: "soft"}, `Why this verdict: ${each.reason}.`);
  return make("tr", {className: "examples"}, make("td", {colSpan: headers.length}, why, ...quotes));
}

function rowOf(each) {
  const open = make("button", {className: "link", ariaExpanded: "false"}, make("bdi", {}, each.name));
  const group = each.group === each.name ? "" : make("small", {}, make("bdi", {}, each.group));
  const cells = {
    name: [open, group],
    label: [make("bdi", {}, each.label)],
    rows: [each.rows.toLocaleString("en")],
    share: [each.shown.share, make("small", {}, `${each.shown.prior} of all rows`)],
    source: [make("bdi", {}, each.source)],
    new_rate: [each.shown.new_rate ?? "", make("small", {}, each.differs)],
    drop: [each.cost ?? "not tested"],
    verdict: [each.verdict],
    outcome: [marker(each.mark), make("small", {className: "outcome", feature: each})],
  };
  const row = make("tr", {}, ...headers.map(({dataset: {sort}, textContent}) =>
    make("td", {title: ["name", "verdict", "outcome"].includes(sort) ? "" : textContent}, ...cells[sort])));
  open.onclick = () => {
    open.ariaExpanded = open.ariaExpanded === "false";
    if (open.ariaExpanded === "true") row.after(examplesOf(each));
    else row.nextSibling.remove();
  };
  return row;
}

const filters = [
  ["Label", (each) => each.label],
  ["Verdict", (each) => each.verdict],
  ["Source", (each) => each.source || "no one source"],
  ["In the new texts", (each) => !each.differs ? "about as common" : each.differs.includes("commoner") ? "far commoner" : "far rarer"],
  ["Mark", (each) => outcomeOf(each) || "none", ["genuine", "spurious", "none"]],
].flatMap(([title, valueOf, values = [...new Set(data.features.map(valueOf))].sort()]) => {
  if (values.length < 2) return [];
  const options = [make("option", {value: ""}, "any"), ...values.map((value) => make("option", {value}, value))];
  const select = make("select", {ariaLabel: title, onchange: () => { limit = PAGE; showFeatures(); }}, ...options);
  byId("filters").append(make("label", {}, `${title} `, select));
  return [(each) => !select.value || valueOf(each) === select.value];
});

function showFeatures() {
  const wanted = plain(byId("search").value);
  const found = data.features.filter((each) => closeness(each, wanted) >= 0 && filters.every((passes) => passes(each)));
  found.sort(order ? compare : (a, b) => closeness(a, wanted) - closeness(b, wanted));
  byId("rows").replaceChildren(...found.slice(0, limit).map(rowOf));
  byId("found").textContent = `${Math.min(limit, found.length)} of ${found.length.toLocaleString("en")} shown.`;
  byId("more").hidden = found.length <= limit;
  showMarks();
}

byId("search").oninput = () => { limit = PAGE; showFeatures(); };
byId("more").onclick = () => { limit += 4 * PAGE; showFeatures(); };
for (const button of headers) {
  button.onclick = () => {
    order = {key: button.dataset.sort, sign: order?.key === button.dataset.sort ? -order.sign : 1};
    const rises = (order.sign > 0) === !["rows", "share", "new_rate", "drop"].includes(order.key);
    for (const each of headers) each.parentNode.ariaSort = each !== button ? "none" : rises ? "ascending" : "descending";
    showFeatures();
  };
}
showFeatures();
loadMarks();
