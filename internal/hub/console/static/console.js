// The pages work without this. It keeps them current, and sends their forms in place. A page asks for that with attributes:
//
//   data-live     on an element with an id: it follows the hub. Give each row in it an id. What a person is doing in it is kept.
//   data-every    on one live element: the milliseconds after which the hub looks for a change that nothing announced.
//   data-keep     on an element in a live one: it is left alone.
//   data-scope    around a form and a {{template "slot"}}, where the form's outcome appears.
//   data-confirm  on a form or its button: the question to ask first. {name} stands for what the form's field "name" holds.
//                 Put {{template "sure"}} in the form too, which asks where no script runs.
//   data-auto     on a form: a change sends it. An <output> in it follows its slider.
//   data-reset    on a form: success empties it.
//   data-search   on a GET form: the page follows what is typed.
//   data-plain    on a form: the browser sends it, and leaves the page.
import { adoptLogin, follow, load, start } from "./live.js";
import { noOutcome, showOutcome } from "./messages.js";
import { edited, showDefault } from "./morph.js";

const pageSlot = document.getElementById("said");

function slotOf(form) {
  const scope = form.closest("[data-scope]");
  const slots = [...(scope?.querySelectorAll(".slot") ?? [])];
  return slots.find((slot) => slot.closest("[data-scope]") === scope) ?? pageSlot;
}

async function post(form, body) {
  body.set("sending", crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const answer = await load("POST", form.getAttribute("action"), body);
  if (answer.status !== 403 || !adoptLogin(answer.page)) return answer;
  body.set("csrf", form.elements.csrf.value); // it was refused for its earlier login, so nothing was done
  return load("POST", form.getAttribute("action"), body);
}

async function send(form, button) {
  const slot = slotOf(form);
  const body = new URLSearchParams(new FormData(form, button));
  const sent = new Map([...form.elements].map((field) => [field, field.value + field.checked]));
  form.setAttribute("aria-busy", "true");
  slot.replaceChildren();
  const { status, page } = await post(form, body);
  form.removeAttribute("aria-busy");
  if (page?.getElementById("login")) return location.assign("/console/");
  const outcome = page?.getElementById("outcome") ?? noOutcome(status);
  if (outcome.dataset.next) return location.assign(outcome.dataset.next);
  outcome.removeAttribute("id");
  if (!outcome.hasAttribute("data-silent")) showOutcome(outcome, form, slot.isConnected ? slot : pageSlot);
  outcome.querySelector("a[data-save]")?.click();

  const auto = form.hasAttribute("data-auto");
  const unchanged = [...sent.keys()].filter((field) => sent.get(field) === field.value + field.checked);
  if (auto && unchanged.length < sent.size) return send(form); // it moved meanwhile
  if (auto || status === 200) {
    for (const field of unchanged) if (edited.delete(field) && form.hasAttribute("data-reset")) showDefault(field);
  }
  follow();
}

function search(form) {
  const query = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", query.length ? `?${new URLSearchParams(query)}` : location.pathname);
  follow();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.hasAttribute("data-plain")) return;
  event.preventDefault();
  if (form.hasAttribute("data-search")) return search(form);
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

let typing = 0;

document.addEventListener("input", ({ target }) => {
  const form = target.form;
  if (!form) return;
  const figure = target.type === "range" && form.querySelector("output");
  if (figure) figure.firstChild.data = figure.firstChild.data.replace(/\d+/, target.value);
  if (target.type !== "range" || !form.hasAttribute("data-auto")) edited.add(target); // a slider may end where it began, unsent
  form.closest("[data-scope]")?.querySelector("a[data-save]")?.closest(".outcome").remove(); // that file lacks this change
  if (form.hasAttribute("data-search")) {
    clearTimeout(typing);
    typing = setTimeout(search, 200, form);
  }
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

start();
