// Every page works without this. It adds local times, sends a form only once,
// and keeps the reader's place on a page that updates itself.
"use strict";

const LOCAL = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[datetime]:not([title])")) {
    time.title = time.textContent;
    time.textContent = LOCAL.format(new Date(time.dateTime));
  }
}

// A form has the options of every plug-in that it offers.
function showChosenOptions() {
  for (const control of document.querySelectorAll("[data-choice]")) {
    const chosen = control.form.elements[control.dataset.choice].value;
    control.closest(".field").hidden = control.disabled = !control.dataset.for.split(" ").includes(chosen);
  }
}

// A second press would cancel the first request's reply, after the server has acted on it.
// The buttons stay enabled, because a disabled one loses the focus and its value is not sent.
function sendOnce(event) {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method")?.toLowerCase() !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  if (form.matches("[data-progress]")) {
    event.preventDefault();
    upload(form);
  }
}

// For a page that is still here: the reader stopped the request, or came back with the Back button.
function freeForms() {
  for (const form of document.querySelectorAll("form[aria-busy]:not([data-progress])")) form.ariaBusy = null;
}

const CONTROLS = "a[href], button, input:not([type=hidden]), select, textarea, summary, [tabindex]";
let lastUpdate = null;
let focused = null;

function describe(control) {
  return [control.tagName, control.getAttribute("href") ?? control.form?.getAttribute("action"), control.name].join(" ");
}

function controlsLike(description) {
  return [...document.querySelectorAll(`#live :is(${CONTROLS})`)].filter((control) => describe(control) === description);
}

function beforeUpdate({ detail }) {
  if (!detail.shouldSwap) return;
  const live = new DOMParser().parseFromString(detail.serverResponse, "text/html").getElementById("live");
  // The login has ended, and this is the sign-in page.
  if (!live) location.reload();
  // Left alone, a page keeps its selection and is not read aloud again.
  const update = live && live.textContent + live.hasAttribute("hx-get");
  detail.shouldSwap = Boolean(live) && update !== lastUpdate && !detail.target.querySelector("[aria-busy]");
  if (!detail.shouldSwap) return;
  lastUpdate = update;
  const control = document.activeElement;
  focused = detail.target.contains(control) && { description: describe(control) };
  if (focused) focused.place = controlsLike(focused.description).indexOf(control);
}

function afterUpdate() {
  showLocalTimes();
  if (!focused) return;
  const live = Object.assign(document.getElementById("live"), { tabIndex: -1 });
  (controlsLike(focused.description)[focused.place] ?? live).focus({ preventScroll: true });
}

showLocalTimes();
document.addEventListener("htmx:beforeSwap", beforeUpdate);
document.addEventListener("htmx:afterSwap", afterUpdate);
document.addEventListener("submit", sendOnce);
window.addEventListener("pageshow", (event) => event.persisted && freeForms());
window.navigation?.addEventListener("navigateerror", freeForms);
document.addEventListener("change", showChosenOptions);
showChosenOptions();
