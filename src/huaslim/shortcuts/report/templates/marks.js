const markers = [...document.querySelectorAll("select[data-group]")];
if (markers.length) {
  const marks = new Map();
  const text = document.getElementById("marks");
  const count = document.getElementById("marked");
  const link = document.getElementById("save");

  const write = () => {
    const called = (verdict) => [...marks].filter(([, own]) => own === verdict).map(([name]) => name);
    const file = {format_version: 1, genuine: called("genuine"), spurious: called("spurious")};
    text.value = JSON.stringify(file, null, 2);
    link.href = `data:application/json;charset=utf-8,${encodeURIComponent(text.value)}`;
    count.textContent = `Groups marked: ${file.genuine.length + file.spurious.length}.`;
  };
  for (const marker of markers) {
    marker.value = "";  // a reload may bring back what was chosen before
    marker.addEventListener("change", () => {
      marks.set(JSON.parse(marker.dataset.group), marker.value);
      for (const twin of markers) if (twin.dataset.group === marker.dataset.group) twin.value = marker.value;
      write();
    });
  }
  write();
}
