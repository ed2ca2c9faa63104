// In the document viewer, selected words fill in the place of the span that is being edited.
"use strict";

document.addEventListener("selectionchange", () => {
  const text = document.querySelector(".document");
  const selected = selectedIn(text);
  if (!selected) return;
  document.getElementById("edit").elements.place.value = selected.map((offset) => Number(text.dataset.start) + offset).join("-");
  document.getElementById("chosen").textContent = `“${[...text.textContent].slice(...selected).join("").slice(0, 200)}”`;
});
