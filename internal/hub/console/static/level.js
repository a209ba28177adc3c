// On a room's page: the microphone's live level, and the time zones that the browser knows.
"use strict";

{
  const silence = -100;
  let measuring = null; // an AbortController

  async function* events(response) {
    if (!response.ok) throw new Error("The hub refused. Load the page again.");
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ;) {
      const { done, value } = await reader.read();
      if (done) return;
      const whole = (rest + value).split("\n\n");
      rest = whole.pop();
      for (const event of whole) yield JSON.parse(event.slice("data: ".length));
    }
  }

  async function measure(form) {
    const [button, meter, reading, status] = ["button", "meter", ".reading", "[role=status]"].map((name) => form.querySelector(name));
    const label = button.textContent;
    const body = new URLSearchParams(new FormData(form));
    body.set("sending", crypto.getRandomValues(new Uint32Array(4)).join("-"));
    measuring = new AbortController();
    button.textContent = "Stop";
    status.textContent = "Say something in the room.";
    meter.hidden = false;
    let loudest = silence;
    let problem = "";
    try {
      for await (const level of events(await fetch(form.dataset.levels, { method: "POST", body, signal: measuring.signal }))) {
        if (level.problem) throw new Error(level.problem);
        meter.value = level.dbfs;
        reading.textContent = level.dbfs === silence ? "silence" : `${level.dbfs} dBFS`;
        loudest = Math.max(loudest, level.dbfs);
      }
    } catch (error) {
      if (!measuring.signal.aborted) problem = `It ended: ${error.message}`;
    }
    measuring = null;
    button.textContent = label;
    meter.hidden = true;
    reading.textContent = "";
    status.textContent = problem || (loudest === silence
      ? "Nothing was heard. Check the microphone's cable and its own mute switch."
      : `The loudest was ${loudest} dBFS. Speech nearby is about -40 to -20.`);
  }

  document.addEventListener("submit", (event) => {
    if (!event.target.dataset.levels) return;
    event.preventDefault();
    if (measuring) measuring.abort();
    else measure(event.target);
  });

  document.addEventListener("visibilitychange", () => measuring?.abort());

  document.addEventListener("focusin", ({ target }) => {
    if (target.list?.id !== "zones" || target.list.options.length > 1) return;
    const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
    for (const zone of new Set([own, ...Intl.supportedValuesOf("timeZone")])) target.list.append(new Option("", zone));
  });
}
