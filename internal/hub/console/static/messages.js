// Shows an action's outcome with its time, until it is dismissed or no longer true.

const briefLife = 60000; // of a success that holds nothing to read at length or to use

export function showOutcome(outcome, form, slot) {
  const brief = !outcome.querySelector(":scope > :not(p), a, button");
  const time = Object.assign(document.createElement("time"), { textContent: new Date().toLocaleTimeString() });
  const dismiss = Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: "×", ariaLabel: "Dismiss" });
  const stamp = Object.assign(document.createElement("div"), { className: "stamp" });
  dismiss.onclick = () => {
    outcome.remove();
    form.querySelector("button")?.focus({ preventScroll: true });
  };
  stamp.append(time, dismiss);
  outcome.prepend(stamp);
  for (const other of document.querySelectorAll(".floating")) other.classList.remove("floating");
  slot.replaceChildren(outcome);
  for (const sound of outcome.querySelectorAll("audio")) sound.load(); // it could not, in the document that it came in

  const { top, bottom } = outcome.getBoundingClientRect();
  if (brief) outcome.classList.toggle("floating", top < 0 || bottom > innerHeight); // rather than scroll away from the reader's place
  else outcome.scrollIntoView({ block: "nearest" });
  if (brief && !outcome.matches(".failed, .warning, [data-while]")) setTimeout(() => outcome.remove(), briefLife);
}

// dropStale removes each message whose cause has left the page.
export function dropStale() {
  for (const outcome of document.querySelectorAll("[data-while]")) {
    if (!document.getElementById(outcome.dataset.while)) outcome.remove();
  }
}

export function noOutcome(status) {
  const text = status === 403
    ? `Nothing was done: the hub takes no forms from this address. Start it with --url ${location.origin}, or use the link that "comstar console" prints.`
    : "The hub gave no answer, so this may or may not have happened.";
  const outcome = Object.assign(document.createElement("div"), { className: "outcome failed" });
  outcome.append(Object.assign(document.createElement("p"), { textContent: text }));
  return outcome;
}
