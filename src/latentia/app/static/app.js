// The server draws every screen. This reads the form back, and does what needs no server.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const screenData = () => document.querySelector(".screen")?.dataset ?? {};
const send = (name, value) => Shiny.setInputValue(name, value, { priority: "event" });
const ticked = (list) => all(".entries input:checked", list).map((box) => box.value);
const texts = (group) => all("input", group).map((input) => input.value.trim());

// The form

const SCOPES = ".row, [data-kind=group], body";
const READERS = {
  folded: (details) => details.open,
  group: (group) => read(group),
  limits: texts,
  list: ticked,
  rows: (rows) => all(":scope > .row", rows).map(read),
  switch: (box) => box.checked,
  text: (input) => input.value.trim(),
  texts,
  ticks: (group) => all("input:checked", group).map((box) => box.value),
};

function fieldsOf(scope) {
  return all("[data-key]", scope).filter((field) => field.parentNode.closest(SCOPES) === scope);
}

function read(scope) {
  const value = (field) => READERS[field.dataset.kind]?.(field) ?? field.value;
  return Object.fromEntries(fieldsOf(scope).map((field) => [field.dataset.key, value(field)]));
}

function setBusy(busy) {
  document.body.classList.toggle("busy", busy);
  document.getElementById("screen").inert = busy;
}

function act(action, argument) {
  clearTimeout(noting);
  send("action", JSON.stringify([action, argument, read(document.body)]));
  setBusy(true);
}

// The server keeps the work, and this tab keeps only the key to it.

let noting;

function note() {
  clearTimeout(noting);
  if (document.querySelector("main [data-key]")) send("typed", JSON.stringify(read(document.body)));
}

function reopen(key) {
  sessionStorage.setItem("tab", key);
  location.reload();
}

async function reconnect(attempts = 0) {
  // A laptop that wakes needs a moment, and only then is latentia said not to answer.
  document.body.classList.toggle("unanswered", attempts > 3);
  const answered = await fetch("static/icon.svg").then((answer) => answer.ok, () => false);
  if (answered) location.reload();
  else setTimeout(reconnect, 1000, attempts + 1);
}

$(document).on("shiny:sessioninitialized", () => send("tab", sessionStorage.getItem("tab") ?? ""));
$(document).on("shiny:disconnected", () => {
  setBusy(false);
  document.body.classList.add("ended");
  setTimeout(reconnect, 500);
});
window.addEventListener("beforeunload", note);
window.addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
window.addEventListener("popstate", ({ state }) => {
  if (state && !document.body.matches(".busy")) act("go", state);
});

// Lists of variables

function refreshLists() {
  for (const list of all("[data-kind=list]")) {
    const siblings = fieldsOf(list.parentNode.closest(SCOPES));
    const source = siblings.find((field) => field.dataset.key === list.dataset.among);
    const allowed = source && new Set(ticked(source));
    const sought = list.querySelector("[type=search]")?.value.trim().toLowerCase() ?? "";
    for (const entry of all(".entries label", list)) {
      const barred = Boolean(allowed && !allowed.has(entry.control.value));
      if (barred) entry.control.checked = false;
      entry.hidden = barred || !entry.title.toLowerCase().includes(sought);
    }
    const count = list.querySelector("output");
    count.value = count.dataset.wording.replace("#", ticked(list).length);
  }
}

const shownBoxes = (list) => all(".entries label:not([hidden]) input:enabled", list);
let lastTicked = null;

function tick(box, extending) {
  const boxes = shownBoxes(box.closest("[data-kind=list]"));
  const ends = [boxes.indexOf(lastTicked), boxes.indexOf(box)].sort((a, b) => a - b);
  if (extending && ends[0] >= 0) {
    for (const one of boxes.slice(ends[0], ends[1] + 1)) one.checked = box.checked;
  }
  lastTicked = box;
}

// Sliders. A drag sends its next position only once the last has been drawn.

let drawing = false;
let moved = false;

// A slider and its box show the same number.
function mirror(source) {
  if (!source.matches("input") || Number.isNaN(Number(source.value || NaN))) return;
  for (const twin of all("input", source.closest("div"))) {
    if (twin !== source) twin.value = source.value;
  }
}

function slide() {
  const sliders = document.querySelector(".sliders");
  if (!sliders) return;
  moved = drawing;
  if (!drawing) send("sliders", read(sliders));
  drawing = true;
}

// Files

const picker = document.getElementById("upload");

// Before Shiny's own listener, so that a file over the limit is never sent.
document.addEventListener("change", (event) => {
  if (!event.target.matches("[type=file]") || !event.target.files.length) return;
  const { name, size } = event.target.files[0];
  if (size <= Number(screenData().limit)) return setBusy(true);
  event.stopPropagation();
  event.target.value = "";
  act(/\.(latentia|zip)$/i.test(name) ? "oversize-project" : "oversize", size);
}, true);

// Shiny reports a file that cannot be sent only by colouring its bar, which is hidden here.
for (const bar of all(".shiny-file-input-progress .progress-bar")) {
  const check = () => bar.matches(".progress-bar-danger") && act("unsent", "");
  new MutationObserver(check).observe(bar, { attributeFilter: ["class"] });
}

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // the browser would leave the page to show the file
    const wanted = screenData().step === "data" && !document.body.matches(".busy");
    document.body.classList.toggle("dragging", wanted && name === "dragover");
    if (!wanted || name !== "drop") return;
    const first = new DataTransfer();
    first.items.add(event.dataTransfer.files[0]);
    picker.files = first.files;
    picker.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

// Events

document.addEventListener("click", (event) => {
  if (event.target.matches(".entries input")) tick(event.target, event.shiftKey);
  const button = event.target.closest("button");
  if (!button) return;
  const data = button.dataset;
  if (button.id === "stop") send("stop", true);
  if (data.confirm && !confirm(data.confirm)) return;
  if (data.do) act(data.do, button.value);
  if (data.reopen) reopen(data.reopen);
  if (data.browse) {
    note();
    document.getElementById(data.browse).click();
  }
  if ("remove" in data) button.closest(".row").remove();
  if ("add" in data) {
    const template = button.previousElementSibling;
    template.before(template.content.cloneNode(true));
    template.previousElementSibling.querySelector("input, select").focus();
  }
  if (data.tick) {
    for (const box of shownBoxes(button.closest("[data-kind=list]"))) {
      box.checked = data.tick === "all";
    }
  }
  refreshLists();
  if (data.tick || "remove" in data) note();
});

document.addEventListener("input", ({ target }) => {
  clearTimeout(noting);
  noting = setTimeout(note, 300);
  if (target.closest(".sliders")) {
    mirror(target);
    slide();
  }
  if (target.closest("[data-kind=list]")) refreshLists();
});

document.addEventListener("keydown", (event) => {
  // Enter also ends a word in a Chinese input method.
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("[type=text]")) return;
  event.target.closest("section").querySelector("[data-default]")?.click();
});

let lastStep = null;

function arrive() {
  const { step, cancel, tab, busy } = screenData();
  setBusy(busy !== undefined);
  if (tab) sessionStorage.setItem("tab", tab);
  // The Back button goes to the step before.
  if (step !== history.state) history[history.state ? "pushState" : "replaceState"](step, "");
  document.documentElement.lang = document.querySelector(".screen").lang;
  document.getElementById("stop").textContent = cancel;
  if (step !== lastStep) window.scrollTo(0, 0);
  lastStep = step;
  refreshLists();
  for (const entries of all(".entries")) {
    entries.scrollTop = (entries.querySelector("label:has(:checked)")?.offsetTop ?? 0) - 56;
  }
  drawing = false;
  slide();
  document.querySelector("main .refusal")?.scrollIntoView({ block: "center" });
  document.querySelector("[data-fetch]")?.click();
}

new MutationObserver(() => screenData().step && arrive()).observe(
  document.getElementById("screen"),
  { childList: true },
);

$(document).on("shiny:value shiny:error", ({ name }) => {
  if (name !== "prediction") return;
  drawing = false;
  if (moved) slide();
});
