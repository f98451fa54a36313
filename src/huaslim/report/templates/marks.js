const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const make = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

// The browser keeps the marks under the rows' checksum, so every page on those rows shares them.
const key = `huaslim marks ${data.rows}`;
const given = new Map(Object.entries(data.marks));
const known = new Set([...given.keys(), ...data.features.flatMap((each) => [each.mark, each.group])]);
let changes = new Map();
let isKept = true;

const markOf = (name) => changes.get(name) ?? given.get(name) ?? "";
const outcomeOf = (feature) => markOf(feature.mark) || markOf(feature.group);
const savedKey = `${key} saved`;
let saved = null;

// What a group's mark comes to, where some of its features have a mark of their own.
function exceptions(group) {
  const apart = data.features.filter((each) => each.group === group && each.mark !== group && markOf(each.mark));
  const named = new Set(apart.map((each) => `${each.name} is ${markOf(each.mark)}`));
  return named.size ? `By your narrower marks, ${[...named].join(", ")}.` : "";
}

function showMarks() {
  for (const item of items) item.querySelector(".outcome").textContent = exceptions(JSON.parse(item.dataset.name));
  for (const note of document.querySelectorAll("#rows .outcome")) {
    const {mark, group} = note.feature;
    note.textContent = !markOf(mark) && markOf(group) ? `${markOf(group)}, by its group's mark` : "";
  }
  for (const button of document.querySelectorAll(".marker button")) {
    button.setAttribute("aria-pressed", markOf(button.parentNode.markName) === button.value);
  }
  const called = (verdict) => [...known].filter((name) => markOf(name) === verdict);
  const file = {format_version: 1, genuine: called("genuine"), spurious: called("spurious")};
  byId("marks").value = JSON.stringify(file, null, 2);
  for (const link of document.querySelectorAll(".save")) {
    link.href = `data:application/json;charset=utf-8,${encodeURIComponent(byId("marks").value)}`;
  }
  const lines = [...known].filter(markOf).map((name) => make("li", {}, make("bdi", {}, name), `: ${markOf(name)}`));
  byId("printed").querySelector("ul").replaceChildren(...lines);
  byId("printed").hidden = !lines.length;
  byId("marked").textContent = `${file.genuine.length} genuine, ${file.spurious.length} spurious.`
    + (isKept ? "" : " This browser will not keep them, so save them before you leave.");
  const isNew = [...known].some((name) => markOf(name) !== (given.get(name) ?? ""));
  byId("unsaved").hidden = !isNew || saved === byId("marks").value;
  byId("move").hidden = !isNew;
  for (const line of document.querySelectorAll(".command")) {
    line.dataset.plain ??= line.textContent;
    line.textContent = isNew ? line.dataset.marked : line.dataset.plain;
  }
}

function loadMarks() {
  try {
    changes = new Map(JSON.parse(localStorage.getItem(key)));
    saved = localStorage.getItem(savedKey);
    // One label's page must also save the marks that were made on another's.
    if (data.several) for (const name of changes.keys()) known.add(name);
  } catch {
    isKept = false;
  }
  showMarks();
}

function keep(name, value) {
  try {
    localStorage.setItem(name, value);
  } catch {
    isKept = false;
  }
  showMarks();
}

function setMark(name, verdict) {
  changes.set(name, verdict);
  keep(key, JSON.stringify([...changes]));
}

for (const link of document.querySelectorAll(".save")) link.onclick = () => keep(savedKey, saved = byId("marks").value);

function marker(name) {
  const buttons = ["genuine", "spurious"].map((value) => make("button", {
    value, textContent: value, onclick: () => setMark(name, markOf(name) === value ? "" : value),
  }));
  const about = {className: "marker", markName: name, role: "group", ariaLabel: `Your mark for ${name}`};
  return make("div", about, ...buttons);
}

const items = [...document.querySelectorAll("article")];
for (const item of items) item.querySelector(".marker").replaceWith(marker(JSON.parse(item.dataset.name)));

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  if (event.key === "w") byId("save").click();
  const item = event.target.closest("article, tr");
  const verdict = {g: "genuine", s: "spurious", u: ""}[event.key];
  const step = {j: 1, k: -1}[event.key];
  const name = item?.querySelector(".marker")?.markName;
  if (verdict !== undefined && name !== undefined) setMark(name, verdict);
  if (step) items[items.indexOf(item) + step]?.focus();
});
addEventListener("pageshow", loadMarks);  // also after Back
addEventListener("storage", loadMarks);  // another tab
