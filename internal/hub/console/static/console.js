// The pages work without this. It keeps them current, and sends their forms in place. A page asks for that with attributes:
//
//   data-live     on an element with an id: it follows the hub. Give each row in it an id. What a person is doing in it is kept.
//   data-every    on one live element: the milliseconds after which the hub looks for a change that nothing announced.
//   data-keep     on an element in a live one: it is left alone.
//   data-scope    around a form and a {{template "slot"}}, where the form's outcome appears.
//   data-confirm  on a form or its button: the question to ask first. {name} stands for what the form's field "name" holds.
//   data-auto     on a form: a change sends it.
//   data-plain    on a form: the browser sends it, and leaves the page.
"use strict";

// load resolves to the status and the page that the hub answers, which is null if there is none.
function load(method, url, body) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.responseType = "document";
    request.timeout = method === "GET" ? 10000 : 0;
    request.onloadend = () => resolve({ status: request.status, page: request.response });
    request.send(body);
  });
}

// morph makes old look like fresh with few changes, so that focus and typing survive.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.hasAttribute("data-keep") || old.hasAttribute("aria-busy")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue; // the reader's choice
    const value = fresh.getAttribute(name);
    if (value === null) old.removeAttribute(name);
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
  if (old.type === "range" && !old.matches(":active")) old.value = old.defaultValue;

  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !wanted.has(child.id)) child.remove();
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = next;
    while (child.id && match && match.id !== child.id) match = match.nextSibling;
    if (!match || match.nodeName !== child.nodeName || match.id !== child.id) {
      old.insertBefore(child, next);
      continue;
    }
    while (next !== match) next = discard(next);
    next = match.nextSibling;
    morph(match, child);
  }
  while (next) next = discard(next);
}

function discard(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

let refreshes = 0;

async function refresh() {
  const mine = ++refreshes;
  const { page } = await load("GET", location.href);
  if (mine !== refreshes) return;
  if (page?.getElementById("login")) return location.reload();
  const regions = [...document.querySelectorAll("[data-live]")].map((old) => [old, page?.getElementById(old.id)]);
  document.getElementById("adrift").hidden = regions.every(([, fresh]) => fresh);
  for (const [old, fresh] of regions) if (fresh) morph(old, fresh);
  for (const screen of document.querySelectorAll("[data-screen]")) {
    const { top, bottom } = screen.getBoundingClientRect();
    if (screen.complete && bottom > 0 && top < innerHeight) screen.src = screen.src.split("?")[0] + "?" + Date.now();
  }
}

async function keepCurrent(pause) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (!document.hidden) await refresh();
  }
}

function noOutcome(status) {
  const outcome = document.createElement("p");
  outcome.className = "outcome failed";
  outcome.textContent = status === 403
    ? `Nothing was done: the hub takes no forms from this address. Start it with --url ${location.origin}, or use the link that "comstar console" prints.`
    : "The hub gave no answer, so this may or may not have happened.";
  return outcome;
}

async function send(form, button) {
  const slot = form.closest("[data-scope]").querySelector(".slot");
  const body = new URLSearchParams(new FormData(form, button));
  body.set("sending", crypto.getRandomValues(new Uint32Array(4)).join("-"));
  form.setAttribute("aria-busy", "true");
  slot.replaceChildren();
  const { status, page } = await load("POST", form.getAttribute("action"), body);
  if (page?.getElementById("login")) return location.reload();
  const outcome = page?.getElementById("outcome") ?? noOutcome(status);
  if (outcome.dataset.next) return location.assign(outcome.dataset.next);
  outcome.removeAttribute("id");
  if (!outcome.hasAttribute("data-silent")) {
    slot.replaceChildren(outcome);
    outcome.scrollIntoView({ block: "nearest" });
  }
  form.removeAttribute("aria-busy");
  const slider = form.querySelector("[type=range]");
  if (slider && slider.value !== body.get(slider.name)) return send(form); // it moved meanwhile
  if (live) await refresh();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.hasAttribute("data-plain")) return;
  event.preventDefault();
  const fields = new FormData(form, event.submitter);
  const question = (event.submitter?.dataset.confirm ?? form.dataset.confirm)?.replace(/{(\w+)}/g, (text, name) => fields.get(name) ?? text);
  if (!form.hasAttribute("aria-busy") && (!question || confirm(question))) send(form, event.submitter);
});

// The hub can answer between the two halves of a double click, or the repeats of a held key.
// The second would act again, or on the row that has moved under the pointer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.matches("input, button")) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (target.form?.hasAttribute("data-auto")) target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  getSelection().selectAllChildren(target.previousElementSibling);
  // navigator.clipboard does not exist on plain HTTP beyond loopback.
  target.textContent = document.execCommand("copy") ? "Copied" : "Selected";
});

const live = document.querySelector("[data-every]");
if (live) keepCurrent(Number(live.dataset.every));
