// Follows the hub's stream of this page, and keeps its clocks and pictures current.
import { keepingPlace, morph, setText } from "./morph.js";
import { dropStale } from "./messages.js";

const silence = 40000; // over two of the hub's heartbeats
const adrift = document.getElementById("adrift");
const markup = window.trustedTypes?.createPolicy("page", { createHTML: (text) => text }) ?? { createHTML: (text) => text };

let stream = null;
let watchdog = 0;
let lines = []; // of the page as last sent
let pending = false; // those lines are not shown yet
let pressed = false;
let clockOffset = null; // the hub's clock less the browser's

// load resolves to the status and the page that the hub answers, which is null if there is none.
export function load(method, url, body) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.responseType = "document";
    request.timeout = method === "GET" ? 10000 : 0;
    request.onloadend = () => resolve({ status: request.status, page: request.response });
    request.send(body);
  });
}

// adoptLogin gives this page's forms the secret of a later login, and reports whether there was one.
export function adoptLogin(page) {
  const secret = page?.querySelector("[name=csrf]")?.value;
  const stale = [...document.querySelectorAll("[name=csrf]")].filter((field) => secret && field.value !== secret);
  for (const field of stale) field.value = secret;
  return stale.length > 0;
}

// follow starts afresh, so that nothing drawn before now is shown after it. A hidden tab holds no connection.
export function follow() {
  stream?.close();
  clearTimeout(watchdog);
  pending = false;
  if (document.hidden || !document.querySelector("main [data-live]")) return;
  const url = new URL(location.href);
  url.searchParams.set("every", document.querySelector("[data-every]")?.dataset.every ?? "");
  let heard = false;
  stream = new EventSource(url);
  stream.addEventListener("beat", watch);
  stream.onmessage = (event) => {
    heard = true;
    lines = JSON.parse(event.data).flatMap((piece) => (Array.isArray(piece) ? lines.slice(...piece) : piece));
    clockOffset = Number(event.lastEventId) - Date.now();
    pending = true;
    watch();
    show();
  };
  stream.onerror = () => {
    if (stream.readyState === EventSource.CLOSED) return refused();
    if (!heard) adrift.hidden = false;
    heard = false;
  };
  watch();
}

function watch() {
  clearTimeout(watchdog);
  watchdog = setTimeout(() => {
    adrift.hidden = false;
    follow();
  }, silence);
}

// refused follows an answer that is no stream: the login has ended, or a proxy has lost the hub.
async function refused() {
  adrift.hidden = false;
  clearTimeout(watchdog);
  watchdog = setTimeout(follow, 3000);
  const { page } = await load("GET", location.href);
  if (page?.getElementById("login")) location.reload();
}

// show waits while a finger or a button is down, so that nothing moves under it.
function show() {
  if (!pending || pressed) return;
  pending = false;
  const page = new DOMParser().parseFromString(markup.createHTML(lines.join("\n")), "text/html");
  for (const unwanted of page.querySelectorAll("noscript")) unwanted.remove();
  adoptLogin(page);
  const problem = page.getElementById("outcome"); // in place of the page
  adrift.hidden = !problem;
  adrift.textContent = problem ? `This page is out of date: ${problem.firstElementChild.textContent}` : adrift.dataset.text;
  if (problem) return;
  tick(page);
  keepingPlace(() => {
    for (const old of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(old.id);
      if (fresh) morph(old, fresh);
    }
    dropStale();
  });
  fetchScreens();
}

function release() {
  if (!pressed) return;
  pressed = false;
  setTimeout(show, 100); // after the click or the change
}

// roughly is the hub's function of that name.
function roughly(seconds) {
  const [unit, size] = seconds < 60 ? ["s", 1] : seconds < 3600 ? ["min", 60] : seconds < 172800 ? ["h", 3600] : ["days", 86400];
  return `${Math.max(0, Math.floor(seconds / size))} ${unit}`;
}

// countdown is the hub's function of that name.
function countdown(seconds) {
  const left = Math.max(0, Math.ceil(seconds));
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  if (left < 3600) return `${Math.floor(left / 60)}:${two(left % 60)}`;
  return `${Math.floor(left / 3600)}:${two((left / 60) % 60)}:${two(left % 60)}`;
}

const clocks = { ago: (ahead) => `${roughly(-ahead)} ago`, until: roughly, countdown };

function tick(page) {
  if (clockOffset === null) return;
  for (const time of page.querySelectorAll("time[data-clock]")) {
    setText(time.firstChild, clocks[time.dataset.clock]((Date.parse(time.dateTime) - Date.now() - clockOffset) / 1000));
  }
}

// fetchScreens fetches the pictures that are in view and have changed, two at a time and the oldest first.
function fetchScreens() {
  const screens = [...document.querySelectorAll("img[data-frame]")].filter((screen) => {
    const { top, bottom, height } = screen.getBoundingClientRect();
    return height > 0 && bottom > 0 && top < innerHeight;
  });
  const due = screens.filter((screen) => screen.complete && (!screen.src.endsWith(`=${screen.dataset.frame}`) || failed(screen)));
  due.sort((a, b) => (a.fetched ?? 0) - (b.fetched ?? 0));
  const free = Math.max(0, 2 - screens.filter((screen) => !screen.complete).length);
  for (const screen of due.slice(0, free)) {
    screen.fetched = Date.now();
    screen.src = `${screen.src.split("?")[0]}?frame=${screen.dataset.frame}`;
  }
}

const failed = (screen) => screen.naturalWidth === 0 && Date.now() - (screen.fetched ?? 0) > 5000;

export function start() {
  adrift.dataset.text = adrift.textContent;
  for (const name of ["mousedown", "touchstart"]) addEventListener(name, () => (pressed = true), { capture: true, passive: true });
  for (const name of ["mouseup", "touchend", "touchcancel", "dragend", "contextmenu", "change", "keydown"]) addEventListener(name, release, true);
  addEventListener("blur", release);
  addEventListener("mousemove", (event) => event.buttons || release()); // a menu can swallow the mouseup
  document.addEventListener("load", fetchScreens, true);
  document.addEventListener("visibilitychange", follow);
  addEventListener("online", follow);
  addEventListener("pagehide", () => stream?.close());
  addEventListener("pageshow", (event) => event.persisted && follow());
  setInterval(() => {
    if (document.hidden) return;
    tick(document);
    fetchScreens();
  }, 1000);
  follow();
}
