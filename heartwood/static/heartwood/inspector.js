// The inspector's controls and its replay. The server computes every outcome, and gives each the
// second at which it appears (data-at). This only hides what is not due yet.
"use strict";

(() => {
  const form = document.getElementById("inspector");
  const byId = (id) => document.getElementById(id);
  const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

  // Controls

  function placeSliders() {
    for (const slider of form.querySelectorAll("[data-slides]")) {
      const text = byId(slider.dataset.slides).value.trim();
      if (!Number.isNaN(Number(text))) slider.value = text || slider.max;
    }
  }

  const stopPointing = () => form.querySelector(".pointed")?.classList.remove("pointed");

  function pointAt(name) {
    const input = form.elements[name];
    const control = input.closest(".control, .question");
    input.closest("details")?.setAttribute("open", "");
    stopPointing();
    control.classList.add("pointed");
    return input;
  }

  function apply(values) {
    for (const [name, value] of Object.entries(values)) {
      const input = pointAt(name);
      if (input.type === "checkbox") input.checked = Boolean(value);
      else input.value = value;
    }
    placeSliders();
    form.requestSubmit();
  }

  function markErrors() {
    for (const remark of form.querySelectorAll(".remark")) {
      const input = form.elements[remark.id.replace("remark-", "")];
      input.setAttribute("aria-invalid", Boolean(remark.querySelector(".errorlist")));
      input.setAttribute("aria-describedby", remark.id);
    }
  }

  // Replay

  const replay = { second: 0, speed: "1", previewing: true, frame: null };

  const events = () =>
    [...byId("events").children].map((item) => ({
      second: Number(item.dataset.second),
      caption: item.textContent,
    }));
  const end = () => Number(byId("timeline").max);
  const button = (action) => form.querySelector(`[data-replay=${action}]`);

  function draw() {
    if (!byId("replay")) return;
    const shown = replay.previewing ? end() : replay.second;
    for (const element of form.querySelectorAll("[data-at]")) {
      element.classList.toggle("pending", Number(element.dataset.at) > shown);
    }
    const filled = [...form.querySelectorAll("[data-words]:not(.pending)")];
    const words = filled.reduce((sum, slot) => sum + Number(slot.dataset.words), 0);
    byId("words").textContent = words.toLocaleString("en");
    byId("budget")?.setAttribute("value", words);

    const latest = events().findLast((event) => event.second <= replay.second);
    const caption = replay.previewing
      ? "This is the complete run. Play it to see each stage at work."
      : latest.caption;
    if (byId("caption").textContent !== caption) byId("caption").textContent = caption;

    // With reduced motion the slider jumps from event to event, and does not glide.
    const position = replay.frame && reducedMotion.matches ? latest.second : replay.second;
    const clock = `${Math.floor(position / 60)}:${String(Math.floor(position % 60)).padStart(2, "0")}`;
    byId("timeline").value = position;
    byId("timeline").setAttribute("aria-valuetext", clock);
    byId("clock").textContent = clock;
    byId("speed").value = replay.speed;
    button("preview").setAttribute("aria-pressed", replay.previewing);
    showPlayOrPause();
  }

  function showPlayOrPause() {
    const [shown, hidden] = (replay.frame ? ["pause", "play"] : ["play", "pause"]).map(button);
    const hadFocus = document.activeElement === hidden;
    shown.hidden = false;
    hidden.hidden = true;
    if (hadFocus) shown.focus({ preventScroll: true });
  }

  function stopAt(second, previewing = false) {
    cancelAnimationFrame(replay.frame);
    Object.assign(replay, { second, previewing, frame: null });
    draw();
  }

  function play() {
    stopAt(replay.second < end() ? replay.second : 0);
    let before;
    function advance(now) {
      // A hidden tab gets no frames. The replay waits for it, and skips nothing.
      const elapsed = Math.min(now - (before ?? now), 1000) / 1000;
      before = now;
      replay.second = Math.min(replay.second + elapsed * Number(replay.speed), end());
      replay.frame = replay.second < end() ? requestAnimationFrame(advance) : null;
      draw();
    }
    replay.frame = requestAnimationFrame(advance);
    draw();
  }

  const rewind = () => stopAt(0, true);
  const actions = {
    play,
    pause: () => stopAt(replay.second),
    next: () => stopAt(events().find((event) => event.second > replay.second)?.second ?? end()),
    restart: () => stopAt(0),
    preview: () => stopAt(replay.second, !replay.previewing),
  };

  // Wiring

  // In the capture phase, so that the replay's own inputs never reach htmx and recompute the run.
  form.addEventListener("input", (event) => {
    const { target } = event;
    if (target.closest("#replay")) {
      event.stopPropagation();
      if (target.id === "speed") replay.speed = target.value;
      else stopAt(Number(target.value));
      return;
    }
    // A reply that is still on its way would undo a mark made meanwhile.
    htmx.trigger(form, "htmx:abort");
    if (target.dataset.slides) byId(target.dataset.slides).value = target.value;
    stopPointing();
    placeSliders();
    rewind();
  }, true);

  form.addEventListener("click", (event) => {
    const data = event.target.closest("button, a")?.dataset ?? {};
    if (data.replay) actions[data.replay]();
    if (data.set) apply(JSON.parse(data.set));
    if (data.toggles) byId(data.toggles).click();
    if (data.control) {
      event.preventDefault();
      pointAt(data.control).focus();
    }
  });

  form.addEventListener("keydown", (event) => {
    const isText = event.target.matches("textarea, [type=text]");
    if (isText && event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    }
  });

  form.addEventListener("htmx:afterRequest", () => {
    markErrors();
    rewind();
  });

  placeSliders();
  markErrors();
  rewind();
  if (form.elements.query?.value === "") form.elements.query.focus();
})();
