// What the queue and the audit share: calls to the API, one after another, and keys.
"use strict";

const byId = (id) => document.getElementById(id);
const GROUPS = JSON.parse(byId("groups").textContent);
const API = byId("desk").dataset.api;
const MAIN_GROUP = byId("desk").dataset.mainGroup;
const POLL_MILLISECONDS = 3000;

async function call(path, body) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value };
  const request = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const reply = await fetch(new URL(path, new URL(API, location.href)), request).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const found = await reply.json().catch(() => ({}));
  if (reply.ok) return found;
  if (reply.status === 401 || reply.status === 403) throw new Error("Your login has ended. Reload the page to sign in.");
  throw Object.assign(new Error(found.detail ?? `The server answered ${reply.status}.`), { code: found.code });
}

let calls = Promise.resolve();
let unsaved = 0;
let shownAt = 0;

// After a fault no key works until it has been read, or the next one would answer what nobody has seen.
function inTurn(work, { saves = false } = {}) {
  if (saves) unsaved++;
  calls = calls.then(work).catch((error) => {
    byId("fault").firstElementChild.textContent = saves ? `That was not saved. ${error.message}` : error.message;
    byId("fault").hidden = false;
    say("");
    byId("resume").focus();
  });
  if (saves) calls = calls.then(() => unsaved--);
}

function say(words) {
  byId("said").textContent = words;
}

function showIdle(words) {
  shownAt = Date.now();
  byId("idle").textContent = words;
  byId("idle").hidden = !words;
  byId("task").hidden = Boolean(words);
}

function showDocument(marking, query, isStillShown) {
  inTurn(async () => {
    const { text, start, nearby } = await call(`text/?${new URLSearchParams({ ...query, at: marking.focus[0] })}`);
    if (!isStillShown()) return;
    marking.widen(text, start, nearby);
    marking.text.querySelector(":not(.outside)")?.scrollIntoView({ block: "center" });
  });
}

// `keys` gives what each key does now. A button with `data-key` does the same as its key.
// One of the `answering` keys does not count twice in a row until the next task has shown for `readingTime`.
function listen(keys, resume, { answering, readingTime }) {
  let lastKey = null;
  const act = (key, event) => {
    const action = byId("fault").hidden && !document.querySelector(`[data-key="${CSS.escape(key)}"][hidden]`) && keys()[key];
    if (!action) return;
    event.preventDefault();
    byId("desk").focus({ preventScroll: true });
    if (key === lastKey && answering.test(key) && Date.now() - shownAt < readingTime) {
      shownAt = Date.now();
      return say("That key came twice, so it counted once. Read this one first.");
    }
    lastKey = key;
    action(event);
  };
  document.addEventListener("keydown", (event) => {
    const key = event.code.match(/^Digit([1-9])$/)?.[1] ?? event.key.toLowerCase();
    const isForControl = event.target.matches("input, select") || (key === "enter" && event.target.matches("a, button, summary"));
    const isHeldDown = event.repeat && !key.startsWith("arrow");
    if (!(isForControl || isHeldDown || event.ctrlKey || event.metaKey || event.altKey)) act(key, event);
  });
  byId("desk").addEventListener("click", (event) => {
    const button = event.target.closest("[data-key]");
    // The second click of a double click would answer the next question.
    if (button && event.detail < 2) act(button.dataset.key, event);
  });
  byId("resume").onclick = () => {
    byId("fault").hidden = true;
    byId("desk").focus();
    shownAt = Date.now();
    resume();
  };
  window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  resume();
}
