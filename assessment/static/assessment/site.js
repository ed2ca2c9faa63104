// Every page works without this. It adds local times and a progress bar.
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

function say(form, text) {
  form.querySelector(".transfer")?.remove();
  const note = Object.assign(document.createElement("p"), { className: "transfer notice error", textContent: text });
  note.setAttribute("role", "alert");
  form.append(note);
  form.querySelector("button").disabled = false;
}

function showReply(form, request) {
  const reasons = [...(request.response?.querySelectorAll("main .errorlist li, #refusal") ?? [])];
  if (reasons.length || request.status >= 400) {
    // The form stays as it is, with its file chosen.
    say(form, reasons.map((reason) => reason.textContent).join(" ") || `The server answered ${request.status}. Try again.`);
  } else if (request.responseURL === location.href.split("#")[0]) {
    form.reset();
    location.reload();
  } else {
    location.assign(request.responseURL);
  }
}

function upload(event) {
  const form = event.target;
  if (!form.matches("[data-progress]")) return;
  event.preventDefault();
  const body = new FormData(form);
  const size = [...body.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  if (size > Number(form.dataset.limit)) return say(form, "The file is larger than this server takes. Compress it with gzip.");

  form.querySelector(".transfer")?.remove();
  const line = Object.assign(document.createElement("label"), { className: "transfer" });
  const words = line.appendChild(document.createElement("span"));
  const bar = line.appendChild(document.createElement("progress"));
  words.textContent = "Sending";
  form.append(line);
  form.querySelector("button").disabled = true;

  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    words.textContent = loaded < total ? `Sending: ${Math.floor((100 * loaded) / total)}%` : "Sent. Storing it";
  };
  request.onload = () => showReply(form, request);
  request.onerror = request.onabort = () => say(form, "The connection broke. Send the file again: a repeat never counts twice.");
  request.open("POST", location.href);
  request.setRequestHeader("X-Requested-With", "XMLHttpRequest");
  request.responseType = "document";
  request.send(body);
}

showLocalTimes();
document.addEventListener("htmx:afterSwap", showLocalTimes);
document.addEventListener("submit", upload);
