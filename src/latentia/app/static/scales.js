// Each scale's reliability, as it is built. One question is out at a time, and the page stays free.
"use strict";

const scaleRows = () => all("[data-key=scales] > .row");
const formNow = () => JSON.stringify(read(document.body));
let asked = null; // the form that the server is working on
let answered = null;
let asking;

function askScales() {
  if (asked || !scaleRows().length || formNow() === answered) return;
  for (const check of all(".check")) check.inert = true;
  send("scales", (asked = formNow()));
}

function scalesChanged() {
  clearTimeout(asking);
  asking = setTimeout(askScales, 250);
}

Shiny.addCustomMessageHandler("scales", ({ remarks }) => {
  const current = asked === formNow();
  asked = null;
  if (!current) {
    answered = null;
    return askScales();
  }
  // A refusal was for the scales as they arrived.
  if (answered) for (const refusal of all("[data-field=scales] .refusal")) refusal.remove();
  answered = formNow();
  for (const [place, row] of scaleRows().entries()) {
    const check = row.querySelector(".check");
    check.innerHTML = remarks[place] ?? "";
    check.inert = false;
  }
});

document.addEventListener("input", scalesChanged);
document.addEventListener("click", ({ target }) => {
  if (target.dataset.turn) {
    const items = JSON.parse(target.dataset.turn);
    for (const box of all("[data-key=reverse] .entries input", target.closest(".row"))) {
      if (items.includes(box.value)) box.checked = !box.checked;
    }
    target.closest(".check").inert = true;
    refreshLists();
    note();
  }
  if (!target.dataset.do) scalesChanged();
});

new MutationObserver(() => {
  answered = null;
  askScales();
}).observe(document.getElementById("screen"), { childList: true });
