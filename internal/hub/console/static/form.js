// A tool's form works without this, a page at a time. With it, the hub's new fields take the place of the old ones.
import { adoptLogin, load } from "./live.js";

// draftOf adds to a form's values those of the fields that it has shown before, in case they come back.
function draftOf(form, button) {
  const shown = new URLSearchParams(new FormData(form, button));
  const draft = new URLSearchParams([...shown, ...(form.draft ?? []).filter(([name]) => !shown.has(name))]);
  const removed = (name) => draft.has("remove") && `${name.replace(/^\w+\./, "")}/`.startsWith(`${draft.get("remove")}/`);
  form.draft = [...draft].filter(([name]) => name.includes(".") && !removed(name));
  return draft;
}

async function redraw(form, button) {
  const body = draftOf(form, button);
  body.set("sending", crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const mine = (form.redraws = (form.redraws ?? 0) + 1);
  form.setAttribute("aria-busy", "true");
  const { status, page } = await load("POST", "/console/form", body);
  if (mine !== form.redraws) return;
  if (status === 403 && adoptLogin(page)) return redraw(form, button);
  form.removeAttribute("aria-busy");
  const old = form.querySelector(".arguments");
  const fresh = page?.querySelector(".arguments");
  if (!fresh || (fresh.querySelector(".too-large") && old.querySelector(".way"))) {
    const problem = document.createElement("p");
    problem.className = "outcome failed";
    problem.textContent = fresh ? "The form can hold no more. Give the arguments as JSON." : "The form could not be changed. Load the page again.";
    return form.parentElement.querySelector(".slot").replaceChildren(problem);
  }
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const before = new Map([...old.querySelectorAll("[name]:not([type=hidden], button)")].map((control) => [control.name, control]));
  const paths = new Set([...old.querySelectorAll(".field")].map((field) => field.dataset.path));
  old.replaceWith(fresh);
  for (const control of fresh.querySelectorAll("input:not([type=hidden]), textarea, select:not(.way)")) {
    const earlier = before.get(control.name);
    if (earlier?.type === control.type && earlier.value !== body.get(control.name)) control.value = earlier.value; // typed meanwhile
  }
  if (focused) successor(fresh, focused, paths)?.focus();
}

// successor is where the focus goes: into a new entry, to the list that lost one, or to the same control.
function successor(fresh, focused, paths) {
  const controls = [...fresh.querySelectorAll("input:not([type=hidden]), textarea, select, button")];
  const adder = (path) => controls.find((control) => control.name === "add" && control.value === path);
  if (focused.name === "redraw") return controls[0];
  if (focused.name === "remove") return adder(focused.value.replace(/\/?#\d+$/, ""));
  if (focused.name !== "add") return controls.find((control) => control.name === focused.name);
  const added = controls.filter((control) => control.closest(".field") && !paths.has(control.closest(".field").dataset.path));
  return added.find((control) => !control.matches(".way, button")) ?? added[0] ?? adder(focused.value);
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches(".tool") || !event.submitter?.hasAttribute("formaction")) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.target.hasAttribute("aria-busy")) redraw(event.target, event.submitter);
}, { capture: true });

document.addEventListener("change", ({ target }) => {
  if (target.matches(".tool .way")) redraw(target.form);
});

// A field of one line would join the lines of what is pasted, such as a private key.
document.addEventListener("paste", (event) => {
  const line = event.target;
  const text = event.clipboardData.getData("text");
  if (!line.matches(".tool input[name^='arg.']:not([type=number])") || !text.trim().includes("\n")) return;
  event.preventDefault();
  const area = Object.assign(document.createElement("textarea"), { name: line.name, required: line.required, ariaLabel: line.ariaLabel });
  area.classList.toggle("secret", line.type === "password");
  area.value = line.value.slice(0, line.selectionStart) + text + line.value.slice(line.selectionEnd);
  line.replaceWith(area);
  area.focus();
});
