// The order of a variable's answers. Scores stay in their places, and the answers move.
"use strict";

const part = (row, key) => row.querySelector(`[data-key=${key}]`);
const realAnswers = (editor) =>
  all(".row", editor).filter((row) => part(row, "value").value && !part(row, "missing").checked);

function score(editor, scores = []) {
  const rows = realAnswers(editor);
  const complete = scores.length === rows.length && scores.every(Boolean);
  for (const [place, row] of rows.entries()) {
    part(row, "score").value = complete ? scores[place] : place + 1;
  }
}

document.addEventListener("click", ({ target }) => {
  const editor = target.closest(".editor");
  if (!editor || !target.matches("[data-shift], [data-number]")) return;
  if (target.dataset.shift) {
    const scores = realAnswers(editor).map((row) => part(row, "score").value);
    const row = target.closest(".row");
    if (target.dataset.shift === "up") row.previousElementSibling?.before(row);
    else if (row.nextElementSibling?.querySelector("[data-shift]")) row.nextElementSibling.after(row);
    target.focus();
    score(editor, scores);
  } else {
    score(editor);
    if (realAnswers(editor).length > 2) part(editor, "kind").value = "ordered";
  }
  note();
});

new MutationObserver(() => {
  if (document.querySelector("main .refusal")) return;
  document.querySelector(".editor")?.scrollIntoView({ block: "nearest" });
}).observe(document.getElementById("screen"), { childList: true });
